"""Tells whether a search, or a copy of a folder, would come across a case on this disk."""

from collections.abc import Iterable

from holdout_guard.agents.calls.actions import ANY_LINE, Sweep
from holdout_guard.agents.calls.guarded_tree import GuardedTree
from holdout_guard.content.file_types import is_media
from holdout_guard.content.formats.gitignore import Ignores
from holdout_guard.content.hashes import LFS_POINTER_LIMIT, lfs_oid
from holdout_guard.content.text import is_binary
from holdout_guard.core.errors import CannotCheck
from holdout_guard.core.paths import PathSet, glob_matches
from holdout_guard.core.patterns import TimedPattern
from holdout_guard.core.policy import AGE

_MOST_SEARCHED = 64 << 20  # bytes, past which a search is taken to match
_LFS_OBJECTS = ".git/lfs/objects"


def first_swept(guarded: GuardedTree, secrets: list[str], pattern: str, sweep: Sweep) -> str | None:
    """Returns the first secret file that the call would print from. `pattern` is the folder or glob that it covers."""
    readable = [path for path in secrets if not path.endswith(AGE)]
    readable += _copies_in_lfs(guarded, readable)
    reached = [path for path in _reached(guarded, readable, pattern, sweep) if guarded.disk.size(path)]
    if not reached:
        return None
    if sweep.patterns == ANY_LINE:
        return reached[0]
    texts = [path for path in reached if not is_media(path)]
    try:
        return _first_matching(guarded, texts, list(map(TimedPattern, sweep.patterns)))
    except CannotCheck:  # The search's own program may understand what we do not.
        return texts[0] if texts else None


def _copies_in_lfs(guarded: GuardedTree, paths: list[str]) -> list[str]:
    """Returns the plain copies that LFS keeps of these files in the git directory, which `grep -r` goes through."""
    if not guarded.has_folder(_LFS_OBJECTS):
        return []
    files = [(path, entry) for path in paths if (entry := guarded.tree.entry(path))]
    oids = [lfs_oid(blob.read()) for blob in guarded.tree.blobs(files) if blob.size < LFS_POINTER_LIMIT]
    return [f"{_LFS_OBJECTS}/{oid[:2]}/{oid[2:4]}/{oid}" for oid in oids if oid]


def _reached(guarded: GuardedTree, paths: list[str], pattern: str, sweep: Sweep) -> list[str]:
    """Returns those of the paths that the sweep would open."""
    if sweep.is_recursive:
        covered = PathSet([pattern])
        paths = [path for path in paths if path in covered]
    else:
        paths = [path for path in paths if glob_matches(pattern, path)]
    if sweep.obeys_ignore_files or pattern.startswith("*"):  # ripgrep and a shell's `*` skip names with a first dot.
        paths = [path for path in paths if not path.startswith(".")]
    if sweep.obeys_ignore_files:
        for name in (".gitignore", ".ignore"):
            ignored = Ignores(guarded.on_disk, name)
            paths = [path for path in paths if path not in ignored]
    return [path for path in paths if not _is_excluded(path, sweep.excluded)]


def _is_excluded(path: str, globs: Iterable[str]) -> bool:
    return any(glob_matches(f"**/{glob.removeprefix('./').strip('/')}", path, inside=True) for glob in globs)


def _first_matching(guarded: GuardedTree, paths: list[str], patterns: list[TimedPattern]) -> str | None:
    searched = 0
    for path in paths:
        if is_binary(next(guarded.disk.chunks(path), b"")):
            continue
        searched += guarded.disk.size(path) or 0
        if searched > _MOST_SEARCHED:
            return path
        text = (guarded.disk.read(path) or b"").decode(errors="replace")
        if any(pattern.is_in(text, path) for pattern in patterns):
            return path
    return None
