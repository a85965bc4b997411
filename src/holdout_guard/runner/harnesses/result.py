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


class Result(NamedTuple):
    metrics: Sequence[Metric] = ()
    per_case: bool = False  # whether the outcomes of single cases are left where someone can see them
    problem: str | None = None  # why there is no score
    needs_metric: bool = False  # whether even a lone figure is the score only if the policy names it
    is_from_harness: bool = False


def by_position(values: Mapping[int, Any]) -> Outcomes:
    """Values by a number from 0 are put in case order, unless some are missing."""
    return [values[place] for place in range(len(values))] if set(values) == set(range(len(values))) else values
