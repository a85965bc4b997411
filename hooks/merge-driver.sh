#!/usr/bin/env sh
# Written by `holdout-guard install`, which replaces any edit; `holdout-guard uninstall` removes it.
# Arguments: log merge BASE OURS THEIRS PATH
guard_removal="git config --remove-section merge.holdout-guard"

@FIND_TOOL@

holdout_guard "$@" && exit
# Git would leave our side alone in the file, and committing that would lose the other side's lines.
grep -q '^<<<<<<<' "$4" || git merge-file -L ours -L base -L theirs "$4" "$3" "$5"
exit 1
