"""Lists the work tree as git would store it after `git add -A`, without touching the index or the object store."""

import os
import shutil
from collections.abc import Callable, Sequence
from typing import NamedTuple

from holdout_guard.core.tree import Entry
from holdout_guard.git.process import Git, nul_terminated

# Writing a scratch index must start no hook and leave nothing in the git directory.
QUIETLY = ("-c", f"core.hooksPath={os.devnull}", "-c", "core.splitIndex=false", "-c", "core.safecrlf=false")

EDITED = ("diff-files", "-z", "--name-only", "--no-renames", "--ignore-submodules=dirty")


class Survey(NamedTuple):
    files: dict[str, Entry]
    unstaged: dict[str, Entry | None]  # what differs from the index; the object store may not hold it
    sparse: set[str]  # kept off the disk by a sparse checkout


def survey(git: Git, index_path: str, places: Sequence[str], scratch_folder: Callable[[], str]) -> Survey:
    """Surveys the given files and folders, or everything if none is given."""
    only = ("--", *places)
    edited = git.later(*EDITED, *only)
    new = git.later("ls-files", "-z", "--others", "--exclude-standard", *only)
    files, trusted = _index(git, only)
    # Git does not look for edits in these, so we must. Files that a sparse checkout leaves out are unchanged.
    flagged = [
        path for path, sparse in trusted.items() if not sparse or os.path.lexists(os.path.join(git.folder, path))
    ]
    suspects = dict.fromkeys([*edited(), *flagged, *(path for path in new() if not path.endswith("/"))])
    found = Survey(files, {}, trusted.keys() - flagged)
    if not suspects:
        return found
    copy = os.path.join(scratch_folder(), f"index-{os.urandom(4).hex()}")
    if os.path.exists(index_path):
        shutil.copy2(index_path, copy)  # git compares the index's own time with each file's
    scratch = Git(git.folder, {**git.env, "GIT_INDEX_FILE": copy})
    for flag in ("--no-assume-unchanged", "--no-skip-worktree") if flagged else ():
        scratch.run(*QUIETLY, "update-index", flag, "-z", "--stdin", input=nul_terminated(flagged))
    update = ("update-index", "--add", "--remove", "--replace", "--info-only", "-z", "--stdin")
    scratch.run(*QUIETLY, *update, input=nul_terminated(suspects))
    now = _index(scratch, only)[0]
    return found._replace(files=now, unstaged={p: now.get(p) for p in suspects if now.get(p) != files.get(p)})


def _index(git: Git, only: Sequence[str]) -> tuple[dict[str, Entry], dict[str, bool]]:
    """The index's files, and those that git does not look at on disk (True: because of skip-worktree)."""
    records = git.records("ls-files", "-z", "--stage", "-v", *only)
    # Each is `TAG MODE ID STAGE<tab>PATH`, with fields of one width. Entry's own constructor is twice as slow.
    tab, make = records[0].index("\t") if records else 0, tuple.__new__
    files = {record[tab + 1 :]: make(Entry, (record[2:8], record[9 : tab - 2])) for record in records}
    return files, {record[tab + 1 :]: record[0] in "Ss" for record in records if record[0] not in "HM"}
