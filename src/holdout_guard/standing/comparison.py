"""`compare`: pairs the outcomes of two reads case by case."""

from typing import NamedTuple

from holdout_guard.core.errors import Refused
from holdout_guard.core.wording import plural
from holdout_guard.ledger import outcomes
from holdout_guard.ledger.sharing import share
from holdout_guard.record.runs import Run, changed_since
from holdout_guard.standing.paired import Paired
from holdout_guard.standing.standing import Standing


class Comparison(NamedTuple):
    a: Run
    b: Run
    paired: Paired
    warnings: list[str]


def compare(standing: Standing, one: str, other: str) -> Comparison:
    """Logs a note before anything is shown, since the counts tell something about the set."""
    ledger, a, b = standing.ledger, standing.find(one), standing.find(other)
    if a is b:
        raise Refused(f"both of these are the read {a.read.id}: give two different reads")
    first, second = _outcomes(standing, a), _outcomes(standing, b)
    changed = changed_since(standing.log, a.read, b.read)
    if "data" in changed:
        raise Refused("the data changed between these reads, so their cases cannot be paired")
    if isinstance(first, dict) and isinstance(second, dict):
        pairs = [(first[id], second[id]) for id in first.keys() & second.keys()]
    elif isinstance(first, list) and isinstance(second, list):
        pairs = list(zip(first, second, strict=True)) if len(first) == len(second) else []
    else:
        raise Refused("one read has its outcomes in case order and the other by id, so they cannot be paired")
    if not pairs:
        sizes = f"{len(first):,} and {len(second):,}"
        raise Refused(f"these reads are not of the same cases, so their {sizes} outcomes cannot be paired")
    warnings = []
    if left_out := len(first) + len(second) - 2 * len(pairs):
        warnings.append(f"left out {plural(left_out, 'case')} that only one of the reads has")
    if "unrecorded" in changed:
        warnings.append("the set was frozen again between these reads, with no record of whether its data changed")
    if len(metrics := {run.result.text("metric") for run in (a, b) if run.result} - {None}) > 1:
        warnings.append(f"the reads have different metrics: {' and '.join(sorted(map(str, metrics)))}")
    ledger.append(ledger.entry("note", reason="compare", compared=[a.read.id, b.read.id], n=len(pairs)))
    paired = Paired(len(pairs), pairs.count((1, 0)), pairs.count((0, 1)))
    return Comparison(a, b, paired, [f"Warning: {warning}" for warning in warnings] + share(ledger))


def _outcomes(standing: Standing, run: Run) -> list[int] | dict[str, int]:
    if run.noisy:
        raise Refused(f"the read {run.read.id} has no outcomes, since thresholdout keeps none")
    if (found := outcomes.kept(standing.ledger.repository, run.read.id or "")) is None:
        raise Refused(
            f"the read {run.read.id} has no outcomes in this clone\n"
            "  why: they are kept only where the read was made, and only if its result said how each case came out\n"
            '  fix: give `run` the harness\'s log with --result, or add "outcomes" to your result file'
        )
    return found
