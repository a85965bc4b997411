"""Whether one set's score can still be trusted, and every reason to doubt it."""

from collections.abc import Iterator, Mapping
from enum import IntEnum, auto
from typing import NamedTuple

from holdout_guard.cases.copies import CopyScanner
from holdout_guard.content.file_types import is_media
from holdout_guard.core.tree import Entry
from holdout_guard.core.wording import listing, plural
from holdout_guard.record.disclosure import adopted_copies
from holdout_guard.standing.contamination import Contamination, contamination
from holdout_guard.standing.standing import Standing
from holdout_guard.vault.exposure import exposure_warnings


class Verdict(IntEnum):
    """The worst is first."""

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
    """The policy's files and those `at_hand` are searched. For data outside git, the latest run is believed."""
    found, reader = contamination(standing.ledger, waived=True, others=at_hand), standing.ledger.reader
    is_exempt = CopyScanner(reader).is_exempt
    large = (
        path for path in reader.tree.under("") if path not in at_hand and not is_media(path) and not is_exempt(path)
    )
    found = found._replace(skipped=tuple(sorted({*found.skipped, *large})))
    unseen = tuple(f"{gap.path.removesuffix('.dvc').rstrip('/')}/" for gap in found.gaps)
    cases, files = 0, adopted_copies(standing.held_out)
    latest = next((run.result for run in reversed(standing.runs) if run.result), None)
    logged = latest.fields.get("contamination") if latest else None
    if isinstance(logged, dict) and isinstance(logged.get("files"), list) and isinstance(logged.get("cases"), int):
        cases, files = logged["cases"], [*files, *map(str, logged["files"])]
    # If the set itself is elsewhere, no file could be searched.
    is_blind = bool(reader.index.unread) if found.gaps else False
    believed = [path for path in files if is_blind or f"{path}/".startswith(unseen)]
    if not believed:
        return found
    return found._replace(cases=max(found.cases, cases), files=tuple(sorted({*found.files, *believed})))


def concerns(standing: Standing, found: Contamination) -> Iterator[Concern]:
    if standing.name == "unknown":
        yield Concern(Verdict.UNTRUSTED, "It was committed before its record began, and nobody has attested it.")
    elif standing.name != "independent":
        verdict = Verdict.RETIRED if standing.name == "retired" else Verdict.UNTRUSTED
        yield Concern(verdict, f"{standing.meaning.capitalize()}.")
    if found.files:
        share = plural(found.cases, "case") if found.cases else "cases"
        yield Concern(Verdict.UNTRUSTED, f"It shares {share} with {listing(list(found.files), 3)}.")
    if found.gaps:
        paths = list(dict.fromkeys(gap.path for gap in found.gaps))
        yield Concern(Verdict.DOUBTFUL, f"The search for copies could not read {listing(paths, 3)}.")
    if doubt := standing.count.doubt:
        yield Concern(Verdict.DOUBTFUL, f"Its renewal is in doubt: {doubt.fact}.")
    for warning in exposure_warnings(standing.ledger) if standing.held_out.recipients else ():
        yield Concern(Verdict.DOUBTFUL, f"It is encrypted, but {warning}.")
