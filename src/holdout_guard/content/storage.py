"""Opens a file's content, whether it is in git, behind an LFS or DVC pointer, or ignored on disk."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from holdout_guard.content.hashes import lfs_oid
from holdout_guard.core.tree import Disk, Entry, Tree


class Content(NamedTuple):
    path: str
    chunks: Iterator[bytes] | None  # None: git holds only a pointer, and what it points to is not here
    in_git: bool = False
    size: int = 0


def contents(tree: Tree, disk: Disk | None, files: Mapping[str, Entry | None]) -> Iterator[Content]:
    """A file with no entry is one that git ignores. A DVC pointer stands for the file beside it."""
    stored = [(path, entry) for path, entry in files.items() if entry and not entry.is_symlink]
    for blob in tree.blobs(stored):
        if blob.path.endswith(".dvc"):
            target = blob.path.removesuffix(".dvc")
            if not any(path == target or path.startswith(f"{target}/") for path in files):
                yield _on_disk(disk, target)
        elif blob.size >= 1024:
            yield Content(blob.path, blob.chunks, in_git=True, size=blob.size)
        elif oid := lfs_oid(raw := blob.read()):
            yield Content(blob.path, disk.large_file(oid, blob.path) if disk else None, size=int(raw.split()[-1]))
        else:
            yield Content(blob.path, iter((raw,)), in_git=True, size=blob.size)
    for path, entry in files.items():
        if entry is None:
            yield _on_disk(disk, path)
        elif entry.is_submodule:
            yield Content(path, None)


def _on_disk(disk: Disk | None, path: str) -> Content:
    size = disk.size(path) if disk else None
    return Content(path, disk.chunks(path), size=size) if disk and size is not None else Content(path, None)
