"""Locks that the operating system frees when their holder dies."""

import os
from contextlib import AbstractContextManager

from holdout_guard.git.repository import Repository


def locked(path: str) -> AbstractContextManager[object]:
    """Waits for the lock. A thread that holds it may take it again."""
    from filelock import FileLock

    return FileLock(path, is_singleton=True)


def clone_lock(repository: Repository) -> AbstractContextManager[object]:
    """Waits for the one lock under which a clone's logs are appended to, and its sets are opened and closed."""
    return locked(repository.private_path("lock"))


def is_held(path: str) -> bool:
    from filelock import FileLock, Timeout

    if not os.path.exists(path):
        return False
    try:
        with FileLock(path, timeout=0):
            return False
    except Timeout:
        return True
