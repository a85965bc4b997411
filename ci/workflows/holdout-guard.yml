# Hooks can be skipped, so this is where the policy in .holdout-guard.yaml binds.
name: holdout-guard

# No path filters: a skipped run leaves a required check pending, and a push unchecked.
on:
  push:
  pull_request:
    types: [opened, synchronize, reopened, edited]
  merge_group:
  schedule:
    - cron: "23 5 * * 1"
  workflow_dispatch:

permissions: {}

env:
  # The git repository that holdout-guard is installed from, as URL@COMMIT.
  HOLDOUT_GUARD_SOURCE: ""

jobs:
  check:
    # Require the check "holdout-guard". Runs that do not judge approval must not report under that name.
    name: ${{ (github.event_name == 'pull_request' || github.event_name == 'merge_group') && 'holdout-guard' || 'holdout-guard (branch)' }}
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      contents: read # the history
      pull-requests: read # the reviews
    steps:
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: "3.13"

      # Before the checkout, so that no file of a pull request can take the tool's place.
      - name: Install the tool
        run: |
          source=${HOLDOUT_GUARD_SOURCE#git+}
          case $source in
            "")
              echo "::error::Set HOLDOUT_GUARD_SOURCE in this workflow to the tool's git repository, as URL@COMMIT."
              exit 2 ;;
            *://*) ;;
            *:*) source=ssh://${source/://} ;;
            *) source=file://$source ;;
          esac
          python -I -m venv "$RUNNER_TEMP/tool"
          "$RUNNER_TEMP/tool/bin/python" -I -m pip install --quiet "git+$source"

      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0
          persist-credentials: false

      - name: Add the Parquet reader, if it is needed
        run: |
          if [ -n "$(git ls-files -- ':(icase)*.parquet' '*.pq')" ]; then
            "$RUNNER_TEMP/tool/bin/python" -I -m pip install --quiet pyarrow
          fi

      - name: Check
        env:
          # The secret is needed only to read teams.
          GITHUB_TOKEN: ${{ secrets.HOLDOUT_GUARD_TOKEN || github.token }}
        run: |
          "$RUNNER_TEMP"/tool/bin/holdout-guard ci
