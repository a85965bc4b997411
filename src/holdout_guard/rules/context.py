"""What a rule is given: the change, the policy that judges it, and the records read once for all rules."""

from collections.abc import Sequence
from functools import cached_property

from holdout_guard.cases.set_reader import SetReader
from holdout_guard.core.change import Change, Mode
from holdout_guard.core.paths import PathSet
from holdout_guard.core.policy import MANY_FILES, POLICY_FILE, HeldOutSet, Policy
from holdout_guard.core.tree import Tree
from holdout_guard.policy.load import valid_policy
from holdout_guard.record.count import Count, count
from holdout_guard.record.identity import SetIdentity
from holdout_guard.record.log import Log
from holdout_guard.record.timeline import Timeline, timeline


class Context:
    def __init__(self, change: Change, policy: Policy) -> None:
        self.change, self.policy, self.tree, self.mode = change, policy, change.after, change.mode
        self._logs: dict[str, Log] = {}
        self._counts: dict[str, Count] = {}
        self._readers: dict[str, SetReader] = {}

    def log(self, held_out: HeldOutSet) -> Log:
        if held_out.log not in self._logs:
            self._logs[held_out.log] = Log.parse(self.tree.read(held_out.log))
        return self._logs[held_out.log]

    def count(self, held_out: HeldOutSet, *, verified: bool = False) -> Count:
        """Verifying a claim takes all of history, so unless it is asked to, a hook does that only for a new one."""
        log = self.log(held_out)
        if not verified and not self.thorough and self.change.affected.isdisjoint((held_out.log, held_out.freeze)):
            return count(log, None)
        if held_out.name not in self._counts:
            from holdout_guard.cases.set_history import SetHistory

            self._counts[held_out.name] = count(log, SetHistory(self.reader(held_out), self.change.history))
        return self._counts[held_out.name]

    @cached_property
    def live_sets(self) -> Sequence[HeldOutSet]:
        """After `burn` or `retire`, only a set's log is guarded."""
        return [held_out for held_out in self.policy.sets.values() if not self.log(held_out).ended]

    @cached_property
    def earlier_policies(self) -> Sequence[Policy]:
        """The parents' policies, where they differ from this one."""
        own = self.tree.entry(POLICY_FILE)
        others = (parent for parent in self.change.parents if parent.entry(POLICY_FILE) != own)
        return [policy for parent in others if (policy := valid_policy(parent))]

    def earlier(self, held_out: HeldOutSet, policy: Policy | None, tree: Tree) -> HeldOutSet | None:
        """The set as an earlier tree had it."""
        return SetIdentity.of(held_out, self.tree.read).find_in(policy, tree, taken=self.policy.records)

    def reader(self, held_out: HeldOutSet) -> SetReader:
        if held_out.name not in self._readers:
            change = self.change
            self._readers[held_out.name] = SetReader(
                self.policy, held_out, self.tree, change.disk, survey=change.mode is Mode.WORK_TREE
            )
        return self._readers[held_out.name]

    def file_count(self, held_out: HeldOutSet) -> int:
        return self.policy.data_summary(
            held_out, self.tree, "count", lambda: len(self.policy.data(held_out, self.tree))
        )

    def passes_over(self, held_out: HeldOutSet) -> bool:
        """Whether this is a hook that need not look at the set's files, since they are many and left alone."""
        own = PathSet([*held_out.paths, *held_out.system, held_out.log, held_out.freeze])
        if self.thorough or any(path in own for path in self.change.affected):
            return False
        return self.file_count(held_out) > MANY_FILES

    def concerns(self, paths: PathSet) -> bool:
        """Whether a rule about these files has anything to look for."""
        records = self.policy.records
        return self.thorough or any(path in paths and path not in records for path in self.change.affected)

    def timeline(self, *, past: bool) -> Timeline:
        return timeline(self.change.history, [self.policy, *self.earlier_policies], past=past)

    @property
    def thorough(self) -> bool:
        """Whether to check untouched files. A hook skips them, since a fault in one could only be a warning."""
        return not self.change.mode.is_hook or POLICY_FILE in self.change.affected
