"""A plain JSON object of figures, such as {"score": 0.74, "n": 120, "outcomes": [true, false]}."""

from collections.abc import Iterator, Mapping
from typing import Any

from holdout_guard.content.formats.json_select import ITEM, select
from holdout_guard.core.files import file_chunks
from holdout_guard.record.runs import number
from holdout_guard.runner.harnesses.result import Metric, Result

_OURS = ("score", "n", "correct", "per_case", "outcomes")
_MOST_FIGURES = 100
_DEEPEST = 4


def read(path: str, *, is_named: bool) -> Result:
    figures = select(path, file_chunks(path), lambda place: ITEM not in place or _key(place[0]) == "outcomes")
    result = from_object(figures, is_named=is_named)
    return result._replace(per_case=result.per_case or any(_key(key) == "outcomes" for key in figures))


def from_object(figures: Mapping[Any, Any], *, is_named: bool) -> Result:
    """Any program may end on a line of JSON. So unless `--result` names it, only its top level counts, and a lone
    figure is the score only if `n` is beside it.
    """
    figures = {_key(key): value for key, value in figures.items()}
    given, n = figures.pop("outcomes", None), figures.get("n")
    outcomes = given if isinstance(given, list | dict) and given else None
    values = list(outcomes.values() if isinstance(outcomes, dict) else outcomes or ())
    if values and all(value in (0, 1) for value in values) and figures.keys() <= {"n", "per_case"}:
        figures |= {"correct": sum(map(bool, values)), "n": (n := len(values))}
    if "score" not in figures and (size := number(n)) and (correct := number(figures.get("correct"))) is not None:
        figures["score"] = correct / size if 0 <= correct <= size else None
    metrics = [
        Metric(name, value, scopes, n, lambda: outcomes, name == "score" or name not in _OURS)
        for scopes, name, value in _numbers(figures, (), _DEEPEST if is_named else 1)
    ]
    if len(metrics) > _MOST_FIGURES:  # So many figures must be the outcomes of single cases.
        return Result([*(m for m in metrics if m.name in _OURS and not m.scopes), Metric("per_case", True)])
    return Result(metrics, needs_metric=not is_named and n is None)


def _key(key: Any) -> str:
    name = str(key).strip()
    return name.lower() if name.lower() in _OURS else name


def _numbers(
    figures: Mapping[Any, Any], scopes: tuple[str, ...], depth: int
) -> Iterator[tuple[tuple[str, ...], str, Any]]:
    for key, value in figures.items():
        if isinstance(value, dict) and depth > 1:
            yield from _numbers(value, (*scopes, key), depth - 1)
        elif isinstance(value, int | float) or key == "score":
            yield scopes, key, value
