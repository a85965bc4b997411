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
        own = document.get("n-samples", {}).get(task, {}).get("effective")
        return own or sum(map(size, document.get("group_subtasks", {}).get(task, ())))

    for task, figures in document["results"].items():
        for key, value in figures.items():
            name, comma, chosen_filter = key.partition(",")
            if comma:  # Other keys describe the task.
                outcomes = partial(_outcomes, _samples_path(path, task), name, chosen_filter)
                yield Metric(name, value, (task, chosen_filter), size(task) or None, outcomes)


def has_samples(path: str) -> bool:
    folder, name = os.path.split(path)
    ending = f"_{name.removeprefix('results_')}l"
    return any(other.startswith("samples_") and other.endswith(ending) for other in os.listdir(folder or "."))


def _samples_path(path: str, task: str) -> str:
    folder, name = os.path.split(path)
    return os.path.join(folder, f"samples_{os.path.basename(task)}_{name.removeprefix('results_')}l")


def _outcomes(path: str, metric: str, chosen_filter: str) -> Outcomes | None:
    if not os.path.isfile(path):
        return None
    samples = (sample for _, sample in tables.rows(path, file_chunks(path)))
    return by_position({s["doc_id"]: s.get(metric) for s in samples if s.get("filter", chosen_filter) == chosen_filter})
