"""Inspect's log of one task: a zip whose name ends in `.eval`, or one JSON document."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

from holdout_guard.content.archives import zip_members
from holdout_guard.content.formats.json_select import ITEM, Place, places, select
from holdout_guard.core.files import file_chunks
from holdout_guard.runner.harnesses.result import Metric, NoResult, Outcomes

_HEADER = places("status", "invalidated", "eval/task", "results")
_REDUCTIONS = [f"{ITEM}/{part}" for part in ("scorer", "reducer", f"samples/{ITEM}/sample_id", f"samples/{ITEM}/value")]


def is_ours(outline: Mapping[str, Any]) -> bool:
    return "status" in outline and isinstance(outline.get("eval"), dict) and "task" in outline["eval"]


def read_zip(path: str) -> Iterator[Metric]:
    def member(name: str, wanted: Callable[[Place], bool]) -> Any:
        with zip_members(path) as read_member:
            chunks = read_member(name)
            if chunks is None:
                return None
            return select(f"{path}/{name}", chunks, wanted)

    header = member("header.json", _HEADER)
    if header is None:
        raise NoResult("it has no header.json, so the eval has not finished")
    return _metrics(header, lambda: member("reductions.json", places(*_REDUCTIONS)) or [])


def read(path: str) -> Iterator[Metric]:
    wanted = places(*(f"reductions/{place}" for place in _REDUCTIONS))
    log = select(path, file_chunks(path), lambda place: _HEADER(place) or wanted(place))
    return _metrics(log, lambda: log.get("reductions") or [])


def _metrics(header: Mapping[str, Any], reductions: Callable[[], Any]) -> Iterator[Metric]:
    """Yields the metrics of every scorer. `reductions` has each case's value, and is read only if that is needed."""
    status = "invalidated" if header.get("invalidated") else header["status"]
    if status != "success":  # Inspect exits 0 all the same.
        known = status if status in ("error", "cancelled", "started", "invalidated") else "not known"
        raise NoResult(f"the eval did not succeed: its status is {known}")
    results = header.get("results") or {}
    for score in results.get("scores") or ():
        _, _, task = header["eval"]["task"].rpartition("/")
        parts = (task, score.get("scorer"), score.get("name"), score.get("reducer"))
        scopes = tuple(dict.fromkeys(part for part in parts if part))
        n = score.get("scored_samples")
        for name, metric in score["metrics"].items():
            yield Metric(name, metric["value"], scopes, n, partial(_outcomes, reductions, score))
        if unscored := score.get("unscored_samples"):
            yield Metric("unscored", unscored, scopes, may_be_score=False)


def _outcomes(reductions: Callable[[], Any], score: Mapping[str, Any]) -> Outcomes | None:
    for reduction in reductions():
        if reduction["scorer"] == score.get("scorer") and score.get("reducer") in (None, reduction.get("reducer")):
            return {sample["sample_id"]: _value(sample, score) for sample in reduction["samples"]}
    return None


def _value(sample: Mapping[str, Any], score: Mapping[str, Any]) -> Any:
    """Returns the sample's value for this score. A scorer that gives several has them by name."""
    value = sample.get("value")
    return value.get(score["name"]) if isinstance(value, dict) else value
