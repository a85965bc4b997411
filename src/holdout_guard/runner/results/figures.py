"""Turns a result into the figures that are logged, and picks the score among them. It never guesses."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import islice
from typing import Any, NamedTuple

from holdout_guard.core.errors import FormatError
from holdout_guard.core.policy import POLICY_FILE
from holdout_guard.core.wording import listing
from holdout_guard.ledger.ledger import Ledger
from holdout_guard.record.runs import number
from holdout_guard.runner.harnesses.result import PASS_RATE, Metric, Outcomes, Result
from holdout_guard.runner.harnesses.source import explained

_SPREAD = r"(?i)(^|[\W_])(std_?err(or)?|std(_?dev)?|stdev|sem?|var(iance)?|ci\d*)($|[\W_])"  # never the score
_LONGEST_NAME = 100
_MOST_LOGGED = 500


class Figures(NamedTuple):
    values: dict[str, Any]  # numbers and booleans
    metric: str | None = None  # the name that the result has for the score
    outcomes: Outcomes | None = None  # each true or false
    warnings: Sequence[str] = ()
    problem: str | None = None  # why there is no score

    @property
    def score(self) -> float | None:
        return number(self.values.get("score"))


def figures_of(result: Result, ledger: Ledger) -> Figures:
    labelled = {label: metric for label, metric in _labelled(result.metrics).items() if _is_name(label, ledger)}
    usable = ((label, m.value) for label, m in labelled.items() if type(m.value) is bool or number(m.value) is not None)
    values = dict(islice(usable, _MOST_LOGGED))
    if result.problem or not labelled:
        return Figures({}, problem=result.problem or ("the result has no figures" if result.is_from_harness else None))
    candidates = {
        label: metric
        for label, metric in labelled.items()
        if metric.may_be_score and not isinstance(metric.value, bool) and not re.search(_SPREAD, metric.name)
    }
    wanted = ledger.strictest.metric
    chosen = _named(wanted, candidates) if wanted else []
    if not chosen and "score" in candidates:
        chosen = ["score"]
    elif not chosen and not result.needs_metric and (not wanted or list(candidates) == [PASS_RATE]):
        chosen = list(candidates)
    if len(chosen) != 1:
        sizes = {metric.n for metric in candidates.values() if number(metric.n)}
        values |= {"n": sizes.pop()} if len(sizes) == 1 else {}
        return Figures(values, problem=_undecided(wanted, chosen or list(candidates), is_ambiguous=bool(chosen)))
    if number(candidates[chosen[0]].value) is None:  # It stays a candidate, so that no other takes its place.
        return Figures(values, problem=f"the result's {chosen[0]} is not a finite number")
    figures = _with_score(values, chosen[0], candidates[chosen[0]])
    if wanted and not _named(wanted, candidates):
        note = f"the policy's metric is {wanted}, which the result lacks, so its own {chosen[0]} is the score"
        return figures._replace(warnings=[note, *figures.warnings])
    return figures


def _labelled(metrics: Sequence[Metric]) -> dict[str, Metric]:
    """A metric goes by its name, with as much of its task, scorer or filter in front as tells it from the others."""
    namesakes = defaultdict(list)
    for metric in metrics:
        namesakes[metric.name].append(set(metric.scopes))
    shared = {name: set.intersection(*scopes) for name, scopes in namesakes.items()}
    return {"/".join([*(scope for scope in m.scopes if scope not in shared[m.name]), m.name]): m for m in metrics}


def _is_name(label: str, ledger: Ledger) -> bool:
    """A name that could be a case's text is never logged."""
    return len(label) <= _LONGEST_NAME and (len(re.findall(r"[^\W_]+", label)) < 2 or ledger.masked(label) == label)


def _named(wanted: str, candidates: dict[str, Metric]) -> list[str]:
    """`acc`, `TASK/acc` and lm-eval's `acc,none` may all mean one metric."""
    if wanted in candidates:
        return [wanted]

    def words(*texts: str) -> set[str]:
        return {word.strip() for text in texts for word in re.split("[/,]", text.casefold())}

    asked = words(wanted)
    return [label for label, m in candidates.items() if words(m.name) <= asked <= words(m.name, *m.scopes)]


def _undecided(wanted: str | None, names: list[str], *, is_ambiguous: bool) -> str:
    if not names:
        return "none of the result's figures can be a score"
    if wanted:
        fact = f"the policy's metric {wanted} could be any of" if is_ambiguous else f"the result has no {wanted}, only"
        return f"{fact} {listing(names, 12)}. Correct `metric` in {POLICY_FILE}"
    return f"the result has {listing(names, 12)}. Say which is the score with `metric` in {POLICY_FILE}"


def _with_score(values: dict[str, Any], label: str, metric: Metric) -> Figures:
    values = values | {"score": metric.value} | ({"n": metric.n} if number(metric.n) else {})
    name = None if label == "score" else label
    if name and "correct" in values and abs(values["correct"] - metric.value * values.get("n", 0)) > 1e-6:
        del values["correct"]  # It counts something else, so it would give this score a wrong interval.
    try:
        with explained("the result"):
            given = metric.outcomes() if metric.outcomes else None
    except FormatError as error:
        return Figures(values, name, warnings=[f"no outcomes were kept for `compare`: {error}"])
    if not given:
        return Figures(values, name)
    each = list(given.values() if isinstance(given, dict) else given)
    if not all(value in (0, 1) for value in each):
        return Figures(values, name, warnings=["no outcomes were kept for `compare`, as not all are right or wrong"])
    if values.get("n", len(each)) != len(each):
        cause = f"as there are {len(each):,} of them, and n is {values['n']:,}"
        return Figures(values, name, warnings=[f"no outcomes were kept for `compare`, {cause}"])
    correct = sum(map(bool, each))
    exact = {"correct": correct} if abs(correct / len(each) - metric.value) < 1e-6 else {}
    return Figures(values | {"n": len(each)} | exact, name, given)
