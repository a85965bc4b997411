"""Tells which file of one tree is a file of another under a new name."""

import re
from collections import Counter
from functools import cached_property

from holdout_guard.core.tree import Entry, Tree

_LEAST_SHARE = 0.6
_MOST_CANDIDATES = 300
_SAMPLE = 1 << 18  # bytes


class Renames:
    """Files are compared by their words and not, as git does, by their lines, so a formatter hides no rename."""

    def __init__(self, own: Tree, other: Tree) -> None:
        self._own, self._other = own, other
        self._words: dict[Entry, Counter[bytes]] = {}

    @cached_property
    def _candidates(self) -> dict[str, Entry]:
        paths = (path for path in sorted(self._own.differences(self._other)) if not self._own.entry(path))
        return {path: entry for path in paths if (entry := self._other.entry(path)) and not entry.is_submodule}

    def of(self, path: str) -> str | None:
        """The other tree's name for a file that only our own has. It is the likest of those that only the other has."""
        entry, name = self._own.entry(path), path.rpartition("/")[2]
        if entry is None or entry.is_submodule:
            return None
        by_name = sorted(self._candidates.items(), key=lambda file: file[0].rpartition("/")[2] != name)
        if same := next((other for other, candidate in by_name if candidate.oid == entry.oid), None):
            return same
        alike = [file for file in by_name if file[0].rpartition(".")[2] == name.rpartition(".")[2]][:_MOST_CANDIDATES]
        for tree, files in ((self._own, [(path, entry)]), (self._other, alike)) if alike else ():
            for blob in tree.blobs(file for file in files if file[1] not in self._words):
                self._words[blob.entry] = Counter(re.findall(rb"[\w\x80-\xff]+", next(blob.chunks, b"")[:_SAMPLE]))
        shares = {other: _share(self._words[entry], self._words[candidate]) for other, candidate in alike}
        best = max(shares, key=shares.__getitem__, default=None)
        return best if best and shares[best] >= _LEAST_SHARE else None


def _share(one: Counter[bytes], other: Counter[bytes]) -> float:
    return (one & other).total() / max(1, one.total(), other.total())
