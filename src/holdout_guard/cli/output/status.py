"""A set's standing at a glance."""

from collections.abc import Iterator
from typing import Any

from holdout_guard.content.dates import stamp
from holdout_guard.core.wording import listing, plural
from holdout_guard.git.repository import Repository
from holdout_guard.install.clone import hook_faults
from holdout_guard.ledger.ledger import Ledger
from holdout_guard.record.quotation import provenance
from holdout_guard.standing.standing import Standing, renewal_day
from holdout_guard.vault.exposure import exposure_warnings, in_history, readable_sources
from holdout_guard.vault.hiding import in_sight, should_be_hidden

_BAR = 20


def status_data(standing: Standing) -> dict[str, Any]:
    is_encrypted = bool(standing.held_out.recipients)
    return {
        "standing": standing.name,
        "reads": len(standing.runs),
        "used": standing.used,
        "remaining": standing.remaining,
        "bits": round(standing.bits, 3),
        "budget": standing.budget._asdict(),
        "cases": standing.cases,
        "resolution": standing.resolution and round(standing.resolution, 4),
        "same_start": standing.start and standing.start[0],
        "unmetered": standing.unmetered,
        "hidden": is_hidden(standing.ledger),
        "encrypted": is_encrypted,
        "in_history": in_history(standing.ledger) if is_encrypted else None,
        "readable_sources": readable_sources(standing.ledger),
        "score": _score_data(standing),
        "warnings": [standing.count.doubt.fact] if standing.count.doubt else [],
    }


def is_hidden(ledger: Ledger) -> bool:
    return should_be_hidden(ledger) and not in_sight(ledger)


def _score_data(standing: Standing) -> dict[str, Any] | None:
    if (quoted := standing.disclosure.quoted) is None:
        return None
    run, subject = quoted.run, quoted.run.read.text("subject")
    return {
        "value": run.score,
        "n": run.n,
        "interval": run.interval,
        "metric": run.result and run.result.text("metric"),
        "release": quoted.is_release,
        "read": run.read.id,
        "at": run.read.at and stamp(run.read.at),
        "subject": subject and standing.ledger.masked(subject),
        "commit": run.read.text("commit"),
        "system": quoted.system,
        "data_changed": quoted.data_changed,
        "caveats": run.caveats,
    }


def score_words(standing: Standing) -> list[str]:
    """The score that is quoted, and then each thing that must be said beside it."""
    if (quoted := standing.disclosure.quoted) is None:
        return []
    score = f"{quoted.run.outcome} {provenance(quoted.run, standing.ledger.masked)}"
    return [score + ", as a release" * quoted.is_release + ".", *quoted.notes]


def hooks_warning(repository: Repository) -> str | None:
    faults = hook_faults(repository)
    return f"this clone's hooks are off ({faults[0]}). Turn them on: holdout-guard install" if faults else None


def budget_bar(standing: Standing) -> str:
    """`#` is used, `.` is free and `r` is the reserve."""
    reads = max(1, standing.budget.reads)
    width = min(reads, _BAR)
    used = min(width, -(-standing.used * width // reads))
    reserve = min(width - used, -(-standing.budget.reserve * width // reads))
    return f"[{'#' * used}{'.' * (width - used - reserve)}{'r' * reserve}]"


def facts(standing: Standing) -> Iterator[tuple[str, str]]:
    """What `status` and the reports both say."""
    reads = len(standing.runs)
    known = not reads or standing.cases or all(run.n for run in standing.runs)
    leak = f"at most {standing.bits:.1f} bits have leaked" if known else "how much has leaked is not known"
    yield "reads", f"{reads} in all; {leak}" if reads else "none yet"
    if doubt := standing.count.doubt:
        yield "renewal", f"{doubt.fact}: {doubt.fix}"
    if unmerged := sum(not run.merged and run.score is not None for run in standing.runs):
        yield "not quoted", f"the score of {plural(unmerged, 'read')} that this branch does not contain"
    if standing.resolution:
        size = plural(standing.size or 0, "case")
        gap = f"{standing.resolution:.2f}"
        yield "resolution", f"on {size}, accuracies less than {gap} apart may differ by chance alone"
    if standing.start:
        yield "start", standing.start[1]
    if doubtful := sum(len(run.read.times) != 1 for run in standing.runs):
        unclear = plural(doubtful, "read")
        yield "dates", f"{unclear} with an unclear date, charged to the latest period possible; use YYYY-MM-DD"
    if uncounted := standing.log.uncounted:
        lines = plural(uncounted, "line")
        yield "uncounted", f"{lines} of the log with a date, but not at the start. If they are reads: `log add`"
    if standing.unmetered:
        yield "unmetered", f"{listing(standing.unmetered, 20)} can reach the set with no trace in the log"


def status_lines(standing: Standing) -> Iterator[str]:
    budget, ledger = standing.budget, standing.ledger
    reserve = f", of which {min(budget.reserve, standing.remaining)} in reserve" if budget.reserve else ""
    renews = f"; renews on {day}" if (day := renewal_day(budget)) else ""
    used = f"{standing.used} of {budget.reads} used {budget.current_period}, {standing.remaining} left"
    rows = [("" if place else "score", words) for place, words in enumerate(score_words(standing))]
    rows.append(("budget", f"{budget_bar(standing)} {used}{reserve}{renews}"))
    if standing.terms.source:
        rows.append(("", f"This is the budget of {standing.terms.source}, which is stricter than yours."))
    rows += facts(standing)
    if budget.shared:
        rows.append(("shared", "each read is first pushed to the remote; `git fetch` brings in your colleagues'"))
    if any(terms.held_out.once for terms in ledger.terms):
        rows.append(("locked", "each read after the first needs --rerun-reason"))
    if ledger.is_in_conflict():
        rows.append(("conflict", f"{standing.held_out.log} holds a merge conflict: holdout-guard log merge"))
    if standing.log.thawed:
        rows.append(("thawed", f"it cannot be read until: {ledger.command('freeze')}"))
    if is_hidden(ledger):
        rows.append(("hidden", "its data is in this work tree only during a read"))
    elif should_be_hidden(ledger):
        rows.append(("not hidden", f"this is on disk now: {listing(in_sight(ledger))}"))
    elif standing.held_out.hidden:
        rows.append(("not hidden", f"until the next: {ledger.command('hide')}"))
    if recipients := standing.held_out.recipients:
        rows.append(("encrypted", f"to {plural(len(recipients), 'recipient')}; a read needs one of their keys"))
        rows += [("exposed", warning) for warning in exposure_warnings(ledger)]
    if elsewhere := len(standing.log.events("read")) - len(ledger.log().events("read")):
        rows.append(
            ("elsewhere", f"{plural(elsewhere, 'read')} counted here that this log lacks: holdout-guard log sync")
        )
    yield f"{standing.held_out.name}: {standing.name} ({standing.meaning})"
    yield from (f"  {label:<12}{text}" for label, text in rows)
