# Evaluation by pools, with nothing held out. Each repository adds its own `pools`.
version: 1
banned:
  - {preset: no-holdout}
