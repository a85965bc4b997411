"""Reads the marks that earlier releases leave for an open read, so that what their killed runs left is put away.

They have a folder for each form of storage. In it, a read has a file that is named by its id, and beside that a lock.
"""

import os
from contextlib import suppress

from holdout_guard.core.files import decode, read_file
from holdout_guard.git.repository import Repository

LOCK_ENDING = ".lock"


def revealed_logs(repository: Repository) -> dict[str, str]:
    """Returns the log of each hidden set that a read brought into this work tree, by the path of its mark."""
    return _contents(repository.revealed_folder)


def plaintext_folders(repository: Repository) -> dict[str, str]:
    """Returns each folder that a read decrypted a set into, by the path of its mark."""
    return _contents(repository.decrypted_marks)


def _contents(folder: str) -> dict[str, str]:
    """Returns the text of each mark. It is empty if the run was killed when it had made only the lock."""
    if not os.path.isdir(folder):
        return {}
    paths = {os.path.join(folder, name.removesuffix(LOCK_ENDING)) for name in os.listdir(folder)}
    return {path: decode(read_file(path) or b"") for path in sorted(paths)}


def remove_empty_folders(repository: Repository) -> None:
    for folder in (repository.revealed_folder, repository.decrypted_marks):
        with suppress(OSError):
            os.rmdir(folder)
