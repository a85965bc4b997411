"""The files on disk as a Tree, for a repository that git refuses to open, as it does one that another user owns."""

from collections.abc import Collection, Iterable, Iterator, Mapping

from holdout_guard.core.cache import FileCache
from holdout_guard.core.paths import PathSet
from holdout_guard.core.tree import Blob, Entry, File, Tree
from holdout_guard.git.disk import Folder

_ON_DISK = Entry("100644", "")


class FolderTree(Tree):
    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self.cache = FileCache(None)

    def entry(self, path: str) -> Entry | None:
        return None if self._folder.size(path) is None else _ON_DISK

    def under(self, folder: str) -> Mapping[str, Entry]:
        return {path: _ON_DISK for path in self._folder.walk(PathSet([folder])) if path != folder}

    def differences(self, other: Tree) -> Collection[str]:
        return self.under("").keys() | other.under("").keys()  # With no ids, any file may differ.

    def blobs(self, files: Iterable[File]) -> Iterator[Blob]:
        for path, entry in files:
            yield Blob(path, entry, self._folder.size(path) or 0, self._folder.chunks(path))

    def sizes(self, files: Iterable[File]) -> list[int]:
        return [self._folder.size(path) or 0 for path, _ in files]
