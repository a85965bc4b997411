"""Recognises the files that describe a task to an evaluation harness, which then loads and scores the data."""

import re

from holdout_guard.content.file_types import CONFIGURATION, language_of

# A file of settings is a task if it has all the keys of one line.
_KEYS = (
    ("task", "dataset_path"),  # lm-eval
    ("task", "dataset_kwargs"),  # lm-eval, where another file is included
    ("prompts", "tests"),  # promptfoo
    ("providers", "tests"),
    ("class", "samples_jsonl"),  # OpenAI Evals
)
_PACKAGES = ("inspect_ai", "lm_eval", "lighteval", "deepeval", "ragas", "opencompass", "rampwf")
_IMPORT = re.compile(rf"^[ \t]*(?:from|import) (?:{'|'.join(_PACKAGES)})\b", re.MULTILINE)
_KEY = re.compile(r"""^[ \t"'-]*(\w+)["']?[ \t]*:""", re.MULTILINE)


def is_task_file(path: str, text: str) -> bool:
    if language_of(path) in CONFIGURATION:
        keys = set(_KEY.findall(text))
        return any(keys.issuperset(needed) for needed in _KEYS)
    return _IMPORT.search(text) is not None
