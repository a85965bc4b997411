"""The result files of every logged run are still somewhere under `results`.

If the second run may overwrite the first, only the better number survives. So `run` logs the hash of
each file that a run writes, and copies it aside before the next. A file may be renamed or moved within
`results`; it may not vanish without a word.

  it went by accident     restore it from git, under any name inside `results`
  it really should go     holdout-guard log note --drop FILE --reason "..."
"""

import shlex
from collections.abc import Iterator

from holdout_guard.content.hashes import digests, sha256, with_other_line_ends
from holdout_guard.core.change import Mode
from holdout_guard.core.finding import Finding, Outcome, Unchecked
from holdout_guard.core.policy import HeldOutSet
from holdout_guard.record.log import Log
from holdout_guard.record.runs import required_results
from holdout_guard.rules.context import Context


def check(context: Context) -> Iterator[Outcome]:
    for held_out in context.live_sets:
        if held_out.results and (context.concerns(held_out.results) or held_out.log in context.change.touched):
            yield from _check_set(context, held_out)


def _check_set(context: Context, held_out: HeldOutSet) -> Iterator[Outcome]:
    change, tree = context.change, context.tree
    missing = required_results(context.log(held_out))
    kept = tree.select(held_out.results) if missing else {}
    for sha in digests(tree, kept).values():
        missing.pop(sha, None)
    for blob in tree.blobs(kept.items()) if missing else ():  # git may have converted their line ends
        for sha in with_other_line_ends(blob.chunks):
            missing.pop(sha, None)
    if not missing:
        return
    committed = _ever_committed(context, {path for path, _ in missing.values()}, held_out)
    log = context.log(held_out)
    lists = (note.fields.get("synced") for note in log.events("note"))
    synced = {str(id) for ids in lists if isinstance(ids, list) for id in ids}
    foreign = {sha for entry in log.events("result") if entry.id in synced for sha in entry.hashes("files").values()}
    logged_before = foreign.union(
        *(required_results(Log.parse(parent.read(held_out.log))) for parent in change.parents)
    )
    for sha, (path, read) in missing.items():
        drop = f'{context.policy.command("log note", held_out)} --drop {shlex.quote(path)} --reason "..."'
        finding = Finding("results", "", "", set=held_out.name, path=path, evidence=(sha,))
        on_disk = change.disk and change.disk.size(path) is not None and sha256(change.disk.chunks(path)) == sha
        if sha in committed or (change.mode is Mode.WORK_TREE and sha not in logged_before and not on_disk):
            message = f"what read {read} wrote here is no longer anywhere under `results`"
            yield finding._replace(message=message, fix=f"restore it there under any name, or excuse it: {drop}")
        elif sha in foreign:
            continue  # `log sync` brought the entry from a branch or a machine that has the file
        elif gap := change.history.gap(past=True):
            yield Unchecked("results", f"{path} is missing, and may once have been committed: {gap}")
        else:  # This is a warning, so that the log entry can always be committed.
            message = f"what read {read} wrote here has not been committed"
            yield finding._replace(severity="warning", message=message, fix=f"`git add` it, or excuse it: {drop}")


def _ever_committed(context: Context, paths: set[str], held_out: HeldOutSet) -> set[str]:
    change = context.change
    versions = {(path, entry) for parent in change.parents for path, entry in parent.select(held_out.results).items()}
    folders = {root for root in held_out.results.roots if root in held_out.results}
    for step in change.history.steps(paths | folders, past=True):
        versions.update(step.files.items() if step.commit else ())
    hashes = set(digests(context.tree, {entry.oid: entry for _, entry in versions}).values())
    for blob in context.tree.blobs(versions):
        hashes |= with_other_line_ends(blob.chunks)
    return hashes
