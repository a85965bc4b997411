"""What a log adds up to: the set's standing, its reads, its budget and its bits. Every command and rule asks here.

Anyone can type a line, so a line that would lower the count is believed only as far as the evidence bears it out.
"""

import math
from collections.abc import Collection, Sequence
from datetime import UTC, datetime
from enum import IntEnum, auto
from typing import NamedTuple, Protocol

from holdout_guard.content.dates import period_start
from holdout_guard.core.policy import Budget
from holdout_guard.record.log import Log, LogEntry, ending
from holdout_guard.record.runs import Run, number, runs


class Overlap(IntEnum):
    """What an earlier freeze has in common with today's cases."""

    NONE = auto()
    NO_FILE = auto()  # its cases cannot be read, and none of its files has a hash of today's
    SOME = auto()


class Freeze(NamedTuple):
    """One version of the set's freeze."""

    ids: tuple[str, ...]  # the hashes by which the log may name it
    follows: Collection[str] = ()  # the lines of the log that it was committed with


class Evidence(Protocol):
    """What history shows. It is asked only if the log claims a renewal or a free answer."""

    @property
    def freezes(self) -> Sequence[Freeze]: ...

    @property
    def gap(self) -> str | None:
        """Why some freezes may be missing."""

    def overlap(self, freeze: Freeze) -> Overlap: ...

    def had_thresholdout(self, reads: Sequence[LogEntry]) -> Collection[str]:
        """The lines of those reads whose committed policy had it."""


class Doubt(NamedTuple):
    """A renewal that does not count, or that counts on weak evidence."""

    fact: str
    fix: str
    needs_history: bool = False  # a whole clone might settle it


class Count(NamedTuple):
    entries: list[LogEntry]  # those about today's cases
    runs: list[Run]
    renewal: LogEntry | None
    doubt: Doubt | None

    @property
    def ended(self) -> str | None:
        return ending(self.entries)

    @property
    def is_vouched_for(self) -> bool:
        """Whether nothing from before the log can tell against the set."""
        return self.renewal is not None or any(entry.event == "attest" for entry in self.entries)

    @property
    def looks(self) -> int:
        """The reads that may have shown something, which is what `once` counts."""
        return sum(not run.found_no_data for run in self.runs)

    def used(self, budget: Budget, now: datetime | None = None) -> int:
        """Reads charged to this period. One with no readable date, or a date to come, is charged too."""
        start = period_start(now or datetime.now(UTC), budget.per)
        return sum(run.charged and (run.read.at or start) >= start for run in self.runs)

    def remaining(self, budget: Budget, now: datetime | None = None) -> int:
        return max(0, budget.reads - self.used(budget, now))

    def standing(self, budget: Budget, *, inherited: bool, now: datetime | None = None) -> str:
        """`inherited` says that the data was committed before the log was."""
        if self.ended:
            return self.ended
        if self.used(budget, now) > budget.reads:
            return "spent"
        return "unknown" if inherited and not self.is_vouched_for else "independent"

    def bits(self, cases: int | None) -> float:
        """A comparison shows two counts whose sum is at most n. Making it again shows nothing new."""
        sizes: dict[tuple[str, ...], float] = {}
        for entry in self.entries:
            if isinstance(pair := entry.fields.get("compared"), list):
                key = tuple(sorted(map(str, pair)))
                sizes[key] = max(sizes.get(key, 0), number(entry.fields.get("n")) or cases or 0)
        compared = sum(math.log2(n + 1) + math.log2(n + 2) - 1 for n in sizes.values())
        return sum(run.bits(cases) for run in self.runs) + compared


def count(log: Log, evidence: Evidence | None) -> Count:
    """With no evidence, every claim is believed."""
    renewal, doubt = _renewal(log, evidence)
    entries = log.since(renewal)
    found = runs(log, entries)
    claims = [run.read for run in found if _claims_to_be_free(run)]
    free = evidence.had_thresholdout(claims) if evidence and claims else {read.line for read in claims}
    return Count(entries, [run._replace(free=run.read.line in free) for run in found], renewal, doubt)


def _claims_to_be_free(run: Run) -> bool:
    """A free answer is the read's own dev score, and no result may say otherwise."""
    dev = number(run.read.fields.get("dev_score"))
    is_answer = dev is not None and run.score == dev and not run.read.flag("release")
    return is_answer and bool(run.results) and all(result.flag("free") for result in run.results)


def _renewal(log: Log, evidence: Evidence | None) -> tuple[LogEntry | None, Doubt | None]:
    """A renewal is true if no freeze before it held any of today's cases, since then no read before it saw them."""
    if evidence is None or not log.renewals:
        return log.claimed_renewal, None
    renewal, behind, overlap, latest = None, 0, Overlap.NONE, Overlap.NONE
    for start in (entry for entry in log.events("freeze") if any(entry is start for _, start in log.renewals)):
        earlier = _earlier(log, start, evidence.freezes)
        latest = max(map(evidence.overlap, earlier), default=Overlap.NONE)
        # With no freeze to be seen since the last renewal, nothing shows that the cases are newer than that one's.
        if len(earlier) > behind and latest is not Overlap.SOME:
            renewal, behind, overlap = start, len(earlier), latest
    claim = log.renewals[-1][0]
    named = f"the renewal of {claim.at:%Y-%m-%d}" if claim.at else "the latest renewal"
    forgiven = {entry.key for entry in log.since(renewal)} - {entry.key for entry in log.after(claim)}
    if any(entry.key in forgiven for entry in log.events("read", "burn", "retire")):
        if evidence.gap and latest is not Overlap.SOME:
            return renewal, Doubt(f"{named} does not count, since it cannot be checked", evidence.gap, True)
        cause = "the freezes do not show all-new cases"
        fix = "replace every case that was frozen before, and run `holdout-guard freeze --renew`"
        return renewal, Doubt(f"{named} does not count, since {cause}", fix)
    if renewal and (overlap is Overlap.NO_FILE or evidence.gap):
        fact = f"{named} rests on new file hashes alone, since not all the old or new cases can be read here"
        return renewal, Doubt(fact, evidence.gap or "to compare the cases themselves, check where the data is on disk")
    return renewal, None


def _earlier(log: Log, start: LogEntry, freezes: Sequence[Freeze]) -> list[Freeze]:
    """The log says which freezes came before an entry. For one that it does not name, history does."""
    logged = [entry.freeze_id for entry in log.events("freeze")]
    before = set(logged[: log.events("freeze").index(start)])
    return [
        freeze
        for freeze in freezes
        if before.intersection(freeze.ids) or not (set(freeze.ids).intersection(logged) or start.line in freeze.follows)
    ]
