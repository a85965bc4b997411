"""Conditions, and the branches between which they cannot decide."""

from collections.abc import Callable, Sequence

from holdout_guard.flow.run import Journal, Run
from holdout_guard.flow.values import Data, Value, any_of, merged

Branch = Callable[[], bool]  # walks it, and says whether it surely leaves


def truth(value: Value) -> bool | None:
    return bool(value.constants[0]) if value.is_exact else None


def explore(run: Run, branches: Sequence[Branch], condition: Data) -> bool:
    """Walks each branch from the same state. Afterwards a variable is what any of them made it."""
    outer_guard = run.guard
    if condition.predicted or condition.scores or condition.picks:  # What is counted or kept here depends on it.
        run.guard = merged(outer_guard, condition._replace(rows=frozenset(), varies=frozenset()))
    changed: Journal = {}
    outcomes = []
    all_leave = True
    for branch in branches:
        run.journals.append({})
        try:
            all_leave &= branch()
        finally:
            journal = run.journals.pop()
        outcomes.append({place: table[key] for place, (table, key, _) in journal.items()})
        _undo(journal)
        changed |= journal
    run.guard = outer_guard
    for place, (table, key, before) in changed.items():
        values = [outcome.get(place, before) for outcome in outcomes]
        run.store(table, key, any_of(value for value in values if value is not None))
    return all_leave


def _undo(journal: Journal) -> None:
    for table, key, before in journal.values():
        if before is None:
            del table[key]
        else:
            table[key] = before
