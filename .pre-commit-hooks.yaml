- id: holdout-guard
  name: holdout-guard
  description: Keeps a held-out evaluation set unread, frozen and logged
  entry: holdout-guard hook
  language: python
  # The managers list no deleted file, and deleting the log or a case must be judged too.
  always_run: true
  pass_filenames: false
  # Otherwise the managers hide a passing hook's warnings, such as the refs of a push that it was not shown.
  verbose: true
  stages: [pre-commit, pre-merge-commit, pre-push]
  minimum_pre_commit_version: "3.2.0"
