# Runs the rest of this file and then the check, so that an `exit` below cannot skip the check and
# what a formatter stages is judged too. Keep this block first.
@FIND_TOOL@
if [ "${HOLDOUT_GUARD_CHAINED-}" != "$0" ]; then
    guard_removal="delete the holdout-guard block from $0"
    refs=.
    [ "${0##*/}" != pre-push ] || refs=$(cat && echo .)
    printf %s "${refs%.}" | HOLDOUT_GUARD_CHAINED=$0 sh -e "$0" "$@" || exit
    printf %s "${refs%.}" | holdout_guard hook @HOOK@ "$@"
    exit
fi
unset HOLDOUT_GUARD_CHAINED
