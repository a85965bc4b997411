"""Tells the lines that a change brings in from those that were there before, so that only new ones block it."""

from collections.abc import Callable, Collection, Iterable, Iterator

from holdout_guard.core.change import Change
from holdout_guard.core.finding import Finding, Outcome
from holdout_guard.core.tree import Entry, File

# What a scan says of one version of one file.
Scanned = tuple[Entry | None, Outcome]
Scan = Callable[[list[File]], Iterable[Scanned]]
Place = tuple[str | None, str]  # a path, and a fingerprint


def attribute(change: Change, found: Iterable[Scanned], scan: Scan) -> Iterator[Outcome]:
    """Marks what a parent already had as inherited, and leaves it out unless the whole tree is being checked."""
    outcomes = [outcome for _, outcome in found]
    if not change.parents or change.mode.reports_old_lines:
        yield from outcomes
        return
    paths = {outcome.path for outcome in outcomes if isinstance(outcome, Finding) and outcome.path}
    edited = {path for path in paths if path in change.touched}
    old_places = _places_in_parents(change, edited, scan)
    for outcome in outcomes:
        if not isinstance(outcome, Finding) or (outcome.path in edited and not places(outcome) <= old_places):
            yield outcome
        elif change.mode.checks_everything:
            yield outcome._replace(inherited=True)


def _places_in_parents(change: Change, paths: Collection[str], scan: Scan) -> set[Place]:
    """Scans the parents' versions of these files, and gives what it finds the paths that the files have today."""
    today = {change.former_name(path): path for path in sorted(paths)}
    versions = in_parents(change, today)
    if not versions:
        return set()
    return {(today[path or ""], fingerprint) for path, fingerprint in places_in(scan(versions))}


def in_parents(change: Change, paths: Iterable[str]) -> list[File]:
    """Returns each version that a parent has of these files."""
    versions = []
    for path in paths:
        versions += [(path, entry) for parent in change.parents if (entry := parent.entry(path))]
    return list(dict.fromkeys(versions))


def since_changed(finding: Finding, commit: str, fix: str) -> Finding:
    """Turns a finding in a version that came and went within the change into a warning."""
    message = f"in commit {commit[:10]}, since changed: {finding.message}"
    return finding._replace(severity="warning", commit=commit, message=message, fix=fix)


def places_in(found: Iterable[Scanned]) -> set[Place]:
    findings = (outcome for _, outcome in found if isinstance(outcome, Finding))
    return {place for finding in findings for place in places(finding)}


def places(finding: Finding) -> set[Place]:
    return {(finding.path, fingerprint) for fingerprint in finding.fingerprints}
