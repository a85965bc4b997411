"""Locks that the operating system frees when their holder dies."""

import os
from contextlib import AbstractContextManager


def locked(path: str) -> AbstractContextManager[object]:
    """Waits for the lock. A thread that holds it may take it again."""
    from filelock import FileLock

    return FileLock(path, is_singleton=True)


def is_held(path: str) -> bool:
    from filelock import FileLock, Timeout

    if not os.path.exists(path):
        return False
    try:
        with FileLock(path, timeout=0):
            return False
    except Timeout:
        return True
