"""Tells the lines that a change brings in from those that were there before, so that only new ones block it."""

from collections.abc import Callable, Iterable, Iterator

from holdout_guard.core.change import Change
from holdout_guard.core.finding import Finding, Outcome
from holdout_guard.core.tree import Entry, File

# What a scan says of one version of one file.
Scanned = tuple[Entry | None, Outcome]
Scan = Callable[[list[File]], Iterable[Scanned]]


def attribute(change: Change, found: Iterable[Scanned], scan: Scan) -> Iterator[Outcome]:
    """Mark what a parent already had as inherited, and leave it out unless the whole tree is being checked."""
    outcomes = [outcome for _, outcome in found]
    if not change.parents or change.mode.reports_old_lines:
        yield from outcomes
        return
    paths = {o.path for o in outcomes if isinstance(o, Finding) and o.path and o.path in change.touched}
    names = {change.former_name(path): path for path in sorted(paths)}
    before = [(path, entry) for path in names for parent in change.parents if (entry := parent.entry(path))]
    had = {(names[path or ""], one) for path, one in places_in(scan(list(dict.fromkeys(before))) if before else ())}
    for outcome in outcomes:
        if isinstance(outcome, Finding) and (outcome.path not in paths or had.issuperset(places(outcome))):
            if change.mode.checks_everything:
                yield outcome._replace(inherited=True)
        else:
            yield outcome


def places_in(found: Iterable[Scanned]) -> set[tuple[str | None, str]]:
    return {key for _, outcome in found if isinstance(outcome, Finding) for key in places(outcome)}


def places(finding: Finding) -> set[tuple[str | None, str]]:
    return {(finding.path, fingerprint) for fingerprint in finding.fingerprints}
