"""Joins two branches' versions of a log."""

from holdout_guard.check import changes
from holdout_guard.core.errors import UsageError
from holdout_guard.core.files import read_file, replace_file
from holdout_guard.git.repository import Repository
from holdout_guard.ledger.entries import with_lines
from holdout_guard.policy.load import LOG_NAME
from holdout_guard.record.log import conflict_line, is_conflict_marker, log_lines, union


def _merged(repository: Repository, ours: bytes, theirs: bytes) -> bytes:
    """Puts the default branch's lines first, so that a later squash or fast-forward only appends to its log."""
    first, second = (theirs, ours) if _merging_default_branch(repository) else (ours, theirs)
    return union(first, log_lines(second))


def _merging_default_branch(repository: Repository) -> bool:
    default, published = changes.trunk(repository)
    local = f"refs/heads/{default}"
    tips = [published, repository.find(local) if default and repository.branch() != local else None]
    # Git still names a commit that it has merged while it puts back an autostash, whose lines must come last.
    pending = [commit for commit in repository.merging() if not repository.is_ancestor(commit, "HEAD")]
    return any(repository.is_ancestor(commit, tip) for commit in pending for tip in tips if tip)


def merge_driver(repository: Repository, ours: str, theirs: str) -> None:
    """Git hands over temporary files, and takes the result from `ours`."""
    sides = [read_file(path) for path in (ours, theirs)]
    if sides[0] is None or sides[1] is None:
        raise UsageError("`log merge BASE OURS THEIRS` is git's merge driver, and needs git's files")
    replace_file(ours, _merged(repository, sides[0], sides[1]))


def resolve_conflicts(repository: Repository, logs: set[str]) -> list[str]:
    """Merge and stage each log that is in conflict."""
    disk, conflicts = repository.disk, repository.index.conflicts()
    sides = {path: stages for path, stages in conflicts.items() if path in logs or path.endswith(LOG_NAME)}
    for path, stages in sides.items():
        ours, theirs = (repository.objects.read(stages[stage]) if stage in stages else b"" for stage in (2, 3))
        merged = _merged(repository, ours, theirs)
        known = set(log_lines(merged))
        typed = [x for x in log_lines(disk.read(path)) if x not in known and not is_conflict_marker(x)]
        disk.write(path, with_lines(merged, typed))
    marked = [path for path in sorted(logs - sides.keys()) if _remove_markers(repository, path)]
    repository.index.stage([*sides, *marked])
    return [*sides, *marked]


def _remove_markers(repository: Repository, path: str) -> bool:
    """After `git add`, git takes the conflict for resolved, and only the file has both sides."""
    raw, committed = repository.disk.read(path), repository.head_tree.read(path) or b""
    if conflict_line(raw, [committed]) is None:
        return False
    lines = [line for line in log_lines(raw) if not is_conflict_marker(line)]
    repository.disk.write(path, union(committed, lines))
    return True
