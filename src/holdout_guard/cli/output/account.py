"""A set's record told in order, for `log`, `report` and the HTML page."""

from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from holdout_guard.cli.output.status import facts
from holdout_guard.cli.output.terminal import table
from holdout_guard.content.formats import markdown
from holdout_guard.core.wording import listing
from holdout_guard.record import disclosure
from holdout_guard.record.log import LogEntry
from holdout_guard.record.runs import Run, change_words, in_time_order, runs, what_changed
from holdout_guard.standing.contamination import contamination
from holdout_guard.standing.standing import Standing

COLUMNS = ["When", "Event", "Read", "By", "Subject", "Reason", "Outcome"]


class Event(NamedTuple):
    at: datetime | None
    kind: str
    run: Run | None
    changed: frozenset[str] | None  # of a freeze that is not the first
    cells: list[str]  # plain text, under COLUMNS
    renews: bool


class Account:
    def __init__(self, standing: Standing) -> None:
        self.standing, self.name = standing, standing.held_out.name

    @cached_property
    def events(self) -> list[Event]:
        log = self.standing.log
        reads = {id(run.read): run for run in (*runs(log, log.entries), *self.standing.runs)}
        first_freeze = next(iter(log.events("freeze")), None)
        renewal, current = self.standing.count.renewal, {entry.line for entry in self.standing.count.entries}
        events = []
        for entry in in_time_order([entry for entry in log.entries if entry.event != "result"]):
            run = reads.get(id(entry))
            changed = what_changed(entry) if entry.event == "freeze" and entry is not first_freeze else None
            when = " or ".join(f"{time:%Y-%m-%d %H:%M}".removesuffix(" 00:00") for time in entry.times)
            reason = "; run again because: ".join(filter(None, map(entry.text, ("reason", "rerun_reason"))))
            said = [
                self.standing.ledger.masked(text or "") for text in (entry.text("by"), entry.text("subject"), reason)
            ]
            kind = f"{entry.event} (release)" if entry.flag("release") else entry.event
            renews = entry is renewal or (entry.flag("renew") and entry.line not in current)
            outcome = _run_words(run) if run else _freeze_words(entry, changed, renews) if changed is not None else ""
            if isinstance(compared := entry.fields.get("compared"), list):
                outcome = " with ".join(map(str, compared[:2]))
            cells = [when or "undated", kind, (run and entry.id) or "", *said, outcome]
            events.append(Event(entry.at, entry.event, run, changed, cells, renews))
        return events

    @cached_property
    def summary(self) -> list[tuple[str, str]]:
        standing = self.standing
        rows = [("standing", f"{standing.name}: {standing.meaning}"), ("budget", standing.reads_left), *facts(standing)]
        found = contamination(standing.ledger, waived=True).publishable(standing.ledger)
        adopted = [path for path in disclosure.adopted_copies(standing.held_out) if path not in found.files]
        parts = [str(found)] * bool(found.files) + [
            f"copies of its cases were adopted in {listing(adopted, 20)}"
        ] * bool(adopted)
        rows += [("contamination", "; ".join(parts))] * bool(parts)
        rows += [("not searched for copies", listing(list(map(str, found.gaps)), 5))] * bool(found.gaps)
        return rows

    def markdown(self) -> str:
        standing = self.standing
        lines = [f"## {markdown.escaped(self.name)}", ""]
        lines += map(standing.ledger.masked, standing.disclosure.statements())
        lines += ["", *(f"- **{label.capitalize()}:** {markdown.escaped(text)}" for label, text in self.summary), ""]
        return "\n".join(lines + markdown.table(COLUMNS, ([*map(markdown.escaped, e.cells)] for e in self.events)))


def _run_words(run: Run) -> str:
    marks = [*run.caveats, *["not merged"] * (not run.merged)]
    return run.outcome + f" [{', '.join(marks)}]" * bool(marks)


def _freeze_words(entry: LogEntry, changed: frozenset[str], renews: bool) -> str:
    lists = changes.values() if isinstance(changes := entry.fields.get("changed"), dict) else ()
    paths = [str(path) for part in lists if isinstance(part, list) for path in part]
    words = "all-new cases" if renews else change_words(changed)
    return f"{words}: {listing(paths, 3)}" if paths else words


def log_lines(standing: Standing) -> list[str]:
    rows = [event.cells for event in Account(standing).events]
    filled = [column for column in range(len(COLUMNS)) if any(row[column] for row in rows)]
    lines = table([[row[column] for column in filled] for row in (COLUMNS, *rows)]) if rows else ["No entries."]
    unsynced = len(standing.log.lines) - len(standing.ledger.log().lines)
    closing = [f"{unsynced} of these entries are only in the journal or on another branch: holdout-guard log sync"]
    return [f"{standing.held_out.name}: {standing.held_out.log} (times in UTC)", *lines, *closing * bool(unsynced)]
