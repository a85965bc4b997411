"""Files in the work tree's folder: reading those that git does not hold, and writing ours safely."""

import os
from collections.abc import Iterator

from holdout_guard.core.errors import Refused
from holdout_guard.core.files import file_chunks, read_file, replace_file
from holdout_guard.core.paths import PathSet
from holdout_guard.git.index import Index


class WorkFolder:
    def __init__(self, root: str, common_dir: str, index: Index) -> None:
        self.root, self._common_dir, self._index = root, common_dir, index

    def path(self, name: str) -> str:
        """Where a path of the repository lies on disk."""
        return os.path.join(self.root, *name.split("/"))

    def size(self, path: str) -> int | None:
        place = self.path(path)
        return os.path.getsize(place) if os.path.isfile(place) else None

    def chunks(self, path: str) -> Iterator[bytes]:
        return file_chunks(self.path(path))

    def ignored(self, patterns: PathSet) -> list[str]:
        ignored = self._index.ignored(*patterns.roots)
        return [path for path in ignored if path in patterns and self.size(path) is not None]

    def stamp(self, path: str) -> object:
        if self.size(path) is None:
            return None
        status = os.stat(self.path(path))
        return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino

    def large_file(self, oid: str, path: str) -> Iterator[bytes] | None:
        import hashlib

        stored = os.path.join(self._common_dir, "lfs", "objects", oid[:2], oid[2:4], oid)
        if os.path.isfile(stored):
            return file_chunks(stored)
        if self.size(path) is not None:
            with open(self.path(path), "rb") as file:
                if hashlib.file_digest(file, "sha256").hexdigest() == oid:
                    return self.chunks(path)
        return None

    def read(self, path: str) -> bytes | None:
        return read_file(self.path(path))

    def writable_path(self, path: str) -> str:
        """Refuses symbolic links, with which a repository could send our writes elsewhere."""
        place = self.path(path)
        if os.path.normcase(os.path.realpath(place)) != os.path.normcase(place):
            raise Refused(f"{path} is, or lies behind, a symbolic link: make it an ordinary file of the repository")
        return place

    def write(self, path: str, content: bytes) -> None:
        replace_file(self.writable_path(path), content)
