# A set that is meant to be run once. A rerun needs its own reason, and every run is shown in the README.
version: 1
defaults:
  once: true
  budget: {reads: 3, per: ever}
  quoted_in: [README.md]
