"""Finds the program that scores a set, and the files in which it leaves its results."""

import re
from collections.abc import Iterable, Mapping, Sequence

from holdout_guard.content.file_types import PROGRAMS, language_of
from holdout_guard.core.paths import PathSet, is_glob
from holdout_guard.core.policy import HeldOutSet
from holdout_guard.core.wording import word_set
from holdout_guard.references.hints import is_record, says_held_out
from holdout_guard.setup.init.names import stem_of, words_in

_SCORING = {"evaluate": 4, "score": 4, "scoring": 4, "eval": 3, "evaluation": 3, "run": 3, "runner": 3, "benchmark": 2}
_OTHER_JOBS = word_set("train tune sweep build make gen generate create iterate prepare preprocess split validate")
_OTHER_SPLITS = word_set("train dev val valid")
_METRICS = r"accuracy|f1|precision|recall|bleu|rouge|rmse|\bmae\b|auc|mrr|ndcg|exact.match|pass.rate"
_UNIT_TEST = r"(?m)^(?:def test_\w+\(|import pytest|import unittest|func Test|\s*(?:describe|it)\()"
_FITTING = r"\.(?:fit|backward)\(|trainer\.train\("


def likely_runner(readers: Mapping[str, str]) -> str | None:
    """Returns the file that most looks like scoring the set. `readers` has those that reach it, with their texts."""
    merits = {path: _merit(path, text) for path, text in sorted(readers.items())}
    plausible = [path for path, merit in merits.items() if merit > 0]
    return max(plausible, key=lambda path: merits[path], default=None)


def _merit(path: str, text: str) -> float:
    """Returns points for each sign that the file scores a set, or 0 if it plainly does something else."""
    name = stem_of(path)
    is_unit_test = "test" in words_in(path) and re.search(_UNIT_TEST, text)
    if language_of(path) not in PROGRAMS or words_in(name) & _OTHER_JOBS or is_unit_test:
        return 0
    for_name = max((_SCORING.get(word, 0) for word in words_in(name)), default=0)
    if not for_name and re.search(_FITTING, text):
        return 0
    if not for_name and words_in(name) & {"test", "report"}:
        for_name = 2
    metrics = set(re.findall(_METRICS, text.lower()))
    if not for_name and len(metrics) < 2:
        return 0

    merit: float = for_name + min(2, len(metrics))
    if says_held_out(name.lower()):
        merit += 4
    if words_in(path) & {"eval", "evaluation"}:
        merit += 1
    if language_of(path) == "notebook":
        merit -= 1.5
    return merit


def likely_results(
    held_out: HeldOutSet, written: Iterable[str], files: Sequence[str], copies: Sequence[str]
) -> list[str]:
    """Returns those paths and globs that the runners write which hold copies of cases, or are named like results.

    One that starts with `*/` is in a folder that the code leaves open, so only the copies that it matches count.
    The same goes for a glob that also matches data or programs.
    """
    results = []
    for pattern in written:
        is_anywhere = pattern.startswith("*/")
        covered = PathSet([f"*{pattern}" if is_anywhere else pattern])
        covered_copies = [path for path in copies if path in covered and not words_in(path) & _OTHER_SPLITS]
        inputs = [path for path in files if path in covered and _is_input(path, held_out)]
        if is_anywhere or (inputs and is_glob(pattern)):
            results += [path for path in covered_copies if path not in inputs]
        elif not inputs and (covered_copies or is_record(pattern)):
            results.append(pattern)
    return list(dict.fromkeys(results))


def _is_input(path: str, held_out: HeldOutSet) -> bool:
    is_data = path in held_out.paths or path in held_out.training or path in held_out.drawn_from
    return is_data or language_of(path) in PROGRAMS
