"""Entries that are not runs: reads that are owned up to, notes and attestations."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from holdout_guard.content.dates import parse_date
from holdout_guard.content.hashes import digests, sha256, with_other_line_ends
from holdout_guard.core.errors import GuardError, UsageError
from holdout_guard.core.finding import Report, Unchecked
from holdout_guard.core.paths import aside_name
from holdout_guard.core.wording import listing
from holdout_guard.git.batches import Progress
from holdout_guard.ledger.ledger import Ledger
from holdout_guard.record.runs import required_results


def own_up(ledger: Ledger, reason: str, when: str | None, subject: str | None) -> None:
    readings = parse_date(when) if when is not None else (datetime.now(UTC),)
    if len(readings) != 1:
        problem = "could be either of two days" if readings else "is not a date"
        raise UsageError(f"--at {when!r} {problem}: write it as YYYY-MM-DD")
    if readings[0] > datetime.now(UTC) + timedelta(days=1):
        raise UsageError(f"--at {when!r} is in the future")
    ledger.append(ledger.entry("read", at=readings[0] if when else None, subject=subject, reason=reason, via="log add"))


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


def attest(ledger: Ledger, reason: str, progress: Progress) -> list[str]:
    """Logs it whatever history shows, and returns warnings if that contradicts it."""
    from holdout_guard.standing.audit import Audit

    try:
        report = Audit(ledger.repository, ledger.policy, [ledger.held_out]).report(progress)
    except GuardError as error:
        report = Report([Unchecked("all", str(error))] if ledger.repository.head else [])
    ledger.append(ledger.entry("attest", reason=reason, audit_errors=len(report.errors) or None))
    warnings = [f"Warning: history could not be audited in full: {gap.reason}" for gap in report.unchecked[:1]]
    if report.errors:
        paths = listing(list(dict.fromkeys(error.path or "a commit message" for error in report.errors)))
        warnings += [
            f"Warning: history contradicts this attestation, in {paths}. The log's entry records that.",
            f"  To see what it shows: {ledger.command('audit')}",
            f'  If that steered a choice: {ledger.command("log burn")} --reason "..."',
        ]
    return warnings
