"""`log sync`: brings in the entries that only the journal or another branch has.

A read from a branch that is not merged is copied with a mark, which keeps its score from being quoted. Merging or
squashing that branch later brings the line as it was written, with no mark, and from then on the score is quoted.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from holdout_guard.core.errors import CannotCheck
from holdout_guard.core.policy import READS_BRANCH
from holdout_guard.core.wording import plural
from holdout_guard.git.history import GitHistory
from holdout_guard.ledger import journal
from holdout_guard.ledger.ledger import Ledger
from holdout_guard.ledger.sharing import SharedBranch
from holdout_guard.record.log import Log, LogEntry, with_unmerged_mark


def sync(ledgers: Sequence[Ledger]) -> Iterator[str]:
    if ledgers and (shared := SharedBranch(ledgers[0])).remote:
        try:
            shared.fetch(everything=False)
        except CannotCheck as error:
            yield f"Warning: {READS_BRANCH} could not be fetched, so its newest reads may be missing: {error}"
    for ledger in ledgers:
        with ledger.lock():
            yield from _sync(ledger)


def _sync(ledger: Ledger) -> list[str]:
    path, own = ledger.held_out.log, ledger.log()
    entries = journal.elsewhere(ledger.repository, ledger.held_out, own)
    waiting = [read for read in own.events("read") if not own.is_merged(read)]
    unmerged = _unmerged(ledger, [*waiting, *(entry for entry in entries if entry.event == "read" and entry.id)])
    entries += [read for read in waiting if read.key not in unmerged]
    lines = [with_unmerged_mark(entry.line, entry.key in unmerged) for entry in entries]
    # The files of these results are on another branch or machine, so they are not required here.
    foreign = [entry.id for entry in entries if entry.hashes("files")]
    notes = [ledger.entry("note", reason="log sync", synced=foreign)] if foreign else []
    if lines or (ledger.repository.head_tree.entry(path) and ledger.disk.read(path) is None):
        ledger.append(*notes, copied=lines)
    if not entries:
        return [f"{path} has every known read."]
    said = [f"Appended {plural(len(entries), 'entry', 'entries')} to {path}: commit it."]
    if marked := sum(entry.key in unmerged for entry in entries):
        said.append(
            f"The score of {plural(marked, 'read')} will be quoted only once the code that was scored is merged."
        )
    return said


def _unmerged(ledger: Ledger, reads: list[LogEntry]) -> set[object]:
    """A read that is in a branch's log belongs to that branch. Any other goes with the commit that it scored."""
    logs = list(map(Log, journal.branch_logs(ledger.repository, ledger.held_out))) if reads else []
    return {read.key for read in reads if any(log.is_merged(read) for log in logs) or not _is_in_history(ledger, read)}


def _is_in_history(ledger: Ledger, read: LogEntry) -> bool:
    """Whether HEAD contains the read's commit, or a squash that left all of that commit's files as it had them."""
    repository, head, named = ledger.repository, ledger.repository.head, read.text("commit")
    if named is None:
        return True
    trees = GitHistory(repository, []).trees([named])
    if not trees or head is None or read.flag("uncommitted"):
        return False
    with suppress(CannotCheck):
        for base in repository.merge_bases(named, head)[:1]:
            records = ledger.policy.records.union(ledger.held_out.quoted_in)
            changed = [path for path in trees[named].differences(repository.tree(base)) if path not in records]
            files = {path: entry for path in changed if (entry := trees[named].entry(path))}
            steps = GitHistory(repository, [head], bases=[base]).steps(changed, past=False) if changed else ()
            return not changed or any(step.files == files for step in steps)
    return False
