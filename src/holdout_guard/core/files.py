"""Reads and writes files on disk."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

CHUNK = 1 << 20
_CREATE = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)


def read_file(path: str) -> bytes | None:
    try:
        with open(path, "rb") as file:
            return file.read()
    except (FileNotFoundError, NotADirectoryError):
        return None


def file_chunks(path: str) -> Iterator[bytes]:
    with open(path, "rb") as file:
        while chunk := file.read(CHUNK):
            yield chunk


def files_below(top: str) -> Iterator[str]:
    """Yields the files below a folder, by their paths from it.

    Links are followed, and a folder that cannot be listed is given like a file.
    """
    seen = set()
    errors: list[OSError] = []
    for folder, subfolders, names in os.walk(top, onerror=errors.append, followlinks=True):
        real = os.path.realpath(folder)
        if real in seen:
            subfolders.clear()
            continue
        seen.add(real)
        subfolders[:] = sorted(name for name in subfolders if name not in (".git", ".dvc"))
        for name in sorted(names):
            if name != ".git":
                yield os.path.relpath(os.path.join(folder, name), top).replace(os.sep, "/")
    for error in errors:
        if isinstance(error, PermissionError):
            yield os.path.relpath(error.filename, top)


def replace_file(path: str, content: bytes, mode: int | None = None, *, durable: bool = True) -> None:
    with new_file(path, mode, durable=durable) as file:
        file.write(content)


@contextmanager
def new_file(path: str, mode: int | None = None, *, durable: bool = True) -> Iterator[BinaryIO]:
    """Opens a file that takes the place of `path` once it is whole, with the permissions of the old one.

    A kill or a full disk leaves what was there before.
    """
    os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
    if mode is None and os.path.exists(path):
        mode = stat.S_IMODE(os.stat(path).st_mode)
    # A name that starts with `._` is junk to us, so a draft that a kill leaves behind is never taken for data.
    draft = os.path.join(os.path.dirname(path), f"._holdout-guard-{os.urandom(4).hex()}-{os.path.basename(path)}")
    try:
        # Nobody may open the draft who may not open the file.
        with open(os.open(draft, _CREATE, 0o666 if mode is None else 0o600), "wb") as file:
            yield file
            file.flush()
            if durable:
                os.fsync(file.fileno())
        if mode is not None:
            os.chmod(draft, mode)
        os.replace(draft, path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, path) from None
    finally:
        remove_file(draft)


def remove_file(path: str) -> None:
    """Removes a file if it can. This is for cleaning up, where a failure does not matter."""
    with suppress(OSError):
        os.unlink(path)


def decode(raw: bytes) -> str:
    """Decodes what git gives. Its paths are bytes, and those that are not UTF-8 survive the round trip."""
    return raw.decode("utf-8", "surrogateescape")


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")
