"""Things worked out once, kept in the git directory. What is stale or damaged is simply not found."""

import os
from contextlib import suppress
from zlib import crc32

from holdout_guard.git.disk import replace_file
from holdout_guard.version import __version__

_KEPT = 12  # of each kind
_HEAD = 8


class FileCache:
    def __init__(self, folder: str) -> None:
        self._folder = None if os.environ.get("HOLDOUT_GUARD_NO_CACHE") else folder

    def get(self, kind: str, key: str) -> memoryview | None:
        if self._folder is None:
            return None
        try:
            with open(os.path.join(self._folder, kind, key), "rb") as file:
                stored = memoryview(file.read())
        except OSError:
            return None
        return stored[_HEAD:] if stored[:_HEAD] == _seal(kind, key, stored[_HEAD:]) else None

    def put(self, kind: str, key: str, content: bytes) -> None:
        if self._folder is None:
            return
        with suppress(OSError):  # a read-only repository is checked all the same
            replace_file(os.path.join(self._folder, kind, key), _seal(kind, key, content) + content)
            for old in sorted(os.scandir(os.path.join(self._folder, kind)), key=lambda f: f.stat().st_mtime)[:-_KEPT]:
                os.unlink(old)


def _seal(kind: str, key: str, content: bytes | memoryview) -> bytes:
    """Ties the content to its name and to this version, and shows damage."""
    return b"%08x" % crc32(content, crc32(f"{__version__} {kind} {key} {len(content)}".encode()))
