"""Entries that are not runs: reads that are owned up to, notes, and reads brought in from elsewhere."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta

from holdout_guard.content.dates import parse_date
from holdout_guard.content.hashes import digests, sha256, with_other_line_ends
from holdout_guard.core.errors import CannotCheck, UsageError
from holdout_guard.core.paths import aside_name
from holdout_guard.core.policy import READS_BRANCH
from holdout_guard.core.wording import plural
from holdout_guard.ledger import journal
from holdout_guard.ledger.ledger import Ledger
from holdout_guard.ledger.sharing import SharedBranch
from holdout_guard.state.log import entry_line
from holdout_guard.state.runs import required_results


def own_up(ledger: Ledger, reason: str, when: str | None, subject: str | None) -> None:
    readings = parse_date(when) if when is not None else (datetime.now(UTC),)
    if len(readings) != 1:
        problem = "could be either of two days" if readings else "is not a date"
        raise UsageError(f"--at {when!r} {problem}: write it as YYYY-MM-DD")
    if readings[0] > datetime.now(UTC) + timedelta(days=1):
        raise UsageError(f"--at {when!r} is in the future")
    ledger.append(ledger.entry("read", at=readings[0], subject=subject, reason=reason, via="log add"))


def note(ledger: Ledger, reason: str, dropped: Sequence[str]) -> None:
    files = required_results(ledger.log())
    entries = [{path: sha} for path in dropped for sha in _versions(ledger, path, files)]
    ledger.append(*(ledger.entry("note", reason=reason, drop=drop or None) for drop in entries or [{}]))


def _versions(ledger: Ledger, path: str, files: dict[str, tuple[str, str | None]]) -> set[str]:
    """The hashes that `--drop PATH` excuses: the file's present or last content, or else its lost versions."""
    head = ledger.repository.head_tree
    on_disk = ledger.disk.size(path) is not None
    held = {sha256(ledger.disk.chunks(path)), *with_other_line_ends(ledger.disk.chunks(path))} if on_disk else set()
    if not on_disk and (entry := head.entry(path)):
        held = {*digests(head, {path: entry}).values(), *with_other_line_ends([head.content(path, entry)])}
    gone = {
        sha
        for sha, (written, read) in files.items()
        if path in (written, copy := aside_name(written, read or ""))
        and sha not in held
        and (path == copy or not ledger.disk.stamp(copy))
    }
    if versions := (gone if on_disk and gone else held & files.keys() or gone):
        return versions
    raise UsageError(f"{path} is not a result file of any logged run")


def sync(ledgers: Sequence[Ledger]) -> Iterator[str]:
    if ledgers and (shared := SharedBranch(ledgers[0])).remote:
        try:
            shared.fetch(everything=False)
        except CannotCheck as error:
            yield f"Warning: {READS_BRANCH} could not be fetched, so its newest reads may be missing: {error}"
    for ledger in ledgers:
        with ledger.lock():
            committed = ledger.repository.head_tree.read(ledger.held_out.log)
            entries = journal.elsewhere(ledger.repository, ledger.held_out, ledger.log())
            # The files of these results are on another branch or machine, so they are not required here.
            foreign = [entry.id for entry in entries if entry.hashes("files")]
            excuse = [entry_line(ledger.entry("note", reason="log sync", synced=foreign))] if foreign else []
            if entries or (committed and ledger.disk.read(ledger.held_out.log) is None):
                ledger.append_lines([*(entry.line for entry in entries), *excuse])
        count = plural(len(entries), "entry", "entries")
        path = ledger.held_out.log
        yield f"Appended {count} to {path}: commit it." if entries else f"{path} has every known read."
