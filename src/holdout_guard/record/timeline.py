"""The policy as it stood at each commit that changed it, a log or a freeze."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from holdout_guard.core.change import History, Step
from holdout_guard.core.policy import POLICY_FILE, Policy
from holdout_guard.policy.load import valid_policy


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
            # An invalid policy counts as its parent's, or breaking the file would turn the checks off.
            inherited = next(filter(None, map(policies.get, step.parents)), None)
            policies[step] = (parsed[entry.oid] or inherited) if entry else None
        named = watched.union(*(policy.records for policy in parsed.values() if policy))
        if named == watched:
            return Timeline(steps, policies)
        watched = named
