"""A run that was killed leaves its set in sight, and the next command puts it away."""

import os

from holdout_guard.git.repository import Repository
from holdout_guard.vault import MARKS_FOLDER, NOTE_ENDING


def clear_leftovers(repository: Repository, *, may_hide: bool = True) -> None:
    """Removes the plaintext that killed runs left and, if `may_hide`, hides again what they revealed.

    Every command and hook calls this, so it loads and locks nothing unless there is a mark.
    """
    if _has_note(repository) or _has_former_mark(repository):
        from holdout_guard.vault.closing import close_ended_reads

        close_ended_reads(repository, may_hide=may_hide)


def _has_note(repository: Repository) -> bool:
    folder = repository.private_path(MARKS_FOLDER)
    return os.path.isdir(folder) and any(name.endswith(NOTE_ENDING) for name in os.listdir(folder))


def _has_former_mark(repository: Repository) -> bool:
    return os.path.isdir(repository.decrypted_marks) or os.path.isdir(repository.revealed_folder)
