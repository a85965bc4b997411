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
        env:
          # The secret is needed only if the tool's repository is private.
          SOURCE_TOKEN: ${{ secrets.HOLDOUT_GUARD_SOURCE_TOKEN }}
        run: |
          source=${HOLDOUT_GUARD_SOURCE#git+}
          if [ -z "$source" ]; then
            echo "::error::Set HOLDOUT_GUARD_SOURCE in this workflow to the tool's git repository, as URL@COMMIT."
            exit 2
          fi
          url=${source%%#*} revision=HEAD folder=$RUNNER_TEMP/source
          path=${url#*://}
          path=${path#*[/:]}
          case $path in *@*) revision=${path#*@} url=${url%"@${path#*@}"} ;; esac
          # shellcheck disable=SC2016 # Git's shell expands the token, which goes to this URL and to no file.
          helper='!f() { printf "username=x-access-token\npassword=%s\n" "$SOURCE_TOKEN"; }; f'
          source_git() { GIT_TERMINAL_PROMPT=0 git -c "credential.$url.helper=" -c "credential.$url.helper=$helper" "$@"; }
          rm -rf "$folder"
          if ! source_git clone --quiet --no-checkout -- "$url" "$folder"; then
            echo "::error::The tool's repository could not be cloned. If it is private, store a token that can read" \
              "it as the secret HOLDOUT_GUARD_SOURCE_TOKEN. Pull requests from forks get no secrets."
            exit 3
          fi
          if ! git -C "$folder" checkout --quiet "$revision" -- 2>/dev/null; then
            source_git -C "$folder" fetch --quiet origin "$revision"
            git -C "$folder" checkout --quiet FETCH_HEAD
          fi
          unset SOURCE_TOKEN
          case $source in *subdirectory=*) folder=$folder/${source##*subdirectory=} ;; esac
          python -I -m venv "$RUNNER_TEMP/tool"
          pip() { "$RUNNER_TEMP/tool/bin/python" -I -m pip --quiet "$@"; }
          # From here on, pip installs the versions that this commit was tested with.
          pip config --site set install.constraint "$folder/ci/constraints.txt"
          pip install hatchling
          pip install --no-build-isolation "$folder"

      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0
          persist-credentials: false

      - name: Add the readers of Parquet, Arrow, HDF5 and sound
        run: |
          "$RUNNER_TEMP/tool/bin/python" -I -m pip install --quiet pyarrow h5py soundfile

      - name: Check
        env:
          # The secret is needed only to read teams.
          GITHUB_TOKEN: ${{ secrets.HOLDOUT_GUARD_TOKEN || github.token }}
        run: |
          "$RUNNER_TEMP"/tool/bin/holdout-guard ci
