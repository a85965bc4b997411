#!/usr/bin/env sh
# Written by `holdout-guard install`, which replaces any edit; `holdout-guard uninstall` removes it.
hook=@HOOK@
case $0 in
    */*) folder=${0%/*} ;;
    *\\*) folder=${0%\\*} ;;
    *) folder=. ;;
esac
earlier=$folder/$hook.before-holdout-guard
guard_removal="delete $0"
[ ! -e "$earlier" ] || guard_removal="move $earlier over $0"

@FIND_TOOL@

# Many hooks go by their own name, or load files that lie beside them. So the earlier hook is started
# under its old name, from a folder of links that stands in for this one at the same depth.
run_earlier() (
    # shellcheck disable=SC2030
    export HOLDOUT_GUARD_CHAINED="$hook $PWD"
    real=$(CDPATH='' cd -P -- "$folder" && pwd) || exit
    stand_in=${real%/*}/.holdout-guard-$hook-$$
    mkdir "$stand_in" 2>/dev/null || exec "$earlier" "$@"
    trap 'rm -rf "$stand_in"' EXIT
    trap 'exit 130' HUP INT TERM
    echo '*' >"$stand_in/.gitignore"
    ln -s "$real"/* "$real"/.[!.]* "$stand_in" 2>/dev/null
    rm -f "$stand_in/$hook" && ln -s "$real/${earlier##*/}" "$stand_in/$hook" || exit
    "$stand_in/$hook" "$@"
    status=$?
    for made in "$stand_in"/* "$stand_in"/.[!.]*; do
        name=${made##*/}
        [ -L "$made" ] || [ "$name" = .gitignore ] || [ -e "$real/$name" ] || mv "$made" "$real" 2>/dev/null
    done
    exit "$status"
)

# shellcheck disable=SC2031
if [ ! -f "$earlier" ] || [ ! -x "$earlier" ] || [ "${HOLDOUT_GUARD_CHAINED-}" = "$hook $PWD" ]; then
    holdout_guard hook "$hook" "$@"
elif [ "$hook" = pre-push ] || [ "$hook" = pre-receive ]; then
    refs=$(cat && echo .) || exit # the dot keeps the last line's end
    printf %s "${refs%.}" | run_earlier "$@" && printf %s "${refs%.}" | holdout_guard hook "$hook" "$@"
else
    # The earlier hook goes first, so that what a formatter stages is judged too.
    run_earlier "$@" && holdout_guard hook "$hook" "$@"
fi
