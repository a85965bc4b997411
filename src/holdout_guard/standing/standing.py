"""Where a set stands: its budget, its independence, and who can read it without a trace."""

import math
from datetime import UTC, datetime
from functools import cached_property, partial

from holdout_guard.content.dates import period_end
from holdout_guard.core.errors import UsageError
from holdout_guard.core.policy import Budget, HeldOutSet
from holdout_guard.core.tree import Tree
from holdout_guard.core.wording import listing, plural
from holdout_guard.ledger.ledger import Ledger
from holdout_guard.record.count import count
from holdout_guard.record.disclosure import Disclosure
from holdout_guard.record.runs import Z95, Run, figure, number
from holdout_guard.record.verify import system_differs
from holdout_guard.references.metering import unmetered_runners


class Standing:
    def __init__(self, ledger: Ledger) -> None:
        self.ledger, self.held_out, self.log = ledger, ledger.held_out, ledger.known()
        self.count = count(self.log, ledger.evidence)
        self.runs = self.count.runs
        # The budget that leaves the fewest reads is the one that binds.
        self.terms = min(
            ledger.terms, key=lambda terms: terms.held_out.budget.reads - self.count.used(terms.held_out.budget)
        )
        self.budget = self.terms.held_out.budget._replace(shared=ledger.strictest.budget.shared)
        self.used, self.remaining = self.count.used(self.budget), self.count.remaining(self.budget)

    @cached_property
    def name(self) -> str:
        inherited = not self.count.is_vouched_for and is_inherited(self.ledger)
        return self.count.standing(self.budget, inherited=inherited)

    @cached_property
    def disclosure(self) -> Disclosure:
        """Unlike the block, this counts the reads that are only known elsewhere, and sees uncommitted edits."""
        ledger = self.ledger
        differs = partial(system_differs, ledger.policy, self.held_out, ledger.repository.work_tree())
        return Disclosure(self.held_out, self.log, self.count, differs)

    def find(self, id: str) -> Run:
        """The read with this id, or the only one whose id starts so."""
        runs = [run for run in self.runs if id and (run.read.id or "").lower().startswith(id.lower())]
        runs = [run for run in runs if run.read.id == id] or runs
        if len(runs) == 1:
            return runs[0]
        if runs:
            raise UsageError(f"{id} could be any of these reads: {listing([run.read.id or '' for run in runs])}")
        renewed = " since it was renewed" * bool(self.count.renewal)
        raise UsageError(
            f'"{self.held_out.name}" has no read {id}{renewed}: `{self.ledger.command("log")}` lists their ids'
        )

    @property
    def meaning(self) -> str:
        attest = self.ledger.command("log attest")
        attested = [entry for entry in self.count.entries if entry.event == "attest"]
        is_disputed = any(entry.fields.get("audit_errors") for entry in attested[-1:])
        return {
            "independent": "it was attested, although `audit` found signs of earlier use"
            if is_disputed
            else "nothing in its record says otherwise",
            "unknown": "it was committed before its record began, so treat it as burned. "
            f'If no choice was made with its help, say so: {attest} --reason "..."',
            "spent": "it has been read more often than its budget allows",
            "burned": "it has steered choices, so it is a dev set now",
            "retired": "it is no longer in use",
        }[self.name]

    @property
    def reads_left(self) -> str:
        reserved = min(self.remaining, self.budget.reserve)
        kept = f", {reserved} of them kept for releases" if reserved else ""
        return f"{self.remaining} of {plural(self.budget.reads, 'read')} left {self.budget.current_period}{kept}"

    @cached_property
    def cases(self) -> int | None:
        reader = self.ledger.reader
        files = reader.encrypted.values()
        if not all(file.complete for file in files):
            return None
        return (sum(file.cases for file in files) if files else len(reader.index)) or None

    @property
    def bits(self) -> float:
        return self.count.bits(self.cases)

    @property
    def size(self) -> int | None:
        return next((run.n for run in reversed(self.runs) if run.n), None) or self.cases

    @property
    def resolution(self) -> float | None:
        """Two accuracies near one half that differ by less than this cannot be told apart, at 95%."""
        return min(1.0, _noise(0.5, self.size)) if self.size else None

    @property
    def start(self) -> tuple[bool | None, str] | None:
        """Whether dev and held-out began at the same score, before any tuning could set them apart."""
        first = self.runs[0] if self.runs else None
        dev = number(first.read.fields.get("dev_score")) if first else None
        if first is None or dev is None or first.score is None or not first.merged:
            return None
        scores = f"dev {figure(dev)}, held-out {figure(first.score)}"
        scale, n = 100 if max(dev, first.score) > 1 else 1, first.n or self.cases
        if first.noisy:
            same = first.free
        elif n and 0 <= min(dev, first.score) <= max(dev, first.score) <= scale:
            same = abs(dev - first.score) / scale <= _noise((dev + first.score) / 2 / scale, n)
        else:
            return None, f"the first read gave {scores}; the noise of such a score is not known"
        if same:
            return True, f"dev and held-out began at the same score, within noise ({scores})"
        return False, f"dev and held-out began apart ({scores}), so they were probably drawn differently"

    @cached_property
    def unmetered(self) -> list[str]:
        if self.held_out.recipients:
            return []  # With no run, there is no plaintext for them to open.
        held_out = self.held_out._replace(allow=tuple(self.ledger.waivers))
        return unmetered_readers(held_out, self.ledger.reader.tree)


def renewal_day(budget: Budget) -> str | None:
    end = period_end(datetime.now(UTC), budget.per)
    return end.date().isoformat() if end else None


def _noise(share: float, n: int) -> float:
    return Z95 * math.sqrt(2 * share * (1 - share) / n)


def unmetered_readers(held_out: HeldOutSet, tree: Tree) -> list[str]:
    """Runners that can be started with no trace, and every file that has a waiver for more than a warning."""
    waived = {path for waiver in held_out.allow if not waiver.is_for_warnings for path in tree.select(waiver.path)}
    return sorted({*unmetered_runners(held_out, tree), *waived})


def is_inherited(ledger: Ledger) -> bool:
    """Whether the data was committed before the log was. A first freeze records the answer."""
    first = next(iter(ledger.log().events("freeze")), None)
    if first and isinstance(recorded := first.fields.get("inherited"), bool):
        return recorded
    repository, held_out = ledger.repository, ledger.held_out
    if repository.head is None:
        return False
    added = repository.commits.first_to_touch(held_out.log, repository.head)
    if added in repository.shallow:
        return True  # A shallow clone cannot show what came before.
    before = repository.commits.parents(added) if added else [repository.head]
    return any(ledger.policy.data(held_out, repository.tree(commit)) for commit in before)
