"""lm-eval's `results_TIME.json`, and the `samples_TASK_TIME.jsonl` files that `--log_samples` writes beside it."""

import os
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from holdout_guard.content import tables
from holdout_guard.content.formats.json_select import places, select
from holdout_guard.core.files import file_chunks
from holdout_guard.runner.harnesses.result import Metric, Outcomes, by_position


def is_ours(outline: Mapping[str, Any]) -> bool:
    return "results" in outline and not outline.keys().isdisjoint(("n-samples", "n-shot"))


def read(path: str) -> Iterator[Metric]:
    document = select(path, file_chunks(path), places("results", "n-samples", "group_subtasks"))

    def size(task: str) -> int:
        """Returns how many cases a task has, or a group has in all its tasks."""
        own = document.get("n-samples", {}).get(task, {}).get("effective")
        return own or sum(map(size, document.get("group_subtasks", {}).get(task, ())))

    for task, figures in document["results"].items():
        for key, value in figures.items():
            name, comma, chosen_filter = key.partition(",")
            if comma:  # Other keys describe the task.
                outcomes = partial(_outcomes, _samples_path(path, task), name, chosen_filter)
                yield Metric(name, value, (task, chosen_filter), size(task) or None, outcomes)


def has_samples(path: str) -> bool:
    ending = _samples_ending(path)
    beside = os.listdir(os.path.dirname(path) or ".")
    return any(name.startswith("samples_") and name.endswith(ending) for name in beside)


def _samples_path(path: str, task: str) -> str:
    return os.path.join(os.path.dirname(path), f"samples_{os.path.basename(task)}{_samples_ending(path)}")


def _samples_ending(path: str) -> str:
    """Returns `_TIME.jsonl` for `results_TIME.json`."""
    return f"_{os.path.basename(path).removeprefix('results_')}l"


def _outcomes(path: str, metric: str, chosen_filter: str) -> Outcomes | None:
    if not os.path.isfile(path):
        return None
    values = {}
    for _, sample in tables.rows(path, file_chunks(path)):
        if sample.get("filter", chosen_filter) == chosen_filter:
            values[sample["doc_id"]] = sample.get(metric)
    return by_position(values)
