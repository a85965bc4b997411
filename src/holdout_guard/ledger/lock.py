"""One writer at a time in a clone and all its worktrees. The system frees the lock of a process that dies."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

_held: set[tuple[int, str]] = set()


def try_lock(descriptor: int, *, wait: bool) -> bool:
    if sys.platform == "win32":
        import msvcrt
        import time

        while True:
            try:
                msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
            except OSError:
                if not wait:
                    return False
                time.sleep(0.05)
            else:
                return True
    else:
        import fcntl

        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        except BlockingIOError:
            return False
        return True


@contextmanager
def locked(path: str, *, remove: bool = False) -> Iterator[None]:
    """A thread that holds the lock may take it again. `remove` is for a lock that only one process ever takes."""
    from threading import get_ident

    key = get_ident(), path
    if key in _held:
        yield
        return
    os.makedirs(os.path.dirname(path), exist_ok=True)
    try:
        with open(path, "ab") as file:
            try_lock(file.fileno(), wait=True)
            _held.add(key)
            yield
    finally:
        _held.discard(key)
        if remove:
            with suppress(OSError):
                os.unlink(path)


def is_held(path: str) -> bool:
    try:
        with open(path, "rb") as file:
            return not try_lock(file.fileno(), wait=False)
    except FileNotFoundError:
        return False
