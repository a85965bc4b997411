"""One set in one tree: its files, its cases, and their cached index."""

import hashlib
from collections.abc import Collection, Iterator
from functools import cached_property

from holdout_guard.cases.folding import squeezed, words
from holdout_guard.cases.index import INDEX_FORMAT, CaseIndex, build_index
from holdout_guard.cases.reader import LONG, Case, CaseReader, set_files
from holdout_guard.content.storage import Content, contents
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

    def _open(self, only: Collection[str] | None) -> Iterator[Content]:
        files = {p: entry for p, entry in self.files.items() if only is None or p.removesuffix(".dvc") in only}
        return contents(self.tree, self.disk, files)

    def cases(self) -> Iterator[Case]:
        return CaseReader(self.held_out, len(self.files)).cases(self._open)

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
        return hashlib.sha256(ascii((INDEX_FORMAT, self.held_out.cases.text, stamps)).encode()).hexdigest()

    @cached_property
    def _cached(self) -> CaseIndex | None:
        index = CaseIndex(stored) if (stored := self.cache.get("cases", self.key)) else None
        return None if index is None or self._more_can_be_read(index.facts["unread"]) else index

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
        reader = CaseReader(self.held_out, len(self.files))
        facts: dict[str, object] = {"unread": reader.unread}

        def cases() -> Iterator[Case]:
            yield from reader.cases(self._open)
            facts.update(field_seen=reader.field_seen, misread=reader.misread, elsewhere=reader.elsewhere)

        built = build_index(cases(), facts)
        self.cache.put("cases", self.key, built)
        return CaseIndex(built)

    def _more_can_be_read(self, unread: dict[str, str]) -> bool:
        """Content may have been fetched, or a reader installed, since the index was made."""
        unread = {path: why for path, why in unread.items() if "is not here" in why or "extra" in why}
        if not unread:
            return False
        reader = CaseReader(self.held_out, len(self.files))
        return any(True for _ in reader.cases(lambda only: self._open(only or unread))) or reader.unread != unread
