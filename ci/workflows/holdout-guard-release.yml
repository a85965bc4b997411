# Scores an encrypted set with a key that only this job is given, once a reviewer has approved the run.
# Store HOLDOUT_GUARD_KEY as a secret of the environment "holdout". Give that environment required reviewers,
# and limit it to the default branch with "Selected branches and tags".
name: holdout-guard release

on:
  workflow_dispatch:
    inputs:
      reason:
        description: What this score will decide
        required: true
      subject:
        description: What is being scored
      rerun_reason:
        description: Why a locked set must be read again

permissions: {}

concurrency: holdout-guard-release

env:
  # The git repository that holdout-guard is installed from, as URL@COMMIT.
  HOLDOUT_GUARD_SOURCE: ""
  # The set's name, which is needed only if the policy has several.
  SET: ""

jobs:
  release:
    name: Score the held-out set
    if: github.ref_name == github.event.repository.default_branch && github.ref_type == 'branch'
    environment: holdout
    runs-on: ubuntu-latest
    timeout-minutes: 120
    permissions:
      contents: write # the shared branch of reads, and a branch for the log's new lines
    steps:
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: "3.13"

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

      - name: Add decryption and the readers of Parquet, Arrow, HDF5 and sound
        run: |
          "$RUNNER_TEMP/tool/bin/python" -I -m pip install --quiet pyrage pyarrow h5py soundfile

      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0
          lfs: true
          persist-credentials: false

      # Install your project here. No step before the next one has the key or may push.

      # Everyone who can see this job sees what the command prints. `reveal: score` in the policy withholds it.
      - name: Read the set
        id: read
        env:
          HOLDOUT_GUARD_KEY: ${{ secrets.HOLDOUT_GUARD_KEY }}
          GH_TOKEN: ${{ github.token }}
          REASON: ${{ inputs.reason }}
          SUBJECT: ${{ inputs.subject }}
          RERUN_REASON: ${{ inputs.rerun_reason }}
        run: |
          # shellcheck disable=SC2016 # Git's shell expands the token, which is never written to the disk.
          git config "credential.$GITHUB_SERVER_URL.helper" '!f() { printf "username=x\npassword=%s\n" "$GH_TOKEN"; }; f'
          git config user.name "$GITHUB_ACTOR"
          git config user.email "$GITHUB_ACTOR@users.noreply.github.com"
          # Put your own command after the two dashes.
          "$RUNNER_TEMP/tool/bin/holdout-guard" run ${SET:+"$SET"} --release --push --reason="$REASON" \
            ${SUBJECT:+"--subject=$SUBJECT"} ${RERUN_REASON:+"--rerun-reason=$RERUN_REASON"} \
            -- python evals/holdout_run.py

      # A read that failed is on record too. A pull request opened with this job's token starts runs that wait for
      # approval, so a person opens it.
      - name: Offer the log's new lines and the disclosure
        if: always() && steps.read.outcome != 'skipped'
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          guard=$RUNNER_TEMP/tool/bin/holdout-guard
          # What the command wrote may quote cases, so it is all discarded. The log's lines come back from the journal.
          git reset --quiet --hard
          "$guard" log sync ${SET:+"$SET"}
          if git diff --quiet; then
            echo "No read was made, so there is nothing to merge." >> "$GITHUB_STEP_SUMMARY"
            exit
          fi
          "$guard" report ${SET:+"$SET"} --write || [ $? = 2 ] # 2: no document quotes the score
          branch=holdout-guard/release-$GITHUB_RUN_ID-$GITHUB_RUN_ATTEMPT
          git commit --quiet --all --message "Record a release read of the held-out set"
          git push --quiet origin "HEAD:refs/heads/$branch"
          echo "[Open the pull request]($GITHUB_SERVER_URL/$GITHUB_REPOSITORY/compare/$branch?expand=1)" \
            "that merges this read and its score." >> "$GITHUB_STEP_SUMMARY"
