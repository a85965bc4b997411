holdout_guard() {
    # The recorded Python comes first, since a graphical client has a bare PATH. -E and -P keep the
    # repository's files from being imported in place of the tool. Status 127 means that it is not there.
    guard_python=$(git config --get holdout-guard.python) || guard_python=
    if [ -x "$guard_python" ]; then
        "$guard_python" -E -P -c 'import sys
try: from holdout_guard.cli import main
except ImportError: sys.exit(127)
sys.exit(main())' "$@" && return
        guard_status=$?
        [ "$guard_status" = 127 ] || return "$guard_status"
    fi
    if command -v holdout-guard >/dev/null; then
        PYTHONPATH='' holdout-guard "$@"
        return
    fi
    printf '%s\n' >&2 \
        "holdout-guard could not run: it is not on PATH${guard_python:+, nor in $guard_python}." \
        "  to get it back: install it again from the repository or folder that it came from (that name" \
        "                  on PyPI is another project's), then run: holdout-guard install" \
        "  to do without:  $guard_removal"
    return 1
}
