"""Finds the program that scores a set, and the files in which it leaves its results."""

import re
from collections.abc import Iterable, Mapping, Sequence

from holdout_guard.content.file_types import PROGRAMS, language_of
from holdout_guard.core.paths import PathSet, is_glob
from holdout_guard.core.policy import HeldOutSet
from holdout_guard.core.wording import word_set
from holdout_guard.references.hints import is_record, says_held_out
from holdout_guard.setup.init.inventory import stem_of, words_in

_SCORING = {"evaluate": 4, "score": 4, "scoring": 4, "eval": 3, "evaluation": 3, "run": 3, "runner": 3, "benchmark": 2}
_OTHER_JOBS = word_set("train tune sweep build make gen generate create iterate prepare preprocess split validate")
_METRICS = r"(?i)accuracy|f1|precision|recall|bleu|rouge|rmse|\bmae\b|auc|mrr|ndcg|exact.match|pass.rate"
_UNIT_TEST = r"(?m)^(?:def test_\w+\(|import pytest|import unittest|func Test|\s*(?:describe|it)\()"
_FITTING = r"\.(?:fit|backward)\(|trainer\.train\("


def likely_runner(readers: Mapping[str, str]) -> str | None:
    """Of the files that reach the set, with their texts, the one that most looks like scoring it."""

    def merit(path: str) -> float:
        text, name = readers[path], stem_of(path)
        is_unit_test = re.search(_UNIT_TEST, text) and "test" in words_in(path)
        if language_of(path) not in PROGRAMS or words_in(name) & _OTHER_JOBS or is_unit_test:
            return 0
        by_name = max((_SCORING.get(word, 0) for word in words_in(name)), default=0)
        measures = min(2, len(set(re.findall(_METRICS, text.lower()))))
        if re.search(_FITTING, text) and not by_name:
            return 0
        by_name = by_name or 2 * bool(words_in(name) & {"test", "report"})
        extras = 4 * says_held_out(name.lower()) + bool(words_in(path) & {"eval", "evaluation"})
        return (by_name or measures > 1) and by_name + measures + extras - 3 * (language_of(path) == "notebook") / 2

    best = max(sorted(readers), key=merit, default=None)
    return best if best and merit(best) > 0 else None


def likely_results(
    held_out: HeldOutSet, written: Iterable[str], files: Sequence[str], copies: Iterable[str]
) -> list[str]:
    """Of the paths and globs that the runners write, those that hold copies of cases or are named like results.

    One that starts with `*/` is in a folder that the code leaves open, so only the copies that it matches count.
    """
    copies, found = list(copies), []
    kept = [
        path for path in files if path in held_out.paths or path in held_out.training or path in held_out.drawn_from
    ]
    for pattern in written:
        covered = PathSet([f"*{pattern}" if pattern.startswith("*/") else pattern])
        own = [path for path in copies if path in covered and not words_in(path) & {"train", "dev", "val", "valid"}]
        others = [path for path in files if path in covered and (path in kept or language_of(path) in PROGRAMS)]
        if pattern.startswith("*/") or (others and is_glob(pattern)):
            found += [path for path in own if path not in others]
        elif not others and (own or is_record(pattern)):
            found.append(pattern)
    return list(dict.fromkeys(found))
