"""What `promptfoo eval -o FILE.json` writes. Each prompt and provider make a column with its own pass rate."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from holdout_guard.content.formats.json_select import ITEM, places, select
from holdout_guard.core.files import file_chunks
from holdout_guard.runner.harnesses.result import PASS_RATE, Metric, NoResult, Outcomes, by_position

_WANTED = places(
    "results/stats",
    f"results/prompts/{ITEM}/metrics",
    *(f"results/results/{ITEM}/{key}" for key in ("success", "testIdx", "promptIdx")),
)


class _Tally(NamedTuple):
    passed: int
    failed: int
    errors: int


def is_ours(outline: Mapping[str, Any]) -> bool:
    results = outline.get("results")
    return isinstance(results, dict) and "stats" in results and "results" in results


def read(path: str) -> Iterator[Metric]:
    results = select(path, file_chunks(path), _WANTED)["results"]
    stats = results["stats"]
    total = _Tally(stats["successes"], stats["failures"], stats.get("errors", 0))
    if total.passed + total.failed == 0:
        raise NoResult("every test ended in an error" if total.errors else "it has no tests")
    columns = [_tally_of(prompt["metrics"]) for prompt in results.get("prompts", ())]
    if len(columns) > 1:
        for column, tally in enumerate(columns):
            yield from _metrics(tally, results["results"], column, scopes=(f"column{column + 1}",))
    else:
        yield from _metrics(total, results["results"], column=0, scopes=())


def _tally_of(metrics: Mapping[str, Any]) -> _Tally:
    return _Tally(metrics.get("testPassCount", 0), metrics.get("testFailCount", 0), metrics.get("testErrorCount", 0))


def _metrics(
    tally: _Tally, tests: Sequence[Mapping[str, Any]], column: int, scopes: tuple[str, ...]
) -> Iterator[Metric]:
    n = tally.passed + tally.failed + tally.errors
    if tally.passed + tally.failed != 0:
        yield Metric(PASS_RATE, tally.passed / n, scopes, n, partial(_outcomes, tests, column))
    if tally.errors:
        yield Metric("errors", tally.errors, scopes, may_be_score=False)


def _outcomes(tests: Sequence[Mapping[str, Any]], column: int) -> Outcomes:
    return by_position({test["testIdx"]: test["success"] for test in tests if test.get("promptIdx", 0) == column})
