"""git-lfs writes no hook over another's, so the pre-push hook that has its place must do its work.

Without that, a push succeeds and uploads no content.
"""

import os
import re
from collections.abc import Sequence

from holdout_guard.core.errors import Refused
from holdout_guard.core.notices import Notice, info, warning
from holdout_guard.git.repository import Repository
from holdout_guard.install.hook_folder import Hook
from holdout_guard.install.hooks_path import HooksPath
from holdout_guard.install.scripts import is_executable, is_ours, read_text


def upload(repository: Repository, arguments: Sequence[str], refs: bytes, commits: Sequence[str]) -> None:
    """Uploads a push's LFS content, or refuses the push.

    `arguments` and `refs` are what git gave the hook, and `commits` are the tips that are pushed.
    """
    hook = Hook(HooksPath(repository).current, "pre-push")
    if is_ours(hook.place) and _is_lfs_hook(hook.earlier):
        return  # git-lfs's own hook has just run.
    lfs = repository.lfs
    if lfs.is_installed:
        if not lfs.upload(arguments, refs):
            raise Refused("git-lfs did not upload this push's LFS content, so nothing was pushed. Its reason is above")
    elif any(map(lfs.is_used_by, commits)):
        raise Refused("this repository uses Git LFS, and git-lfs is not on PATH to upload the content: install it")


def give_hook_back(repository: Repository) -> list[Notice]:
    """Has git-lfs upload its own content once our hook is gone, or warns that nothing will."""
    paths = HooksPath(repository)
    hook = Hook(paths.current, "pre-push")
    if repository.bare or not repository.lfs.has_store or _is_lfs_hook(hook.place):
        return []
    is_free = not paths.is_shared and not os.path.lexists(hook.path)
    if is_free and repository.lfs.install_hooks():
        return [info("Installed git-lfs's own hooks, since ours no longer uploads LFS content.")]
    return [
        warning("holdout-guard no longer uploads LFS content. See that your pre-push hook runs `git lfs pre-push`.")
    ]


def _is_lfs_hook(path: str) -> bool:
    return is_executable(path) and re.search(r'(?m)^git lfs pre-push "\$@"$', read_text(path)) is not None
