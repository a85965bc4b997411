"""A set's standing at a glance."""

from collections.abc import Iterator
from typing import Any

from holdout_guard.core.wording import listing, plural
from holdout_guard.ledger.standing import Standing
from holdout_guard.runner.hiding import Hiding

_BAR = 20


def status_data(standing: Standing) -> dict[str, Any]:
    return {
        "standing": standing.name,
        "reads": len(standing.log.reads),
        "used": standing.used,
        "remaining": standing.remaining,
        "bits": round(standing.bits, 3),
        "budget": standing.budget._asdict(),
        "cases": standing.cases,
        "resolution": standing.resolution and round(standing.resolution, 4),
        "same_start": standing.start and standing.start[0],
        "unmetered": standing.unmetered,
    }


def budget_bar(standing: Standing) -> str:
    """`#` is used, `.` is free and `r` is the reserve."""
    reads = max(1, standing.budget.reads)
    width = min(reads, _BAR)
    used = min(width, -(-standing.used * width // reads))
    reserve = min(width - used, -(-standing.budget.reserve * width // reads))
    return f"[{'#' * used}{'.' * (width - used - reserve)}{'r' * reserve}]"


def facts(standing: Standing) -> Iterator[tuple[str, str]]:
    """What `status` and the reports both say."""
    reads = len(standing.log.reads)
    known = not reads or standing.cases or all(run.n for run in standing.runs)
    leak = f"at most {standing.bits:.1f} bits have leaked" if known else "how much has leaked is not known"
    yield "reads", f"{reads} in all; {leak}" if reads else "none yet"
    if scored := [run for run in standing.runs if run.score is not None]:
        yield "latest", f"{scored[-1].outcome}, on {scored[-1].day}"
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
    renews = f"; renews on {standing.renews}" if standing.renews else ""
    used = f"{standing.used} of {budget.reads} used {budget.current_period}, {standing.remaining} left"
    rows = [("budget", f"{budget_bar(standing)} {used}{reserve}{renews}"), *facts(standing)]
    if standing.held_out.once:
        rows.append(("locked", "each read after the first needs --rerun-reason"))
    if standing.log.thawed:
        rows.append(("thawed", f"it cannot be read until: {ledger.command('freeze')}"))
    if standing.held_out.log in Hiding(ledger.repository).sets:
        rows.append(("hidden", "its data is in this work tree only during a read"))
    if elsewhere := len(standing.log.reads) - len(ledger.log().reads):
        rows.append(
            ("elsewhere", f"{plural(elsewhere, 'read')} counted here that this log lacks: holdout-guard log sync")
        )
    yield f"{standing.held_out.name}: {standing.name} ({standing.meaning})"
    yield from (f"  {label:<12}{text}" for label, text in rows)
