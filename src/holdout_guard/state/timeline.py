"""Follows sets through history, as they are renamed and their logs move."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from holdout_guard.core.change import History, Step
from holdout_guard.core.policy import POLICY_FILE, HeldOutSet, Policy
from holdout_guard.state.policy.load import valid_policy


class Timeline(NamedTuple):
    """The steps at which the policy, or any log or freeze that it ever named, changed."""

    steps: Sequence[Step]
    policies: Mapping[Step, Policy | None]


def timeline(history: History, known: Iterable[Policy], *, past: bool) -> Timeline:
    watched = {POLICY_FILE}.union(*(policy.records for policy in known))
    parsed: dict[str, Policy | None] = {}
    while True:
        steps = history.steps(watched, past=past)
        policies: dict[Step, Policy | None] = {}
        for step in steps:
            entry = step.files.get(POLICY_FILE)
            if entry and entry.oid not in parsed:
                parsed[entry.oid] = valid_policy(step.tree())
            # Breaking the policy's syntax does not lift it.
            inherited = next(filter(None, map(policies.get, step.parents)), None)
            policies[step] = (parsed[entry.oid] or inherited) if entry else None
        named = watched.union(*(policy.records for policy in parsed.values() if policy))
        if named == watched:
            return Timeline(steps, policies)
        watched = named


def successor(
    earlier: HeldOutSet,
    earlier_logs: Collection[str],
    policy: Policy | None,
    shared_lines: Callable[[HeldOutSet], int],
) -> HeldOutSet | None:
    """The set that carries on `earlier`: it has the same log, the same name, or a new log with the old lines."""
    sets = list(policy.sets.values()) if policy else []
    newcomers = [held_out for held_out in sets if held_out.log not in earlier_logs]
    same = [s for s in sets if s.log == earlier.log] or [s for s in sets if s.name == earlier.name]
    if same:
        return same[0]
    best = max(newcomers, key=shared_lines, default=None)
    return best if best and shared_lines(best) else None
