# Does nothing but wake holdout-guard-rerun.yml. Checking here would add a second check beside the failed one,
# and for a fork this run has no right to re-run the first.
name: holdout-guard review

on:
  pull_request_review:
    types: [submitted, dismissed]

permissions: {}

jobs:
  wake:
    name: review noted
    # A comment decides nothing, and a run can be re-run only 50 times.
    if: github.event.action == 'dismissed' || github.event.review.state != 'commented'
    runs-on: ubuntu-latest
    timeout-minutes: 2
    steps:
      - run: echo "The check will run again."
