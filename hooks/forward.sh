#!/usr/bin/env sh
# Written by `holdout-guard install`, which replaces any edit; `holdout-guard uninstall` removes it.
# This clone's core.hooksPath hides the one that it shares with other repositories: run that one's hook.
shared=$(git config --type=path --get-all core.hooksPath | sed '\,/holdout-guard/hooks$,d' | tail -n 1)
hook=${shared:-$(git rev-parse --git-common-dir)/hooks}/@HOOK@
[ ! -f "$hook" ] || [ ! -x "$hook" ] || exec "$hook" "$@"
