"""One set in one tree: its files, its cases, and their cached index."""

import hashlib
from collections.abc import Collection, Iterator
from functools import cache, cached_property

from holdout_guard.cases.fingerprints import fingerprint
from holdout_guard.cases.index import CaseIndex
from holdout_guard.cases.matcher import Matcher
from holdout_guard.cases.reader import Case, CaseReader, set_files
from holdout_guard.content.gaps import GapKind
from holdout_guard.content.storage import Origin, Store
from holdout_guard.core.paths import PathSet
from holdout_guard.core.policy import HeldOutSet, Policy
from holdout_guard.core.tree import Disk, Entry, Tree
from holdout_guard.state.verify import external_data


class SetReader:
    def __init__(
        self, policy: Policy, held_out: HeldOutSet, tree: Tree, disk: Disk | None, *, survey: bool = False
    ) -> None:
        """With `survey`, ignored files on disk count even before a freeze lists them."""
        self.policy, self.held_out, self.tree, self.disk, self.cache = policy, held_out, tree, disk, tree.cache
        self.store, self._survey = Store(tree, disk), survey

    @cached_property
    def files(self) -> dict[str, Entry | None]:
        external = list(external_data(self.held_out, self.tree))
        if self._survey and self.disk:
            external += [p for p in self.disk.ignored(self.held_out.paths) if self.policy.is_data(self.held_out, p)]
        files = set_files(self.policy, self.held_out, self.tree, external)
        return {**files, **self.store.holders(self.held_out.paths)} if external or not files else files

    def _case_reader(self) -> CaseReader:
        return CaseReader(self.held_out, self.files, self.store)

    def cases(self) -> Iterator[Case]:
        return self._case_reader().cases()

    def former_fingerprints(self, among: Collection[int]) -> dict[int, set[str]]:
        """What a waiver of format version 1 may call these cases, where its files were cut into cases differently."""
        hashed = cache(lambda text: fingerprint([text]).hex())
        return {number: set(map(hashed, case.former)) for number, case in enumerate(self.cases()) if number in among}

    @cached_property
    def key(self) -> str:
        """The index's name in the cache, which changes with anything that the index is made from."""
        disk, cases = self.disk, self.held_out.cases
        on_disk = [path for path, entry in self.files.items() if not entry]
        if disk and (pointed := [path.removesuffix(".dvc") for path in self.files if path.endswith(".dvc")]):
            on_disk += disk.ignored(PathSet(pointed))
        stamps = self.files, list(map(disk.stamp, on_disk)) if disk else None
        return hashlib.sha256(
            ascii((cases.text, cases.key, cases.label, self.held_out.paths, stamps)).encode()
        ).hexdigest()

    @cached_property
    def matcher(self) -> Matcher:
        return Matcher(self.index)

    @cached_property
    def index(self) -> CaseIndex:
        if (stored := self.cache.get("cases", self.key)) and not self._more_can_be_read(index := CaseIndex(stored)):
            return index
        from holdout_guard.cases.matching.build import build_index

        reader = self._case_reader()
        built = build_index(reader, self.held_out.cases.key)
        if Origin.DECRYPTED not in reader.origins:  # With a dictionary, common words can be read back from an index.
            self.cache.put("cases", self.key, built)
        return CaseIndex(built)

    def _more_can_be_read(self, index: CaseIndex) -> bool:
        """Content may have been fetched or unlocked, or an extra installed, since the index was made."""
        if any(gap.kind is GapKind.NEEDS_EXTRA for gap in index.gaps):
            from importlib.util import find_spec

            if find_spec("pyarrow"):
                return True
        absent = {gap.path for gap in index.gaps if gap.kind is GapKind.ABSENT}
        waiting = ((path, self.files[path]) for path in dict.fromkeys(index.waiting))
        return bool(absent - {content.file for content in self.store.files(waiting) if content.gap})
