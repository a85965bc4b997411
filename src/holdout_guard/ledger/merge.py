"""Joins two branches' versions of a log."""

from holdout_guard.check import changes
from holdout_guard.core.errors import UsageError
from holdout_guard.core.files import read_file, replace_file
from holdout_guard.git.repository import Repository
from holdout_guard.ledger.entries import with_lines, with_missing_lines
from holdout_guard.policy.load import LOG_NAME
from holdout_guard.record.log import conflict_line, is_conflict_marker, log_lines

_OURS, _THEIRS = 2, 3  # the stages of a conflict in the index


def _merged(repository: Repository, ours: bytes, theirs: bytes) -> bytes:
    """Joins two logs with the default branch's first, so that a later squash or fast-forward only appends to it."""
    if _merging_default_branch(repository):
        return with_missing_lines(theirs, log_lines(ours))
    return with_missing_lines(ours, log_lines(theirs))


def _merging_default_branch(repository: Repository) -> bool:
    tips = _default_branch_tips(repository)
    for commit in repository.merging():
        # Git still names a commit that it has merged while it puts back an autostash, whose lines must come last.
        if repository.is_ancestor(commit, "HEAD"):
            continue
        if any(repository.is_ancestor(commit, tip) for tip in tips):
            return True
    return False


def _default_branch_tips(repository: Repository) -> list[str]:
    """Returns the published tip of the default branch, and the local one unless it is checked out."""
    default, published = changes.trunk(repository)
    tips = [published]
    local = f"refs/heads/{default}"
    if default and repository.branch() != local:
        tips.append(repository.find(local))
    return [tip for tip in tips if tip]


def merge_driver(repository: Repository, our_file: str, their_file: str) -> None:
    """Merges the two temporary files that git hands over. Git takes the result from `our_file`."""
    ours, theirs = read_file(our_file), read_file(their_file)
    if ours is None or theirs is None:
        raise UsageError("`log merge BASE OURS THEIRS` is git's merge driver, and needs git's files")
    replace_file(our_file, _merged(repository, ours, theirs))


def resolve_conflicts(repository: Repository, logs: set[str]) -> list[str]:
    """Merges and stages each log that is in conflict, and returns their paths."""
    resolved = []
    for path, stages in repository.index.conflicts().items():
        if path in logs or path.endswith(LOG_NAME):
            ours, theirs = (_read_blob(repository, stages.get(stage)) for stage in (_OURS, _THEIRS))
            _write_merged(repository, path, _merged(repository, ours, theirs))
            resolved.append(path)
    for path in sorted(logs.difference(resolved)):
        if _remove_markers(repository, path):
            resolved.append(path)
    repository.index.stage(resolved)
    return resolved


def _read_blob(repository: Repository, blob: str | None) -> bytes:
    return repository.objects.read(blob) if blob else b""


def _write_merged(repository: Repository, path: str, merged: bytes) -> None:
    """Writes the merged log, and keeps whatever was typed into the file while it was in conflict."""
    known = set(log_lines(merged))
    on_disk = log_lines(repository.disk.read(path))
    typed = [line for line in on_disk if line not in known and not is_conflict_marker(line)]
    repository.disk.write(path, with_lines(merged, typed))


def _remove_markers(repository: Repository, path: str) -> bool:
    """Takes conflict markers out of the file, and says whether it had any.

    After `git add`, git takes the conflict for resolved, and only the file has both sides.
    """
    raw = repository.disk.read(path)
    committed = repository.head_tree.read(path) or b""
    if conflict_line(raw, [committed]) is None:
        return False
    lines = [line for line in log_lines(raw) if not is_conflict_marker(line)]
    repository.disk.write(path, with_missing_lines(committed, lines))
    return True
