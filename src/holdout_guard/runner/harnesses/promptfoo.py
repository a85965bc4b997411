"""What `promptfoo eval -o FILE.json` writes. Each prompt and provider make a column with its own pass rate."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from holdout_guard.content.formats.json_select import ITEM, places, select
from holdout_guard.core.files import file_chunks
from holdout_guard.runner.harnesses.result import PASS_RATE, Metric, NoResult, Outcomes, by_position

_WANTED = places(
    "results/stats",
    f"results/prompts/{ITEM}/metrics",
    *(f"results/results/{ITEM}/{key}" for key in ("success", "testIdx", "promptIdx")),
)


def is_ours(outline: Mapping[str, Any]) -> bool:
    return isinstance(results := outline.get("results"), dict) and {"stats", "results"} <= results.keys()


def read(path: str) -> Iterator[Metric]:
    results = select(path, file_chunks(path), _WANTED)["results"]
    totals = results["stats"]["successes"], results["stats"]["failures"], results["stats"].get("errors", 0)
    if not totals[0] + totals[1]:
        raise NoResult("every test ended in an error" if totals[2] else "it has no tests")
    keys = ("testPassCount", "testFailCount", "testErrorCount")
    columns = [[prompt["metrics"].get(key, 0) for key in keys] for prompt in results.get("prompts", ())]
    for place, (passed, failed, errors) in enumerate(columns if columns[1:] else [totals]):
        scopes, n = (f"column{place + 1}",) * bool(columns[1:]), passed + failed + errors
        if passed + failed:
            yield Metric(PASS_RATE, passed / n, scopes, n, partial(_outcomes, results["results"], place))
        if errors:
            yield Metric("errors", errors, scopes, may_be_score=False)


def _outcomes(tests: Sequence[Mapping[str, Any]], column: int) -> Outcomes:
    return by_position({test["testIdx"]: test["success"] for test in tests if test.get("promptIdx", 0) == column})
