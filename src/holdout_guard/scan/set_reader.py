"""One set in one tree: its files, its cases, and their cached index."""

import hashlib
from collections.abc import Iterator
from functools import cached_property

from holdout_guard.model import Cache, Disk, Entry, HeldOutSet, Policy, Tree
from holdout_guard.scan import case_index
from holdout_guard.scan.cases import Case, CaseReader, Content, contents, set_files
from holdout_guard.scan.frozen import external_data


class SetReader:
    def __init__(
        self, policy: Policy, held_out: HeldOutSet, tree: Tree, disk: Disk | None, cache: Cache, *, survey: bool = False
    ) -> None:
        """With `survey`, ignored files on disk count even before a freeze lists them."""
        self.policy, self.held_out, self.tree, self.disk, self.cache = policy, held_out, tree, disk, cache
        self._survey = survey

    @cached_property
    def files(self) -> dict[str, Entry | None]:
        external = list(external_data(self.held_out, self.tree))
        if self._survey and self.disk:
            external += [p for p in self.disk.ignored(self.held_out.paths) if self.policy.is_data(self.held_out, p)]
        return set_files(self.policy, self.held_out, self.tree, external)

    def contents(self) -> Iterator[Content]:
        return contents(self.tree, self.disk, self.files)

    def cases(self) -> Iterator[Case]:
        return CaseReader(self.held_out).cases(self.contents())

    @cached_property
    def key(self) -> str:
        """Changes with anything that the index is made from."""
        stamps = [
            (
                path,
                entry,
                self.disk.stamp(path.removesuffix(".dvc"))
                if self.disk and (not entry or path.endswith(".dvc"))
                else None,
            )
            for path, entry in self.files.items()
        ]
        return hashlib.sha256(ascii((case_index.FORMAT, self.held_out.cases.text, stamps)).encode()).hexdigest()

    @cached_property
    def index(self) -> case_index.CaseIndex:
        if stored := self.cache.get("cases", self.key):
            index = case_index.CaseIndex(stored)
            if not self._more_can_be_read(index.facts["unread"]):
                return index
        reader = CaseReader(self.held_out)
        facts: dict[str, object] = {"unread": reader.unread}

        def cases() -> Iterator[Case]:
            yield from reader.cases(self.contents())
            facts["field_seen"] = reader.field_seen

        built = case_index.build(cases(), facts)
        self.cache.put("cases", self.key, built)
        return case_index.CaseIndex(built)

    def _more_can_be_read(self, unread: dict[str, str]) -> bool:
        """Content may have been fetched, or a reader installed, since the index was made."""
        if not unread:
            return False
        reader = CaseReader(self.held_out)
        files = {path: entry for path, entry in self.files.items() if path.removesuffix(".dvc") in unread}
        for _ in reader.cases(contents(self.tree, self.disk, files)):
            pass
        return reader.unread != unread
