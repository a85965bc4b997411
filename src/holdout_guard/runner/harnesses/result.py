"""What a harness reported, in one form for all of them."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

# Each case's value, in case order or by its id. Those that are all true or false can be compared.
Outcomes = Sequence[Any] | Mapping[Any, Any]
PASS_RATE = "pass_rate"  # the metric of a harness that only counts tests


class NoResult(Exception):
    """The file is well formed, and holds nothing that may be logged. The message says why, and quotes no case."""


class NotAResult(NoResult):
    """The file is something else, so in a folder the search goes on."""


class Metric(NamedTuple):
    name: str
    value: Any
    scopes: tuple[str, ...] = ()  # its task, scorer or filter, which tell it from others of that name
    n: Any = None
    outcomes: Callable[[], Outcomes | None] | None = None  # read only for the metric that is the score
    may_be_score: bool = True


class ReportedResult(NamedTuple):
    metrics: Sequence[Metric] = ()
    per_case: bool = False  # whether the outcomes of single cases are left where someone can see them
    problem: str | None = None  # why there is no score
    needs_metric: bool = False  # whether even a lone figure is the score only if the policy names it
    is_from_harness: bool = False


def by_position(values: Mapping[int, Any]) -> Outcomes:
    """Puts values that are numbered from 0 in case order. If some are missing, they keep their numbers as ids."""
    positions = range(len(values))
    if set(values) != set(positions):
        return values
    return [values[position] for position in positions]


def each_outcome(outcomes: Outcomes) -> list[Any]:
    return list(outcomes.values() if isinstance(outcomes, Mapping) else outcomes)


def are_right_or_wrong(values: Sequence[Any]) -> bool:
    return all(value in (0, 1) for value in values)
