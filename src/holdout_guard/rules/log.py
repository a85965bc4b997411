"""A set's log is append-only: no line is lost, changed, moved or inserted before the end.

Each look at a held-out set leaks a little of it into your choices, so the number of looks is part of
every score. The log is that number's evidence, and is worth something only if nobody can tidy it.

An ordinary commit keeps its parent's log as a prefix. A merge, a squash or a force-push may change the
order but may lose no line. Line ends, trailing blanks and blank lines are not compared.

  a line is wrong     append a correction; the wrong line stays
  lines were lost     holdout-guard log repair --reason "..."
  a merge conflict    holdout-guard log merge
"""

from collections.abc import Iterator

from holdout_guard.core.finding import Finding, FindingKind, Outcome, Unchecked
from holdout_guard.core.policy import HeldOutSet
from holdout_guard.core.wording import plural
from holdout_guard.policy.load import LOG_NAME
from holdout_guard.record.log import Log, conflict_line, missing_from
from holdout_guard.record.log_breaks import Break, LogHistory, Track, still_lost
from holdout_guard.rules.context import Context


def check(context: Context) -> Iterator[Outcome]:
    change, whole = context.change, context.mode.checks_everything
    tracks = {} if whole else LogHistory(context.tree).tracks(context.timeline(past=False))
    # Older history is read if a break may only undo an earlier one, or if a log may belong to a removed set.
    past = whole or any(track.breaks for track in tracks.values()) or _touches_stray_log(context, tracks)
    if past:
        tracks = LogHistory(context.tree).tracks(context.timeline(past=True))
    if gap := change.history.gap(past=whole):
        yield Unchecked("log", f"the log's history could not be checked: {gap}")
    for path, track in tracks.items():
        yield from (finding for finding in _judge(context, path, track) if whole or not finding.inherited)
    for held_out in context.policy.sets.values():
        yield from _overspending(context, held_out)


def _overspending(context: Context, held_out: HeldOutSet) -> Iterator[Finding]:
    """These are warnings, since no line can be taken out of the log again."""
    count, budget = context.count(held_out), held_out.budget
    warning = Finding("log", "", "", "warning", held_out.name, held_out.log)
    if count.doubt:
        yield warning._replace(message=count.doubt.fact, fix=count.doubt.fix)
    if not count.ended and (used := count.used(budget)) > budget.reads:
        message = f"{plural(used, 'read')} {budget.current_period}, with a budget of {budget.reads}"
        burn = context.policy.command("log burn", held_out)
        fix = f'state the number of reads beside any score; if they steered your choices, {burn} --reason "..."'
        yield warning._replace(message=message, fix=fix)


def _touches_stray_log(context: Context, tracks: dict[str, Track]) -> bool:
    strays = (path for path in context.change.touched if path.endswith(LOG_NAME) and path not in tracks)
    return any(parent.entry(path) for path in strays for parent in context.change.parents)


def _judge(context: Context, path: str, track: Track) -> Iterator[Finding]:
    raw = context.tree.read(path)
    log = Log.parse(raw)
    repair = f'{context.policy.command("log repair", track.held_out)} --reason "..."'
    base = Finding("log", "", "", set=track.held_out.name, path=path)
    committed = (parent.read(path) for parent in context.change.parents)
    if not context.mode.is_committed and (line := conflict_line(raw, committed)):
        fix = "keep the lines of both sides: holdout-guard log merge"
        yield base._replace(message="the log holds the markers of a merge conflict", fix=fix, line=line)
        return
    if raw is None and track.existed and not track.breaks:
        had = any(parent.entry(path) for parent in context.change.parents)
        yield base._replace(message="the log is deleted", fix=f"bring it back: {repair}", inherited=not had)
    for broken, missing in still_lost(track, log.lines):
        commit = broken.step.commit
        finding = base._replace(commit=commit, line=broken.line if raw else None, inherited=not broken.step.inside)
        who = f"commit {commit[:10]}" if commit else "this change"
        if missing:
            replaces = broken.step.merges and broken.step.parents[0].commit == commit
            source = f" --from {broken.source.commit}" if replaces else ""
            who = "the force-push" if replaces else who
            what = "deletes the log, with" if raw is None else "removes or changes"
            message = f"{who} {what} {plural(len(missing), 'line')}; the log may only grow"
            yield finding._replace(message=message, fix=f"append what was lost, and say why: {repair}{source}")
        elif broken.lost:
            if broken in track.undone or not missing_from(log.lines, broken.lost):
                message = f"{who} removed or changed {plural(len(broken.lost), 'line')}, now back in the log"
                yield finding._replace(severity="warning", message=message, fix="nothing: this stays on record")
        elif broken.step.inside and broken not in track.undone and not _owned_up(broken, log):
            message = f"{who} inserts or moves lines before the end of the log; the log may only grow"
            fix = f"new lines go last. To put this right: {repair}"
            yield finding._replace(message=message, fix=fix, kind=FindingKind.LOG_REORDERED)
        else:
            message = f"{who} inserted or moved lines before the end of the log; none was lost"
            yield finding._replace(severity="warning", message=message, fix="nothing: this stays on record")


def _owned_up(broken: Break, log: Log) -> bool:
    return any(repair.line not in broken.after for repair in log.events("repair"))
