"""Puts a set away again. The same code runs at the end of a read, and in the first command after a kill."""

import os

from holdout_guard.git.repository import Repository
from holdout_guard.ledger.lock import clone_lock
from holdout_guard.vault import former_marks
from holdout_guard.vault.encryption.private_folder import remove_private_folder
from holdout_guard.vault.hiding_checkout import HiddenSets
from holdout_guard.vault.marks import Mark, all_marks, revealed_here


def close_ended_reads(repository: Repository, *, may_hide: bool, ending: Mark | None = None) -> None:
    """Removes the plaintext of each read that has ended, hides what it revealed here, and then removes its mark.

    `ending` is the caller's own read. Its lock is not asked, since another process that is asking holds it briefly.
    """
    with clone_lock(repository):
        live: list[Mark] = []
        ended = [ending] if ending else []
        for mark in all_marks(repository):
            if ending and mark.lock == ending.lock:
                continue
            if mark.is_live():
                live.append(mark)
            else:
                ended.append(mark)

        try:
            for mark in ended:
                if mark.plaintext_folder:
                    remove_private_folder(mark.plaintext_folder)
        finally:
            if may_hide and revealed_here(repository, ended):
                HiddenSets(repository).hide_all_but(revealed_here(repository, live))

        for mark in ended:
            if not _is_still_revealed(repository, mark, has_hidden=may_hide):
                mark.remove()
        former_marks.remove_empty_folders(repository)


def _is_still_revealed(repository: Repository, mark: Mark, *, has_hidden: bool) -> bool:
    """Says whether the mark must wait for a command that may hide, and that runs in the read's own work tree."""
    if not mark.revealed_log:
        return False
    if mark.git_dir == repository.git_dir:
        return not has_hidden
    return os.path.isdir(mark.git_dir)
