"""Gathers reads from the journal and from other branches, so that discarding a file or a branch refunds none."""

import os
from collections.abc import Iterator, Mapping, Sequence
from hashlib import sha256

from holdout_guard.core.files import read_file, replace_file
from holdout_guard.core.policy import READS_BRANCH, HeldOutSet
from holdout_guard.core.tree import Entry, Tree
from holdout_guard.git.repository import Repository
from holdout_guard.ledger.entries import with_missing_lines
from holdout_guard.policy.load import valid_policy
from holdout_guard.record.identity import SetIdentity
from holdout_guard.record.log import Log, LogEntry, log_lines, missing_from
from holdout_guard.record.runs import in_time_order


def counts_everywhere(entry: LogEntry) -> bool:
    """Says whether the entry counts on every branch. A freeze, a thaw or an attestation holds only where committed."""
    return entry.event in ("read", "result", "burn") or "compared" in entry.fields


def _file_name(log: str) -> str:
    return f"{sha256(log.encode('utf-8', 'replace')).hexdigest()[:16]}.log"


def keep(repository: Repository, held_out: HeldOutSet, log: Log) -> None:
    """Copies the log's entries to the journal, a folder of logs in the git directory.

    Typed lines are left out, since their author may still be correcting them.
    """
    lines = [entry.line for entry in log.entries if entry.id]
    path = repository.private_path("journal", _file_name(held_out.log))
    raw = read_file(path) or b""
    replace_file(path, with_missing_lines(raw, lines))


def elsewhere(repository: Repository, held_out: HeldOutSet, own: Log) -> list[LogEntry]:
    """Returns the entries that count everywhere, and that the journal or a branch has but `own` lacks."""
    known_lines = list(own.lines)
    known_keys = {entry.key for entry in own.entries if entry.id}
    found = []
    for lines in _other_logs(repository, held_out, own):
        new_lines = missing_from(known_lines, lines)
        known_lines += new_lines
        for entry in Log(new_lines).entries:
            if counts_everywhere(entry) and entry.key not in known_keys:
                found.append(entry)
                if entry.id:
                    known_keys.add(entry.key)
    return in_time_order(found)


def branch_logs(repository: Repository, held_out: HeldOutSet) -> Iterator[Sequence[str]]:
    """Yields the log's lines as each branch has them, other than the shared one."""
    tips = {tip for ref, tip in _branches(repository).items() if not _is_shared(ref)}
    return _lines_of_blobs(repository, repository.objects.look_up([f"{tip}:{held_out.log}" for tip in tips]))


def _branches(repository: Repository) -> Mapping[str, str]:
    return repository.refs("refs/heads/", "refs/remotes/")


def _is_shared(ref: str) -> bool:
    return ref.endswith(f"/{READS_BRANCH}")


def _lines_of_blobs(repository: Repository, blobs: Sequence[str | None]) -> Iterator[Sequence[str]]:
    for _, chunks in repository.objects.stream(sorted({blob for blob in blobs if blob})):
        yield log_lines(b"".join(chunks))


def _other_logs(repository: Repository, held_out: HeldOutSet, own: Log) -> Iterator[Sequence[str]]:
    """Yields the lines of every other copy of the set's log, under whatever path and name it has there."""
    identity = SetIdentity([held_out.name], held_out.log, lambda: own)
    yield from _journal_logs(repository, held_out, identity)

    branches = _branches(repository)
    tips = set(branches.values())
    if repository.head:
        tips.add(repository.head)
    blobs = repository.objects.look_up([f"{tip}:{held_out.log}" for tip in sorted(tips)])
    yield from _lines_of_blobs(repository, blobs)

    shared_tips = {tip for ref, tip in branches.items() if _is_shared(ref)}
    candidates: dict[Entry, str] = {}
    for tip, blob in zip(sorted(tips), blobs, strict=True):
        if tip in shared_tips:
            candidates |= {entry: path for path, entry in repository.tree(tip).under("").items()}
        elif not blob:
            candidates |= _logs_of_policy(repository.tree(tip))
    yield from _moved_logs(repository, candidates, identity)


def _journal_logs(repository: Repository, held_out: HeldOutSet, identity: SetIdentity) -> Iterator[Sequence[str]]:
    folder = repository.private_path("journal")
    if not os.path.isdir(folder):
        return
    for name in sorted(os.listdir(folder)):
        if name.startswith("."):
            continue
        log = Log.parse(read_file(os.path.join(folder, name)))
        if name == _file_name(held_out.log) or identity.is_same(SetIdentity.of_log(log)):
            yield log.lines


def _logs_of_policy(tree: Tree) -> dict[Entry, str]:
    policy = valid_policy(tree)
    if policy is None:
        return {}
    return {entry: held_out.log for held_out in policy.sets.values() if (entry := tree.entry(held_out.log))}


def _moved_logs(repository: Repository, candidates: dict[Entry, str], identity: SetIdentity) -> Iterator[Sequence[str]]:
    """Yields the lines of those candidates that are this set's log."""
    head = repository.head_tree
    for blob in head.blobs((path, entry) for entry, path in candidates.items()):
        lines = log_lines(blob.read())
        # An old branch does not know that its set has since been retired, but HEAD's version of that log does.
        as_known = Log(lines + log_lines(head.read(blob.path)))
        if identity.is_same(SetIdentity.of_log(as_known, blob.path)):
            yield lines
