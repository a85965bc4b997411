"""Tells whether a search, or a copy of a folder, would come across a case on this disk."""

from collections.abc import Iterable

from holdout_guard.agents.calls.actions import Sweep
from holdout_guard.agents.calls.places import Project
from holdout_guard.content.file_types import is_media
from holdout_guard.content.formats.gitignore import Ignores
from holdout_guard.content.hashes import lfs_oid
from holdout_guard.content.text import is_binary
from holdout_guard.core.errors import CannotCheck
from holdout_guard.core.paths import PathSet, glob_matches
from holdout_guard.core.patterns import TimedPattern
from holdout_guard.core.policy import AGE

_MOST_SEARCHED = 64 << 20  # bytes, past which a search is taken to match


def first_swept(project: Project, secrets: list[str], pattern: str, sweep: Sweep) -> str | None:
    """The first of the secret files that the call would print from. `pattern` is the folder or glob that it covers."""
    covered = PathSet([pattern])
    ignored = [Ignores(project.on_disk, name) for name in (".gitignore", ".ignore")] if sweep.obeys_ignore_files else []

    def is_reached(path: str) -> bool:
        if not (path in covered if sweep.is_recursive else glob_matches(pattern, path)):
            return False
        if path.startswith(".") and (sweep.obeys_ignore_files or pattern.startswith("*")):
            return False
        return not any(path in rules for rules in ignored) and not _is_excluded(path, sweep.excluded)

    readable = (path for path in (*secrets, *_in_lfs(project, secrets)) if not path.endswith(AGE))
    reached = [path for path in readable if is_reached(path) and project.disk.size(path)]
    if not reached or sweep.patterns == Sweep().patterns:
        return next(iter(reached), None)
    texts = [path for path in reached if not is_media(path)]
    try:
        return _first_matching(project, texts, list(map(TimedPattern, sweep.patterns)))
    except CannotCheck:  # The search's own program may understand what we do not.
        return next(iter(texts), None)


def _is_excluded(path: str, globs: Iterable[str]) -> bool:
    return any(glob_matches(f"**/{glob.removeprefix('./').strip('/')}", path, inside=True) for glob in globs)


def _in_lfs(project: Project, secrets: list[str]) -> list[str]:
    """LFS keeps a plain copy of each file in the git directory, which `grep -r` goes through."""
    if not project.has_folder(".git/lfs/objects"):
        return []
    blobs = project.tree.blobs((path, entry) for path in secrets if (entry := project.tree.entry(path)))
    oids = (lfs_oid(blob.read()) for blob in blobs if blob.size < 1024 and not blob.path.endswith(AGE))
    return [f".git/lfs/objects/{oid[:2]}/{oid[2:4]}/{oid}" for oid in oids if oid]


def _first_matching(project: Project, paths: list[str], patterns: list[TimedPattern]) -> str | None:
    room = _MOST_SEARCHED
    for path in paths:
        if is_binary(next(project.disk.chunks(path), b"")):
            continue
        room -= project.disk.size(path) or 0
        if room < 0:
            return path
        text = (project.disk.read(path) or b"").decode(errors="replace")
        if any(pattern.is_in(text, path) for pattern in patterns):
            return path
    return None
