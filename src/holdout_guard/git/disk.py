"""Files in the work tree's folder: reading those that git does not hold, and writing ours safely."""

import errno
import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress

from holdout_guard.core.errors import Refused
from holdout_guard.core.files import CHUNK, file_chunks, files_below, read_file, replace_file
from holdout_guard.core.keys import Keys
from holdout_guard.core.paths import PathSet, folder_of, join
from holdout_guard.core.tree import Disk, Entry, Tree
from holdout_guard.git.index import Index
from holdout_guard.git.lfs import Lfs
from holdout_guard.git.process import Git


class Folder:
    """What can be read of a work tree with no help from git."""

    def __init__(self, root: str) -> None:
        self.root = root

    def path(self, name: str) -> str:
        """Returns where a path of the repository lies on disk."""
        return os.path.join(self.root, *name.split("/"))

    def size(self, path: str) -> int | None:
        place = self.path(path)
        return os.path.getsize(place) if os.path.isfile(place) else None

    def chunks(self, path: str) -> Iterator[bytes]:
        return file_chunks(self.path(path))

    def walk(self, patterns: PathSet) -> list[str]:
        found = []
        for root in patterns.roots:
            top = self.path(root)
            if os.path.isfile(top):
                found.append(root)
            else:
                found += [join(root, name) for name in files_below(top)]
        return [path for path in found if path in patterns]

    def read(self, path: str) -> bytes | None:
        return read_file(self.path(path))


class BareStores:
    """What a repository with no work tree has beside git's objects, which is only the store of LFS."""

    def __init__(self, lfs: Lfs) -> None:
        self._lfs = lfs
        self.keys = Keys()

    def lfs_object(self, oid: str, path: str) -> Iterator[bytes] | None:
        stored = self._lfs.stored(oid)
        return file_chunks(stored) if stored else None

    def size(self, path: str) -> None:
        return None

    def stamp(self, path: str) -> None:
        return None

    def modified(self, path: str) -> None:
        return None

    def chunks(self, path: str) -> Iterator[bytes]:
        raise FileNotFoundError(errno.ENOENT, "there is no work tree", path)

    def ignored(self, patterns: PathSet) -> list[str]:
        return []

    def walk(self, patterns: PathSet) -> list[str]:
        return []

    def dvc_object(self, md5: str, path: str) -> None:
        return None

    def smudged(self, path: str, entry: Entry) -> Iterator[bytes]:
        return iter(())

    def submodule(self, path: str, commit: str) -> None:
        return None


class WorkFolder(Folder):
    """A work tree with the stores beside it: those of LFS, of DVC and of submodules."""

    def __init__(
        self, git: Git, lfs: Lfs, index: Index, open_submodule: Callable[[str, str], tuple[Tree, Disk] | None]
    ) -> None:
        super().__init__(git.folder)
        self._git = git
        self._lfs = lfs
        self._index = index
        self._open_submodule = open_submodule
        self.keys = Keys()

    def at(self, folder: str) -> "WorkFolder":
        """Returns a view for reading files that lie by the same paths under another folder."""
        other = WorkFolder(self._git, self._lfs, self._index, self._open_submodule)
        other.root = folder
        return other

    def ignored(self, patterns: PathSet) -> list[str]:
        ignored = self._index.ignored(*patterns.roots)
        return [path for path in ignored if path in patterns and self.size(path) is not None]

    def stamp(self, path: str) -> object:
        if self.size(path) is None:
            return None
        status = os.stat(self.path(path))
        return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino

    def modified(self, path: str) -> float | None:
        return None if self.size(path) is None else os.path.getmtime(self.path(path))

    def lfs_object(self, oid: str, path: str) -> Iterator[bytes] | None:
        import hashlib

        if stored := self._lfs.stored(oid):
            return file_chunks(stored)
        if self.size(path) is not None:
            with open(self.path(path), "rb") as file:
                if hashlib.file_digest(file, "sha256").hexdigest() == oid:
                    return self.chunks(path)
        return None

    def dvc_object(self, md5: str, path: str) -> Iterator[bytes] | None:
        if not re.fullmatch(r"[0-9a-f]{32}(\.dir)?", md5):
            return None
        folder = folder_of(path)
        while folder and not os.path.isdir(self.path(join(folder, ".dvc"))):
            folder = folder_of(folder)
        cache = _dvc_cache(self.path(join(folder, ".dvc")))
        for store in (os.path.join(cache, "files", "md5"), cache):  # of DVC 3, and of DVC 2
            place = os.path.join(store, md5[:2], md5[2:])
            if os.path.isfile(place):
                return file_chunks(place)
        return None

    def smudged(self, path: str, entry: Entry) -> Iterator[bytes]:
        status, content, _ = self._git.attempt("cat-file", "--filters", f"--path={path}", entry.oid)
        if status:
            return iter(())
        if not content:
            return iter([b""])  # One empty chunk tells an empty file from a failure.
        return (content[at : at + CHUNK] for at in range(0, len(content), CHUNK))

    def submodule(self, path: str, commit: str) -> tuple[Tree, Disk] | None:
        return self._open_submodule(path, commit)

    def writable_path(self, path: str) -> str:
        """Returns where the path lies. It refuses symbolic links, which could send our writes elsewhere."""
        place = self.path(path)
        if os.path.normcase(os.path.realpath(place)) != os.path.normcase(place):
            raise Refused(f"{path} is, or lies behind, a symbolic link: make it an ordinary file of the repository")
        return place

    def write(self, path: str, content: bytes) -> None:
        replace_file(self.writable_path(path), content)


def _dvc_cache(project: str) -> str:
    from configparser import Error, RawConfigParser

    settings = RawConfigParser(strict=False)
    with suppress(Error, UnicodeError):
        settings.read([os.path.join(project, name) for name in ("config", "config.local")], "utf-8")
    folder = settings.get("cache", "dir", fallback="cache").strip("\"'")
    return os.path.join(project, os.path.expanduser(folder))
