#!/usr/bin/env sh
# Written by `holdout-guard install`, which replaces any edit. It serves every clone of this user.
# A linked work tree has no fixed path to its clone's hooks, and that clone may be moved: ask git where it is.
hook=$(git rev-parse --git-common-dir)/holdout-guard/hooks/@HOOK@
[ ! -f "$hook" ] || [ ! -x "$hook" ] || exec "$hook" "$@"
