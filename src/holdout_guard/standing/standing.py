"""Where a set stands: its budget, its independence, and who can read it without a trace."""

import math
from datetime import UTC, datetime
from functools import cached_property, partial
from typing import NamedTuple

from holdout_guard.content.dates import period_end
from holdout_guard.core.errors import UsageError
from holdout_guard.core.policy import Budget
from holdout_guard.core.wording import listing, plural
from holdout_guard.ledger.inheritance import is_inherited
from holdout_guard.ledger.ledger import Ledger
from holdout_guard.ledger.terms import Terms
from holdout_guard.record.count import count
from holdout_guard.record.disclosure import Disclosure
from holdout_guard.record.runs import Z95, Run, number
from holdout_guard.record.verify import system_differs
from holdout_guard.references.metering import is_unmetered, unmetered_runners

_MEANINGS = {
    "independent": "nothing in its record says otherwise",
    "spent": "it has been read more often than its budget allows",
    "burned": "it has steered choices, so it is a dev set now",
    "retired": "it is no longer in use",
}


class Start(NamedTuple):
    """The dev score and the held-out score of the first read, before any tuning could set them apart."""

    dev: float
    held_out: float
    is_same: bool | None  # within noise; None if the noise of such a score is not known


class Standing:
    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger
        self.held_out = ledger.held_out
        self.log = ledger.known()
        self.count = count(self.log, ledger.evidence)
        self.runs = self.count.runs
        self.terms = min(ledger.terms, key=self._reads_to_spare)  # The budget that leaves the fewest reads binds.
        self.budget = self.terms.held_out.budget._replace(shared=ledger.strictest.budget.shared)
        self.used = self.count.used(self.budget)
        self.remaining = self.count.remaining(self.budget)

    def _reads_to_spare(self, terms: Terms) -> int:
        """Returns the reads that these terms leave, which is negative if they have been exceeded."""
        budget = terms.held_out.budget
        return budget.reads - self.count.used(budget)

    @cached_property
    def name(self) -> str:
        inherited = not self.count.is_vouched_for and is_inherited(self.ledger)
        return self.count.standing(self.budget, inherited=inherited)

    @cached_property
    def disclosure(self) -> Disclosure:
        """The disclosure as it stands: unlike the block, it has the reads known elsewhere, and uncommitted edits."""
        ledger = self.ledger
        differs = partial(system_differs, ledger.policy, self.held_out, ledger.repository.work_tree())
        return Disclosure(self.held_out, self.log, self.count, differs)

    def find(self, id: str) -> Run:
        """Returns the read with this id, or the only one whose id starts so."""
        runs = [run for run in self.runs if run.read.id == id]
        if id and not runs:
            runs = [run for run in self.runs if (run.read.id or "").lower().startswith(id.lower())]
        if len(runs) == 1:
            return runs[0]
        if runs:
            raise UsageError(f"{id} could be any of these reads: {listing([run.read.id or '' for run in runs])}")
        renewed = " since it was renewed" if self.count.renewal else ""
        raise UsageError(
            f'"{self.held_out.name}" has no read {id}{renewed}: `{self.ledger.command("log")}` lists their ids'
        )

    @property
    def meaning(self) -> str:
        """What the standing's name means for this set, as a clause."""
        if self.name == "unknown":
            return (
                "it was committed before its record began, so treat it as burned. "
                f'If no choice was made with its help, say so: {self.ledger.command("log attest")} --reason "..."'
            )
        if self.name == "independent" and self._is_attestation_disputed():
            return "it was attested, although `audit` found signs of earlier use"
        return _MEANINGS[self.name]

    def _is_attestation_disputed(self) -> bool:
        attestations = [entry for entry in self.count.entries if entry.event == "attest"]
        return bool(attestations and attestations[-1].fields.get("audit_errors"))

    @property
    def reads_left(self) -> str:
        reserved = min(self.remaining, self.budget.reserve)
        kept = f", {reserved} of them kept for releases" if reserved else ""
        return f"{self.remaining} of {plural(self.budget.reads, 'read')} left {self.budget.current_period}{kept}"

    @cached_property
    def cases(self) -> int | None:
        """How many cases the set has, if that can be told here."""
        return self.ledger.reader.count

    @property
    def bits(self) -> float:
        return self.count.bits(self.cases)

    @property
    def size(self) -> int | None:
        """The n of the latest read that has one, or else the number of cases."""
        return next((run.n for run in reversed(self.runs) if run.n), None) or self.cases

    @property
    def resolution(self) -> float | None:
        """The least difference between two accuracies near one half that can be told from chance, at 95%."""
        return min(1.0, _noise(0.5, self.size)) if self.size else None

    @property
    def start(self) -> Start | None:
        if not self.runs:
            return None
        first = self.runs[0]
        dev = number(first.read.fields.get("dev_score"))
        if dev is None or first.score is None or not first.merged:
            return None
        is_same = first.free if first.noisy else _is_within_noise(dev, first.score, first.n or self.cases)
        return Start(dev, first.score, is_same)

    @cached_property
    def unmetered(self) -> list[str]:
        """The programs that score the set with no trace, and every file that is waived for a reference or a copy."""
        if self.held_out.recipients:
            return []  # With no run, there is no plaintext for them to open.
        held_out = self.held_out._replace(allow=tuple(self.ledger.waivers))
        tree = self.ledger.reader.tree
        paths = set(unmetered_runners(held_out, tree))
        for waiver in held_out.allow:
            if waiver.covers_references or waiver.covers_copies:
                paths.update(tree.select(waiver.path))
        return sorted(paths.union(self._unmetered_definers()))

    def _unmetered_definers(self) -> list[str]:
        """Returns the `defined_in` programs that score the set, as a runner does, and leave no trace."""
        held_out, tree = self.held_out, self.ledger.reader.tree
        others = [path for path in tree.select(held_out.defined_in) if path not in held_out.runners]
        unguarded = [path for path in others if is_unmetered(path, tree.read(path) or b"")]
        if not unguarded:
            return []
        from holdout_guard.flow.project import Project

        return [facts.path for facts in Project(tree).facts(unguarded) if facts.scores_held_out]


def renewal_day(budget: Budget) -> str | None:
    """Returns the day on which the budget's period ends, if it ever does."""
    end = period_end(datetime.now(UTC), budget.per)
    return end.date().isoformat() if end else None


def _is_within_noise(one: float, other: float, n: int | None) -> bool | None:
    """Compares two accuracies, given as shares or as percentages. Returns None for scores of any other kind."""
    low, high = sorted((one, other))
    scale = 100 if high > 1 else 1
    if not n or low < 0 or high > scale:
        return None
    return (high - low) / scale <= _noise((low + high) / 2 / scale, n)


def _noise(share: float, n: int) -> float:
    """Returns how far apart two accuracies near this share, each on n cases, may lie by chance, at 95%."""
    return Z95 * math.sqrt(2 * share * (1 - share) / n)
