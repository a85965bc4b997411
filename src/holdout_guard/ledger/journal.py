"""Gathers reads from the journal and from other branches, so that discarding a file or a branch refunds none."""

import os
from collections.abc import Iterator, Sequence
from hashlib import sha256

from holdout_guard.core.files import read_file, replace_file
from holdout_guard.core.policy import READS_BRANCH, HeldOutSet
from holdout_guard.core.tree import Entry
from holdout_guard.git.repository import Repository
from holdout_guard.policy.load import valid_policy
from holdout_guard.record.identity import SetIdentity
from holdout_guard.record.log import Log, LogEntry, log_lines, missing_from, union
from holdout_guard.record.runs import in_time_order


def counts_everywhere(entry: LogEntry) -> bool:
    """A freeze, a thaw or an attestation holds only where it is committed."""
    return entry.event in ("read", "result", "burn") or "compared" in entry.fields


def _file_name(log: str) -> str:
    return f"{sha256(log.encode('utf-8', 'replace')).hexdigest()[:16]}.log"


def keep(repository: Repository, held_out: HeldOutSet, log: Log) -> None:
    """Copy the log's entries to the journal, a folder of logs in the git directory.

    Typed lines are left out, since their author may still be correcting them.
    """
    lines = [entry.line for entry in log.entries if entry.id]
    path = repository.private_path("journal", _file_name(held_out.log))
    raw = read_file(path) or b""
    replace_file(path, union(raw, lines))


def elsewhere(repository: Repository, held_out: HeldOutSet, own: Log) -> list[LogEntry]:
    lines, ids = list(own.lines), {entry.key for entry in own.entries if entry.id}
    found = []
    for other in _other_logs(repository, held_out, own):
        new = missing_from(lines, other)
        lines += new
        for entry in filter(counts_everywhere, Log(new).entries):
            if entry.key not in ids:
                found.append(entry)
                ids.update([entry.key] if entry.id else [])
    return in_time_order(found)


def branch_logs(repository: Repository, held_out: HeldOutSet) -> Iterator[Sequence[str]]:
    """The log as each branch has it, other than the shared one."""
    refs = repository.refs("refs/heads/", "refs/remotes/")
    tips = {tip for ref, tip in refs.items() if not ref.endswith(f"/{READS_BRANCH}")}
    return _contents(repository, repository.objects.look_up([f"{tip}:{held_out.log}" for tip in tips]))


def _contents(repository: Repository, blobs: Sequence[str | None]) -> Iterator[Sequence[str]]:
    for _, chunks in repository.objects.stream(sorted(set(filter(None, blobs)))):
        yield log_lines(b"".join(chunks))


def _other_logs(repository: Repository, held_out: HeldOutSet, own: Log) -> Iterator[Sequence[str]]:
    identity = SetIdentity([held_out.name], held_out.log, lambda: own)
    journal = repository.private_path("journal")
    for name in sorted(os.listdir(journal)) if os.path.isdir(journal) else ():
        log = Log.parse(None if name.startswith(".") else read_file(os.path.join(journal, name)))
        if name == _file_name(held_out.log) or identity.is_same(SetIdentity.of_log(log)):
            yield log.lines

    refs = repository.refs("refs/heads/", "refs/remotes/")
    tips = sorted({*refs.values(), *filter(None, [repository.head])})
    blobs = repository.objects.look_up([f"{tip}:{held_out.log}" for tip in tips])
    yield from _contents(repository, blobs)

    shared = {tip for ref, tip in refs.items() if ref.endswith(f"/{READS_BRANCH}")}
    moved: dict[Entry, str] = {}
    for tip, blob in zip(tips, blobs, strict=True):
        tree = repository.tree(tip)
        if tip in shared:
            moved |= {entry: path for path, entry in tree.under("").items()}
        elif not blob and (policy := valid_policy(tree)):
            moved |= {entry: s.log for s in policy.sets.values() if (entry := tree.entry(s.log))}
    for other in repository.head_tree.blobs((path, entry) for entry, path in moved.items()):
        lines = log_lines(other.read())
        # An old branch does not know that its set has since been retired, but HEAD's version of that log does.
        as_known = Log(lines + log_lines(repository.head_tree.read(other.path)))
        if identity.is_same(SetIdentity.of_log(as_known, other.path)):
            yield lines
