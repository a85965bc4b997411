"""Turns a result into the figures that are logged, and picks the score among them. It never guesses."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import islice
from typing import Any, NamedTuple

from holdout_guard.core.errors import FormatError
from holdout_guard.core.notices import Notice, warning
from holdout_guard.core.policy import POLICY_FILE
from holdout_guard.core.wording import listing
from holdout_guard.ledger.ledger import Ledger
from holdout_guard.record.runs import number
from holdout_guard.runner.harnesses.result import (
    PASS_RATE,
    Metric,
    Outcomes,
    ReportedResult,
    are_right_or_wrong,
    each_outcome,
)
from holdout_guard.runner.harnesses.source import explained

_SPREAD = r"(?i)(^|[\W_])(std_?err(or)?|std(_?dev)?|stdev|sem?|var(iance)?|ci\d*)($|[\W_])"  # never the score
_LONGEST_NAME = 100
_MOST_LOGGED = 500
_MOST_LISTED = 12
_ROUNDING = 1e-6


class Figures(NamedTuple):
    values: dict[str, Any]  # numbers and booleans
    metric: str | None = None  # the name that the result has for the score
    outcomes: Outcomes | None = None  # each true or false
    warnings: Sequence[Notice] = ()
    problem: str | None = None  # why there is no score

    @property
    def score(self) -> float | None:
        return number(self.values.get("score"))


def figures_of(result: ReportedResult, ledger: Ledger) -> Figures:
    if result.problem:
        return Figures({}, problem=result.problem)
    metrics = {label: metric for label, metric in _labelled(result.metrics).items() if _is_safe_to_log(label, ledger)}
    if not metrics:
        return Figures({}, problem="the result has no figures" if result.is_from_harness else None)

    values = _loggable_values(metrics)
    candidates = {label: metric for label, metric in metrics.items() if _may_be_score(metric)}
    wanted = ledger.strictest.metric
    named = _named(wanted, candidates) if wanted else []
    chosen = named or _fallback(result, wanted, candidates)
    if len(chosen) != 1:
        return Figures(values | _common_size(candidates), problem=_why_undecided(wanted, chosen, candidates))

    (label,) = chosen
    if number(candidates[label].value) is None:  # It stays a candidate, so that no other takes its place.
        return Figures(values, problem=f"the result's {label} is not a finite number")
    figures = _with_outcomes(_with_score(values, label, candidates[label]), candidates[label])
    if wanted and not named:
        lacking = warning(f"the policy's metric is {wanted}, which the result lacks, so its own {label} is the score")
        return figures._replace(warnings=[lacking, *figures.warnings])
    return figures


def _labelled(metrics: Sequence[Metric]) -> dict[str, Metric]:
    """Labels each metric by its name, with as much of its task, scorer or filter in front as tells it from others."""
    scopes_by_name = defaultdict(list)
    for metric in metrics:
        scopes_by_name[metric.name].append(set(metric.scopes))
    shared = {name: set.intersection(*scopes) for name, scopes in scopes_by_name.items()}
    labelled = {}
    for metric in metrics:
        own_scopes = [scope for scope in metric.scopes if scope not in shared[metric.name]]
        labelled["/".join([*own_scopes, metric.name])] = metric
    return labelled


def _is_safe_to_log(label: str, ledger: Ledger) -> bool:
    """Says no to a label that could be a case's text."""
    if len(label) > _LONGEST_NAME:
        return False
    words = re.findall(r"[^\W_]+", label)
    return len(words) < 2 or ledger.masked(label) == label


def _loggable_values(metrics: dict[str, Metric]) -> dict[str, Any]:
    values = {label: metric.value for label, metric in metrics.items()}
    usable = ((label, value) for label, value in values.items() if type(value) is bool or number(value) is not None)
    return dict(islice(usable, _MOST_LOGGED))


def _may_be_score(metric: Metric) -> bool:
    return metric.may_be_score and not isinstance(metric.value, bool) and not re.search(_SPREAD, metric.name)


def _named(wanted: str, candidates: dict[str, Metric]) -> list[str]:
    """Returns the labels that the policy's metric may mean. `acc`, `TASK/acc` and `acc,none` may all mean one."""
    if wanted in candidates:
        return [wanted]
    asked = _words(wanted)
    return [
        label
        for label, metric in candidates.items()
        if _words(metric.name) <= asked <= _words(metric.name, *metric.scopes)
    ]


def _words(*texts: str) -> set[str]:
    return {word.strip() for word in re.split("[/,]", "/".join(texts).casefold())}


def _fallback(result: ReportedResult, wanted: str | None, candidates: dict[str, Metric]) -> list[str]:
    """Returns the labels that could be the score, where the policy's metric names none."""
    if "score" in candidates:
        return ["score"]
    if result.needs_metric:
        return []
    if wanted and list(candidates) != [PASS_RATE]:
        return []
    return list(candidates)


def _common_size(candidates: dict[str, Metric]) -> dict[str, Any]:
    """Returns `n` as a figure, if it is the same whichever candidate is the score."""
    sizes = {metric.n for metric in candidates.values() if number(metric.n)}
    return {"n": sizes.pop()} if len(sizes) == 1 else {}


def _why_undecided(wanted: str | None, chosen: list[str], candidates: dict[str, Metric]) -> str:
    if not candidates:
        return "none of the result's figures can be a score"
    labels = listing(chosen or list(candidates), _MOST_LISTED)
    if not wanted:
        return f"the result has {labels}. Say which is the score with `metric` in {POLICY_FILE}"
    if chosen:
        return f"the policy's metric {wanted} could be any of {labels}. Correct `metric` in {POLICY_FILE}"
    return f"the result has no {wanted}, only {labels}. Correct `metric` in {POLICY_FILE}"


def _with_score(values: dict[str, Any], label: str, metric: Metric) -> Figures:
    values = values | {"score": metric.value}
    if number(metric.n):
        values["n"] = metric.n
    if label == "score":
        return Figures(values)
    if "correct" in values and abs(values["correct"] - metric.value * values.get("n", 0)) > _ROUNDING:
        del values["correct"]  # It counts something else, so it would give this score a wrong interval.
    return Figures(values, metric=label)


def _with_outcomes(figures: Figures, metric: Metric) -> Figures:
    """Adds how each case came out and the counts that follow from that, or a warning that says why it cannot."""
    try:
        with explained("the result"):
            outcomes = metric.outcomes() if metric.outcomes else None
    except FormatError as error:
        return figures._replace(warnings=[warning(f"no outcomes were kept for `compare`: {error}")])
    if not outcomes:
        return figures

    each = each_outcome(outcomes)
    n = figures.values.get("n", len(each))
    if not are_right_or_wrong(each):
        return _without_outcomes(figures, "not all are right or wrong")
    if n != len(each):
        return _without_outcomes(figures, f"there are {len(each):,} of them, and n is {n:,}")
    values = figures.values | {"n": len(each)}
    correct = each.count(1)
    if abs(correct / len(each) - metric.value) < _ROUNDING:
        values["correct"] = correct
    return figures._replace(values=values, outcomes=outcomes)


def _without_outcomes(figures: Figures, cause: str) -> Figures:
    return figures._replace(warnings=[warning(f"no outcomes were kept for `compare`, as {cause}")])
