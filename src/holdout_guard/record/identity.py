"""Answers "is this the same set?", for a set that may have been renamed or had its log moved."""

from collections.abc import Callable, Collection
from functools import cached_property
from typing import Self

from holdout_guard.core.policy import HeldOutSet, Policy
from holdout_guard.core.tree import Tree
from holdout_guard.record.log import Log


class SetIdentity:
    """Two sets are the same if their logs have the same path, or else if their logs share an entry, or else if
    they have the same name and neither was retired. A log is read only if its path does not decide.
    """

    def __init__(self, names: Collection[str | None], log_path: str | None, read_log: Callable[[], Log]) -> None:
        self.names = names
        self.log_path = log_path
        self._read_log = read_log

    @classmethod
    def of(cls, held_out: HeldOutSet, read: Callable[[str], bytes | None]) -> Self:
        """Identifies a set of the policy. `read` gives a file's content by its path, as a tree does."""
        return cls([held_out.name], held_out.log, lambda: Log.parse(read(held_out.log)))

    @classmethod
    def of_log(cls, log: Log, path: str | None = None) -> Self:
        """Identifies a log that has no policy beside it, as in the journal. Its latest entries name its set."""
        return cls({entry.text("set") for entry in log.entries[-20:]}, path, lambda: log)

    @cached_property
    def log(self) -> Log:
        return self._read_log()

    @cached_property
    def unique_lines(self) -> frozenset[str]:
        """The lines of the entries with an id. Two logs may share a typed line by chance, so it is a last resort."""
        return frozenset([entry.line for entry in self.log.entries if entry.id] or self.log.lines)

    def is_same(self, other: Self) -> bool:
        return self.log_path == other.log_path or self._shares_entries(other) or self._shares_name(other)

    def find_in(self, policy: Policy | None, tree: Tree, taken: Collection[str] = ()) -> HeldOutSet | None:
        """Returns this set as another tree has it.

        `taken` holds the logs of other sets, which may have begun as copies of this one's.
        """
        if policy is None:
            return None
        for held_out in policy.sets.values():
            if held_out.log == self.log_path:
                return held_out
        others = [(held_out, self.of(held_out, tree.read)) for held_out in policy.sets.values()]
        for held_out, other in others:
            if held_out.log not in taken and self._shares_entries(other):
                return held_out
        for held_out, other in others:
            if self._shares_name(other):
                return held_out
        return None

    def _shares_entries(self, other: Self) -> bool:
        return not (self.unique_lines.isdisjoint(other.log.lines) and other.unique_lines.isdisjoint(self.log.lines))

    def _shares_name(self, other: Self) -> bool:
        return not set(self.names).isdisjoint(other.names) and "retired" not in (self.log.ended, other.log.ended)
