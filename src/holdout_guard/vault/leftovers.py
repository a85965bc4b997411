"""A run that was killed leaves its set in sight, and the next command puts it away."""

import os

from holdout_guard.git.repository import Repository


def clear_leftovers(repository: Repository, *, may_hide: bool = True) -> None:
    if os.path.isdir(repository.decrypted_marks):
        from holdout_guard.vault.decrypted import remove_abandoned

        remove_abandoned(repository)
    if may_hide and os.path.isdir(repository.revealed_folder):
        from holdout_guard.vault.hiding import hide_again

        hide_again(repository)
