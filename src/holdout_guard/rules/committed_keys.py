"""The part of the rule `policy` that keeps an encrypted set's keys out of git."""

from collections.abc import Iterator

from holdout_guard.content.file_types import is_media
from holdout_guard.core.errors import UsageError
from holdout_guard.core.finding import Finding, Outcome, Unchecked
from holdout_guard.core.keys import secret_halves
from holdout_guard.core.policy import AGE, HeldOutSet
from holdout_guard.core.tree import Blob
from holdout_guard.rules.context import Context

_SIGNS = (b"age-secret-key-1", b"private key-----")
_LONGEST_KEY = 1 << 15  # bytes


def committed_keys(context: Context) -> Iterator[Outcome]:
    """A key that one commit of a range adds and a later one removes is in history all the same."""
    change, sets = context.change, [held_out for held_out in context.live_sets if held_out.recipients]
    files = context.tree.under("") if context.thorough else change.files
    spellings = [*_SIGNS, *(sign.decode().encode("utf-16-le") for sign in _SIGNS)]
    present = context.tree.narrow(files, spellings) if context.mode.checks_everything else files
    passing = {} if context.mode.reports_old_lines else change.passing_versions
    wanted = (file for file in (*present.items(), *passing) if not file[0].endswith(AGE) and not is_media(file[0]))
    for blob in context.tree.blobs(wanted):
        for first_line, text in _stretches_with_keys(blob):
            for held_out in sets:
                try:
                    lines = [first_line + text.count("\n", 0, at) for at in secret_halves(text, held_out.recipients)]
                except UsageError as error:
                    yield Unchecked("policy", f'{blob.path} holds a key, which may open "{held_out.name}": {error}')
                    continue
                commit = passing.get((blob.path, blob.entry))
                yield from (_finding(context, held_out, blob.path, line, commit) for line in lines)


def _stretches_with_keys(blob: Blob) -> Iterator[tuple[int, str]]:
    """Each with the number of its first line. Keys are ASCII, in UTF-16 too."""
    line, held = 1, b""
    for chunk in blob.chunks:
        line += held[:-_LONGEST_KEY].count(b"\n")
        held = held[-_LONGEST_KEY:] + chunk.replace(b"\0", b"")
        if any(map(held.lower().__contains__, _SIGNS)):
            yield line, held.decode("latin_1")


def _finding(context: Context, held_out: HeldOutSet, path: str, line: int, commit: str | None) -> Finding:
    holds = f"in commit {commit[:10]}, held" if commit else "holds"
    message = f'{holds} a key that opens "{held_out.name}", so anyone with a clone could read the set'
    remove = "take it out of that commit before you push" if commit else "move the key out of the repository"
    encrypt = context.policy.command("encrypt", held_out)
    fix = (
        f"{remove}. If others may have it, make a new key: {encrypt} --to NEW\nThe old key still opens earlier commits."
    )
    return Finding("policy", message, fix, set=held_out.name, path=path, line=line, commit=commit)
