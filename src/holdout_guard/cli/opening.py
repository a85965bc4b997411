"""Opens the current repository for a command."""

import os

from holdout_guard.git.repository import Repository


def open_repository() -> Repository:
    """A run that was killed leaves a hidden set in sight, and the next command hides it again."""
    repository = Repository()
    # During a commit git holds the index, so hiding has to wait.
    if os.path.isdir(repository.revealed_folder) and "GIT_INDEX_FILE" not in os.environ:
        from holdout_guard.runner.hiding import hide_again

        hide_again(repository)
    return repository
