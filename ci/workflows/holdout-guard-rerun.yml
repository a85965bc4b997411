# Runs a pull request's check again after a review, so that an approval or a dismissal counts with no new commit.
# GitHub starts it only once this file is on the default branch.
name: holdout-guard rerun

# This trigger is safe here: nothing is checked out, and only a commit id is taken from the event.
on: # zizmor: ignore[dangerous-triggers]
  workflow_run:
    workflows: [holdout-guard review]
    types: [completed]

permissions: {}

jobs:
  rerun:
    name: re-run the check
    if: github.event.workflow_run.event == 'pull_request_review' && github.event.workflow_run.conclusion != 'skipped'
    runs-on: ubuntu-latest
    timeout-minutes: 30
    concurrency: holdout-guard-rerun-${{ github.event.workflow_run.head_sha }}
    permissions:
      actions: write # to re-run
    steps:
      - name: Wait for the check to end, then re-run it even if it passed
        shell: bash
        env:
          TOKEN: ${{ github.token }}
          HEAD_SHA: ${{ github.event.workflow_run.head_sha }}
        run: |
          api() {
            curl --silent --show-error --fail --retry 3 --max-time 30 --request "$1" \
              --header "Authorization: Bearer $TOKEN" --header "X-GitHub-Api-Version: 2022-11-28" \
              "$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/actions/$2"
          }
          while true; do
            run=$(api GET "workflows/holdout-guard.yml/runs?event=pull_request&head_sha=$HEAD_SHA" |
              jq --raw-output '.workflow_runs | max_by(.id) | select(.) | "\(.id) \(.status)"')
            if [ -z "$run" ]; then
              echo "::error::The check has not run on this commit. Does the pull request have a conflict?"
              exit 1
            fi
            [ "${run#* }" != completed ] || break
            sleep 5
          done
          api POST "runs/${run% *}/rerun"
