"""Whether one set's score can still be trusted, and every reason to doubt it."""

from collections.abc import Iterator, Mapping
from enum import IntEnum, auto
from typing import NamedTuple

from holdout_guard.cases.copies import CopyScanner
from holdout_guard.content.file_types import is_media
from holdout_guard.content.gaps import Gap, GapKind
from holdout_guard.core.tree import Entry
from holdout_guard.core.wording import listing, plural
from holdout_guard.record.disclosure import adopted_copies
from holdout_guard.standing.contamination import Contamination, contamination
from holdout_guard.standing.standing import Standing
from holdout_guard.vault.exposure import exposure_warnings


class Verdict(IntEnum):
    """How far a set can be trusted, from the worst to the best."""

    UNTRUSTED = auto()  # something on record has spent the set, or the record is broken
    FAILED = auto()  # the repository could not be read
    UNGUARDED = auto()  # nothing stops the set from being spent unseen
    DOUBTFUL = auto()  # something could not be seen, or deserves a look
    TRUSTED = auto()
    RETIRED = auto()

    def __str__(self) -> str:
        return self.name.lower()


class Concern(NamedTuple):
    verdict: Verdict
    text: str


def known_contamination(standing: Standing, at_hand: Mapping[str, Entry]) -> Contamination:
    """Searches the policy's files and those `at_hand`. For data that cannot be searched, the record is believed."""
    if code := standing.held_out.defined_in:
        return Contamination(gaps=tuple(Gap(path, GapKind.ABSENT, "no file holds the set") for path in code))
    found = contamination(standing.ledger, waived=True, others=at_hand)
    skipped = {*found.skipped, *_not_at_hand(standing, at_hand)}
    found = found._replace(skipped=tuple(sorted(skipped)))

    logged_cases, logged_files = _logged_contamination(standing)
    on_record = [*adopted_copies(standing.held_out), *logged_files]
    believed = _among_unsearched(on_record, found, standing)
    if not believed:
        return found
    return found._replace(cases=max(found.cases, logged_cases), files=tuple(sorted({*found.files, *believed})))


def _not_at_hand(standing: Standing, at_hand: Mapping[str, Entry]) -> list[str]:
    """Returns the other files that would have been searched."""
    reader = standing.ledger.reader
    scanner = CopyScanner(reader)
    others = (path for path in reader.tree.under("") if path not in at_hand)
    return [path for path in others if not is_media(path) and not scanner.is_exempt(path)]


def _logged_contamination(standing: Standing) -> tuple[int, list[str]]:
    """Returns how many cases the latest run with a result found in training data, and in which files."""
    latest = next((run.result for run in reversed(standing.runs) if run.result), None)
    logged = latest.fields.get("contamination") if latest else None
    if isinstance(logged, dict) and isinstance(logged.get("files"), list) and isinstance(logged.get("cases"), int):
        return logged["cases"], [str(path) for path in logged["files"]]
    return 0, []


def _among_unsearched(paths: list[str], found: Contamination, standing: Standing) -> list[str]:
    """Returns those of the paths that lie in a gap of the search."""
    if found.gaps and standing.ledger.reader.index.unread:
        return paths  # The set itself is elsewhere, so no file could be searched.
    places = tuple(f"{path.removesuffix('.dvc').rstrip('/')}/" for path in found.unsearched)
    return [path for path in paths if f"{path}/".startswith(places)]


def concerns(standing: Standing, found: Contamination) -> Iterator[Concern]:
    if standing.name == "unknown":
        yield Concern(Verdict.UNTRUSTED, "It was committed before its record began, and nobody has attested it.")
    elif standing.name != "independent":
        verdict = Verdict.RETIRED if standing.name == "retired" else Verdict.UNTRUSTED
        yield Concern(verdict, f"{standing.meaning.capitalize()}.")
    if found.files:
        share = plural(found.cases, "case") if found.cases else "cases"
        yield Concern(Verdict.UNTRUSTED, f"It shares {share} with {listing(list(found.files), 3)}.")
    if standing.held_out.defined_in:
        yield Concern(Verdict.DOUBTFUL, "No file holds it, so no copies of its cases were sought.")
    elif found.gaps:
        yield Concern(Verdict.DOUBTFUL, f"The search for copies could not read {listing(found.unsearched, 3)}.")
    if not all(call.seeded for call in standing.ledger.reader.defining_calls):
        yield Concern(Verdict.DOUBTFUL, "Its split has no seed, so each run holds out other rows.")
    if doubt := standing.count.doubt:
        yield Concern(Verdict.DOUBTFUL, f"Its renewal is in doubt: {doubt.fact}.")
    if standing.held_out.recipients:
        for warning in exposure_warnings(standing.ledger):
            yield Concern(Verdict.DOUBTFUL, f"It is encrypted, but {warning.fact}.")
