"""Caches work in the git directory. An entry that is stale or damaged counts as absent."""

import os
from contextlib import suppress
from functools import cache
from zlib import crc32

from holdout_guard.core.files import replace_file

_KEPT = {"policy": 64, "searches": 32, "listings": 64}
_USUALLY_KEPT = 12  # of each kind
_HEAD = 8


class FileCache:
    def __init__(self, folder: str | None) -> None:
        self._folder = None if os.environ.get("HOLDOUT_GUARD_NO_CACHE") else folder

    def get(self, kind: str, key: str) -> memoryview | None:
        if self._folder is None:
            return None
        try:
            with open(_place(self._folder, kind, key), "rb") as file:
                stored = memoryview(file.read())
        except OSError:
            return None
        return stored[_HEAD:] if stored[:_HEAD] == _checksum(kind, key, stored[_HEAD:]) else None

    def put(self, kind: str, key: str, content: bytes) -> None:
        if self._folder is None:
            return
        with suppress(OSError):  # a read-only repository is checked all the same
            replace_file(_place(self._folder, kind, key), _checksum(kind, key, content) + content, durable=False)
            for old in sorted(os.scandir(os.path.join(self._folder, kind)), key=lambda f: f.stat().st_mtime)[
                : -_KEPT.get(kind, _USUALLY_KEPT)
            ]:
                os.unlink(old)

    def drop(self, kind: str) -> None:
        import shutil

        if self._folder:
            shutil.rmtree(os.path.join(self._folder, kind), ignore_errors=True)


def _place(folder: str, kind: str, key: str) -> str:
    """Each installation has its own entries, since pre-commit runs a copy of its own beside the user's."""
    return os.path.join(folder, kind, f"{key}-{_code_stamp():08x}")


@cache
def _code_stamp() -> int:
    """Changes whenever the installed code does, even if its version number stays the same."""
    package = os.path.dirname(os.path.dirname(__file__))
    if os.path.isdir(os.path.join(package, "data")):  # A wheel's files are replaced together, so one stands for all.
        status = os.stat(__file__)
        return crc32(ascii((__file__, status.st_ino, status.st_mtime_ns)).encode())
    paths = [os.path.join(top, name) for top, _, names in os.walk(package) for name in names if name.endswith(".py")]
    return crc32(ascii(sorted((status.st_size, status.st_mtime) for status in map(os.stat, paths))).encode())


def _checksum(kind: str, key: str, content: bytes | memoryview) -> bytes:
    """Ties the content to its name and to the code that made it, and shows damage."""
    return b"%08x" % crc32(content, crc32(f"{_code_stamp()} {kind} {key} {len(content)}".encode()))
