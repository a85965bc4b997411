#!/usr/bin/env sh
# Written by `holdout-guard install`, which replaces any edit; `holdout-guard uninstall` removes it.
guard_removal="delete the holdout-guard blocks from lefthook-local.yml"

@FIND_TOOL@

holdout_guard hook @HOOK@ "$@"
