"""One set in one tree: its files, its cases, and their cached index."""

import hashlib
from collections.abc import Iterator
from functools import cached_property

from holdout_guard.cases.folding import squeezed, words
from holdout_guard.cases.index import INDEX_FORMAT, CaseIndex, build_index
from holdout_guard.cases.reader import LONG, Case, CaseReader, Gap, GapKind, set_files
from holdout_guard.core.policy import HeldOutSet, Policy
from holdout_guard.core.tree import Disk, Entry, Tree
from holdout_guard.state.verify import external_data


class SetReader:
    def __init__(
        self, policy: Policy, held_out: HeldOutSet, tree: Tree, disk: Disk | None, *, survey: bool = False
    ) -> None:
        """With `survey`, ignored files on disk count even before a freeze lists them."""
        self.policy, self.held_out, self.tree, self.disk, self.cache = policy, held_out, tree, disk, tree.cache
        self._survey = survey

    @cached_property
    def files(self) -> dict[str, Entry | None]:
        external = list(external_data(self.held_out, self.tree))
        if self._survey and self.disk:
            external += [p for p in self.disk.ignored(self.held_out.paths) if self.policy.is_data(self.held_out, p)]
        return set_files(self.policy, self.held_out, self.tree, external)

    def _case_reader(self) -> CaseReader:
        return CaseReader(self.held_out, self.files, self.tree, self.disk)

    def cases(self) -> Iterator[Case]:
        return self._case_reader().cases()

    @cached_property
    def key(self) -> str:
        """The index's name in the cache, which changes with anything that the index is made from."""
        on_disk = [
            path.removesuffix(".dvc") for path, entry in self.files.items() if not entry or path.endswith(".dvc")
        ]
        stamps = self.files, list(map(self.disk.stamp, on_disk)) if self.disk else None
        return hashlib.sha256(ascii((INDEX_FORMAT, self.held_out.cases.text, stamps)).encode()).hexdigest()

    @cached_property
    def _cached(self) -> CaseIndex | None:
        index = CaseIndex(stored) if (stored := self.cache.get("cases", self.key)) else None
        return None if index is None or self._more_can_be_read(index.unread) else index

    @cached_property
    def _squeezed(self) -> bytes:
        return b"".join(b"\n%b\n" % squeezed(text) for case in self.cases() for text in case.texts)

    def masked(self, text: str) -> str:
        """The text with any case in it blanked out. An index is built only for text that may hold one."""
        if self._cached is None and "index" not in vars(self):
            found = words(text)
            signs = [b"".join(found[at : at + LONG]) for at in range(len(found) - LONG + 1)]
            if not any(sign in self._squeezed for sign in signs or [b"\n%b\n" % b"".join(found)]):
                return text
        return self.index.masked(text)

    @cached_property
    def index(self) -> CaseIndex:
        if self._cached is not None:
            return self._cached
        built = build_index(self._case_reader())
        self.cache.put("cases", self.key, built)
        return CaseIndex(built)

    def _more_can_be_read(self, unread: list[Gap]) -> bool:
        """Content may have been fetched, or an extra installed, since the index was made."""
        gaps = [gap for gap in unread if gap.kind in (GapKind.ABSENT, GapKind.NEEDS_EXTRA)]
        reader = self._case_reader()
        return bool(gaps) and (any(reader.cases({gap.path for gap in gaps})) or reader.gaps != gaps)
