"""What a rule is given: the change, the policy that judges it, and the records read once for all rules."""

from collections.abc import Sequence
from functools import cached_property

from holdout_guard.formats.log import Log
from holdout_guard.formats.policy import valid_policy
from holdout_guard.model import Change, HeldOutSet, Policy


class Context:
    def __init__(self, change: Change, policy: Policy) -> None:
        self.change = change
        self.policy = policy
        self.tree = change.after
        self._logs: dict[str, Log] = {}

    def log(self, held_out: HeldOutSet) -> Log:
        if held_out.log not in self._logs:
            self._logs[held_out.log] = Log.parse(self.tree.read(held_out.log))
        return self._logs[held_out.log]

    @cached_property
    def live_sets(self) -> Sequence[HeldOutSet]:
        """After `burn` or `retire`, only a set's log is guarded."""
        return [held_out for held_out in self.policy.sets.values() if not self.log(held_out).ended]

    @cached_property
    def earlier_policies(self) -> Sequence[Policy]:
        return [policy for parent in self.change.parents if (policy := valid_policy(parent))]
