"""Appends the lines that a log has lost."""

from holdout_guard.check import changes
from holdout_guard.content.text import rewritten
from holdout_guard.core.finding import Unchecked
from holdout_guard.ledger.entries import with_entries, with_lines
from holdout_guard.ledger.ledger import Ledger
from holdout_guard.policy.load import valid_policy
from holdout_guard.record.log import is_conflict_marker, log_lines, missing_from, union
from holdout_guard.record.log_breaks import LogHistory, Track, still_lost
from holdout_guard.rules.context import Context


def repair(ledger: Ledger, reason: str, sources: list[str]) -> tuple[int, Unchecked | None]:
    """Restores HEAD's lines, then appends every lost line. Returns how many came back, and any gap in history."""
    repository, held_out = ledger.repository, ledger.held_out
    commits = [*map(repository.resolve, sources), *filter(None, [repository.find("@{upstream}")])]
    with ledger.lock():
        context = Context(changes.worktree(repository), ledger.policy)
        track = LogHistory(context.tree).tracks(context.timeline(past=True)).get(held_out.log, Track(held_out))
        raw = ledger.disk.read(held_out.log) or context.tree.read(held_out.log) or b""
        found = log_lines(raw)
        if uncommitted := [broken for broken in track.breaks if broken.step.commit is None]:
            kept = [line for broken in uncommitted for line in broken.before]
            raw = rewritten(raw, "")
            for broken in uncommitted:
                raw = union(raw, broken.before)
            raw = union(raw, [line for line in found if line in kept or not is_conflict_marker(line)])
        for _, missing in still_lost(track, log_lines(raw)):
            raw = with_lines(raw, missing)
        for tree in map(repository.tree, commits):
            there = ledger.identity.find_in(valid_policy(tree), tree, taken=ledger.policy.records) or held_out
            raw = union(raw, log_lines(tree.read(there.log)))
        restored = len(missing_from(found, log_lines(raw)))
        ledger.replace(with_entries(raw, ledger.entry("repair", reason=reason, restored=restored)))
        repository.index.stage([held_out.log])
    gap = context.change.history.gap(past=True)
    return restored, Unchecked("log", gap) if gap else None
