"""The part of the rule `policy` that keeps an encrypted set's keys out of git."""

from collections.abc import Iterator

from holdout_guard.content.file_types import is_media
from holdout_guard.core.errors import UsageError
from holdout_guard.core.finding import Finding, Outcome, Unchecked
from holdout_guard.core.keys import secret_halves
from holdout_guard.core.policy import AGE, HeldOutSet
from holdout_guard.core.tree import Blob
from holdout_guard.rules.context import Context, Focus

_SIGNS = (b"age-secret-key-1", b"private key-----")
_LONGEST_KEY = 1 << 15  # bytes


def committed_keys(context: Context, focus: Focus) -> Iterator[Outcome]:
    """Reports each key in a file. One that a commit of a range adds and a later one removes is in history too."""
    change, tree = context.change, context.tree
    files = tree.under("") if focus is None else change.files
    if context.mode.checks_everything:
        wide_signs = [sign.decode().encode("utf-16-le") for sign in _SIGNS]
        files = tree.narrow(files, [*_SIGNS, *wide_signs])
    passing = {} if context.mode.reports_old_lines else change.passing_versions
    versions = [*files.items(), *passing]
    for blob in tree.blobs((path, entry) for path, entry in versions if not path.endswith(AGE) and not is_media(path)):
        yield from _keys_in(context, blob, passing.get((blob.path, blob.entry)))


def _keys_in(context: Context, blob: Blob, commit: str | None) -> Iterator[Outcome]:
    encrypted_sets = [held_out for held_out in context.live_sets if held_out.recipients]
    for first_line, text in _stretches_with_keys(blob):
        for held_out in encrypted_sets:
            try:
                starts = list(secret_halves(text, held_out.recipients))
            except UsageError as error:
                yield Unchecked("policy", f'{blob.path} holds a key, which may open "{held_out.name}": {error}')
                continue
            for start in starts:
                yield _finding(context, held_out, blob.path, first_line + text.count("\n", 0, start), commit)


def _stretches_with_keys(blob: Blob) -> Iterator[tuple[int, str]]:
    """Yields each stretch of the file that may hold a key, with the number of its first line."""
    line, stretch = 1, b""
    for chunk in blob.chunks:
        line += stretch[:-_LONGEST_KEY].count(b"\n")
        stretch = stretch[-_LONGEST_KEY:] + chunk.replace(b"\0", b"")  # Keys are ASCII, in UTF-16 too.
        lowered = stretch.lower()
        if any(sign in lowered for sign in _SIGNS):
            yield line, stretch.decode("latin_1")


def _finding(context: Context, held_out: HeldOutSet, path: str, line: int, commit: str | None) -> Finding:
    holds = f"in commit {commit[:10]}, held" if commit else "holds"
    message = f'{holds} a key that opens "{held_out.name}", so anyone with a clone could read the set'
    remove = "take it out of that commit before you push" if commit else "move the key out of the repository"
    encrypt = context.policy.command("encrypt", held_out)
    fix = (
        f"{remove}. If others may have it, make a new key: {encrypt} --to NEW\nThe old key still opens earlier commits."
    )
    return Finding("policy", message, fix, set=held_out.name, path=path, line=line, commit=commit)
