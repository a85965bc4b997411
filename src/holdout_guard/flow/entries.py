"""Which programs a set's rows can get into, so that only those are followed."""

from collections.abc import Collection, Iterable

from holdout_guard.core.policy import HeldOutSet
from holdout_guard.core.tree import Tree
from holdout_guard.flow.reach import Links, Reach, is_python, is_settings, links_of


class Entries:
    def __init__(self, tree: Tree, held_out: HeldOutSet, referring: Iterable[str]) -> None:
        """`referring` are files that have a reference to the set, besides those that the policy lets have one."""
        self._tree = tree
        self._is_defined_in_code = bool(held_out.defined_in)
        named = {*tree.select(held_out.runners), *tree.select(held_out.defined_in), *referring}
        for waiver in held_out.allow:
            if waiver.covers_references or waiver.covers_leaks:
                named.update(tree.select(waiver.path))
        self.programs = set(filter(is_python, named))
        self._settings = set(filter(is_settings, named))
        self._reach = Reach(tree, self.programs)

    def are_linked_to(self, changed: Collection[str]) -> bool:
        """Says whether a change of these files may alter what is done with the set."""
        if self._reach.is_touched_by(changed) or not self._settings.isdisjoint(changed):
            return True
        names = self._reach.file_names | _names_of(self._settings)
        programs = {path: entry for path in changed if is_python(path) and (entry := self._tree.entry(path))}
        return any(
            self._imports_one(path, links) or links.file_names & names for path, links in links_of(self._tree, programs)
        )

    def _imports_one(self, path: str, links: Links) -> bool:
        return not self.programs.isdisjoint(self._reach.imported(path, links))

    def add_users(self, written: Iterable[str] = ()) -> bool:
        """Adds the programs that import one of these, or name its settings or a file of the set's rows that it writes.

        Returns whether there were any. For a set in files, an import of a program that names it is a reference.
        """
        names = _names_of([*self._settings, *written])
        modules = _module_names(self.programs) if self._is_defined_in_code else set()
        if not names and not modules:
            return False
        others = {path: entry for path, entry in self._tree.under("").items() if is_python(path)}
        likely = self._tree.narrow(others, [word.lower().encode() for word in names | modules])
        found = set()
        for path, links in links_of(self._tree, {path: likely[path] for path in likely.keys() - self.programs}):
            if links.file_names & names or (modules and self._imports_one(path, links)):
                found.add(path)
        self.programs |= found
        return bool(found)

    def affected_by(self, changed: Collection[str]) -> set[str]:
        """Leaves out the programs whose findings the change cannot alter, and that hand no file to another."""
        if self._is_defined_in_code:  # Which part is the set depends on what all of them do.
            return self.programs
        reaches = {path: Reach(self._tree, [path]) for path in self.programs}
        affected = {path for path, reach in reaches.items() if reach.is_touched_by(changed)}
        if any(reaches[path].may_write for path in affected):
            return self.programs
        return affected | {path for path, reach in reaches.items() if reach.may_write}


def _names_of(paths: Iterable[str]) -> set[str]:
    return {path.rpartition("/")[2] for path in paths}


def _module_names(paths: Iterable[str]) -> set[str]:
    return {path.removesuffix(".py").removesuffix("/__init__").rpartition("/")[2] for path in paths}
