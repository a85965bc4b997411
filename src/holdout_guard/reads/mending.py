"""Puts logs together again: after a break, and in a merge."""

import re

from holdout_guard import changes
from holdout_guard.errors import UsageError
from holdout_guard.formats.log import entry_line, log_lines, missing_from
from holdout_guard.formats.policy import LOG_NAME, valid_policy
from holdout_guard.formats.text import appended, rewritten
from holdout_guard.git.disk import WorkFolder, read_file, replace_file
from holdout_guard.git.repository import Repository
from holdout_guard.model import Tree, Unchecked
from holdout_guard.reads.ledger import Ledger
from holdout_guard.rules.context import Context
from holdout_guard.rules.log_breaks import Track, Walk, still_lost

_CONFLICT_MARKER = r"(?:<{7}|\|{7}|>{7})(?: .*)?|={7}"


def repair(ledger: Ledger, reason: str, sources: list[str]) -> tuple[int, Unchecked | None]:
    """Make the log a continuation of HEAD's that holds every lost line. Returns how many came back."""
    repository, held_out = ledger.repository, ledger.held_out
    commits = [*map(repository.resolve, sources), *filter(None, [repository.find("@{upstream}")])]
    with ledger.lock():
        context = Context(changes.worktree(repository), ledger.policy)
        track = Walk(context.tree).tracks(context.timeline(past=True)).get(held_out.log, Track(held_out))
        raw = ledger.disk.read(held_out.log) or context.tree.read(held_out.log) or b""
        found = log_lines(raw)
        if uncommitted := [broken for broken in track.breaks if broken.step.commit is None]:
            kept = [line for broken in uncommitted for line in broken.before]
            raw = rewritten(raw, "")
            for broken in uncommitted:
                raw = _union(raw, broken.before)
            raw = _union(raw, [line for line in found if line in kept or not re.fullmatch(_CONFLICT_MARKER, line)])
        for _, missing in still_lost(track, log_lines(raw)):
            raw = appended(raw, missing)
        for commit in commits:
            raw = _union(raw, lines_of_set(ledger, repository.tree(commit)))
        restored = len(missing_from(found, log_lines(raw)))
        ledger.replace(appended(raw, [entry_line(ledger.entry("repair", reason=reason, restored=restored))]))
        repository.stage([held_out.log])
    gap = context.change.history.gap(past=True)
    return restored, Unchecked("log", gap) if gap else None


def lines_of_set(ledger: Ledger, tree: Tree) -> list[str]:
    """The set's log in another tree, where it may lie elsewhere."""
    policy = None if tree.entry(ledger.held_out.log) else valid_policy(tree)
    held_out = (policy and policy.sets.get(ledger.held_out.name)) or ledger.held_out
    return log_lines(tree.read(held_out.log))


def _union(first: bytes, lines: list[str]) -> bytes:
    return appended(first, missing_from(log_lines(first), lines))


def _merged(repository: Repository, ours: bytes, theirs: bytes) -> bytes:
    """With the default branch's lines first, a later squash or fast-forward only appends to it."""
    first, second = (theirs, ours) if _merging_default_branch(repository) else (ours, theirs)
    return _union(first, log_lines(second))


def _merging_default_branch(repository: Repository) -> bool:
    default, published = changes.trunk(repository)
    local = f"refs/heads/{default}"
    tips = [published, repository.find(local) if default and repository.branch() != local else None]
    return any(repository.is_ancestor(commit, tip) for commit in repository.merging() for tip in tips if tip)


def merge_driver(repository: Repository, ours: str, theirs: str) -> None:
    """Git hands over temporary files, and takes the result from `ours`."""
    sides = [read_file(path) for path in (ours, theirs)]
    if sides[0] is None or sides[1] is None:
        raise UsageError("`log merge BASE OURS THEIRS` is git's merge driver, and needs git's files")
    replace_file(ours, _merged(repository, sides[0], sides[1]))


def resolve_conflicts(repository: Repository, logs: set[str]) -> list[str]:
    """Merge and stage each log that is in conflict."""
    sides: dict[str, dict[str, bytes]] = {}
    for record in repository.git.records("ls-files", "-z", "--unmerged"):
        facts, _, path = record.partition("\t")
        if path in logs or path.endswith(LOG_NAME):
            _, oid, stage = facts.split()
            sides.setdefault(path, {})[stage] = repository.objects.read(oid)
    disk = WorkFolder(repository)
    for path, stages in sides.items():
        merged = _merged(repository, stages.get("2", b""), stages.get("3", b""))
        known = set(log_lines(merged))
        typed = [x for x in log_lines(disk.read(path)) if x not in known and not re.fullmatch(_CONFLICT_MARKER, x)]
        disk.write(path, appended(merged, typed))
    repository.stage(sides)
    return list(sides)
