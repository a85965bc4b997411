"""A checkout has only pointers for files in Git LFS. This fetches the content that the rules need, and no other."""

import re
from collections.abc import Iterator, Mapping
from itertools import accumulate
from typing import NamedTuple

from holdout_guard.cases.set_history import SetHistory
from holdout_guard.cases.set_reader import SetReader
from holdout_guard.content.file_types import is_media
from holdout_guard.content.hashes import lfs_oid
from holdout_guard.core.change import Change
from holdout_guard.core.finding import Unchecked
from holdout_guard.core.paths import PathSet
from holdout_guard.core.policy import AGE, Policy
from holdout_guard.core.tree import Entry, File, Tree
from holdout_guard.core.wording import listing
from holdout_guard.git.process import GitError
from holdout_guard.git.repository import Repository
from holdout_guard.github.checkout import lfs_token_settings
from holdout_guard.record.log import Log

MOST_FETCHED = 1 << 30  # bytes, besides the sets' own cases. GitHub charges for each download.
_TIME_LIMIT = 600.0  # seconds


class Pointer(NamedTuple):
    size: int
    path: str
    blob: str
    content: str


def fetch_lfs_content(
    repository: Repository, change: Change, policy: Policy, most: int | None = None
) -> list[Unchecked]:
    """Cases that cannot be fetched leave the change unchecked. The rules warn of any other file that stays absent."""
    tree, has_key = change.after, repository.disk.keys.are_given
    live = [held_out for held_out in policy.sets.values() if not Log.parse(tree.read(held_out.log)).ended]
    readers = [SetReader(policy, held_out, tree, None) for held_out in live]

    def absent(files: set[File]) -> list[Pointer]:
        wanted = [file for file in files if has_key or not file[0].endswith(AGE)]
        return sorted(pointer for pointer in _pointers(tree, wanted) if not repository.lfs.stored(pointer.content))

    own = {file for reader in readers for file in _stored(reader.files)}
    # A picture has no text, so a copy of it is found by the hash in its pointer.
    needed = absent({file for file in own if not is_media(file[0])})
    others = absent(own | {file for file in _useful(change, policy, readers) if not is_media(file[0])})
    others = sorted(set(others).difference(needed))
    totals = accumulate(pointer.size for pointer in others)
    blobs = {p.blob for p in needed} | {
        p.blob for p, total in zip(others, totals, strict=True) if total <= (most or MOST_FETCHED)
    }
    reason = "the server did not send it"
    try:
        if blobs:
            with lfs_token_settings() as env:
                repository.lfs.fetch("origin", blobs, timeout=_TIME_LIMIT, env=env)
    except GitError as error:
        reason = " ".join(error.detail.split())[:300] if repository.lfs.is_installed else "git-lfs is not installed"
    if lacking := [pointer.path for pointer in needed if not repository.lfs.stored(pointer.content)]:
        fix = "If it was never uploaded, run `git lfs push --all origin` in a clone that has it"
        return [Unchecked("copy", f"the LFS content of {listing(lacking)} could not be fetched ({reason}). {fix}")]
    return []


def _useful(change: Change, policy: Policy, readers: list[SetReader]) -> Iterator[File]:
    """Training data, pools, both sides of what the change touches, and the cases that a renewal replaced."""
    paths = [path for pool in policy.pools.values() for path in pool.paths]
    for reader in readers:
        held_out = reader.held_out
        paths += [*held_out.training, *(path for view in held_out.cases.views for path in view.files)]
        if Log.parse(change.after.read(held_out.log)).renewals:
            for earlier in SetHistory(reader, change.history).versions.values():
                yield from _stored(earlier.files)
    yield from change.after.select(PathSet(paths)).items()
    for tree in (change.after, *change.parents) if readers and change.parents else ():
        yield from _stored({path: tree.entry(path) for path in change.touched})


def _stored(files: Mapping[str, Entry | None]) -> Iterator[File]:
    return ((path, entry) for path, entry in files.items() if entry)


def _pointers(tree: Tree, files: list[File]) -> Iterator[Pointer]:
    for blob in tree.blobs(file for file, size in zip(files, tree.sizes(files), strict=True) if size < 1024):
        if content := lfs_oid(text := blob.read()):
            yield Pointer(int(re.findall(rb"\d+", text)[-1]), blob.path, blob.entry.oid, content)
