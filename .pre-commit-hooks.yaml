- id: holdout-guard
  name: holdout-guard
  description: Keeps a held-out evaluation set unread, frozen and logged
  entry: holdout-guard hook
  language: python
  # The managers list no deleted file, and deleting the log or a case must be judged too.
  always_run: true
  pass_filenames: false
  stages: [pre-commit, pre-merge-commit, pre-push]
  minimum_pre_commit_version: "3.2.0"
