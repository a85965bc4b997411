"""Finds paragraphs that say what a case says in other words.

Shared rare words choose the paragraphs that are worth embedding. A rephrasing is then near one case and no other,
whereas text on the same topic is near several.
"""

import math
import re
from collections import Counter
from collections.abc import Iterator

import numpy as np

from holdout_guard.cases.folding import folded
from holdout_guard.cases.hits import Hit
from holdout_guard.cases.layouts import Role, length
from holdout_guard.cases.matching.tokens import Array
from holdout_guard.cases.set_reader import SetReader
from holdout_guard.content import tables
from holdout_guard.overlap.corpus import Batch, records_of
from holdout_guard.overlap.embedding import Embedder

_WORTH_EMBEDDING = 0.2  # the cosine of the words
_MEANING = 0.8  # the embedding's share of the score. The words have the rest.
_LEAST_SCORE, _LEAD = 0.68, 0.1
_SHORTEST, _LONGEST = 5, 400  # words of a paragraph
_AT_ONCE = 256  # paragraphs


class Rephrasings:
    def __init__(self, reader: SetReader, embedder: Embedder) -> None:
        self._embedder = embedder
        cases_of: dict[str, list[int]] = {}
        for number, case in enumerate(reader.cases()):
            for text in (text for text, role in case.texts if role is Role.MAIN and length(text) >= _SHORTEST):
                cases_of.setdefault(text, []).append(number)
        self._cases = list(cases_of.values())
        self._first_case = np.array([cases[0] for cases in self._cases])
        counts = [Counter(folded(text).split()) for text in cases_of]
        having = Counter(word for words in counts for word in words)
        self._unknown = math.log(len(counts) + 1) + 1
        self._rarity = {word: self._unknown - math.log(count + 1) for word, count in having.items()}
        postings: dict[bytes, list[tuple[int, float]]] = {}
        for number, words in enumerate(counts):
            for word, weight in self._weighted(words):
                postings.setdefault(word, []).append((number, weight))
        self._postings = {word: tuple(map(np.array, zip(*pairs, strict=True))) for word, pairs in postings.items()}
        self._vectors = embedder.embed(list(cases_of) or [""])

    def _weighted(self, words: Counter[bytes]) -> Iterator[tuple[bytes, float]]:
        weights = {word: (1 + math.log(n)) * self._rarity.get(word, self._unknown) for word, n in words.items()}
        size = math.hypot(*weights.values())
        return ((word, weight / size) for word, weight in weights.items())

    def _word_cosines(self, paragraph: str) -> Array:
        cosines = np.zeros(len(self._cases), np.float32)
        for word, weight in self._weighted(Counter(folded(paragraph).split())):
            if word in self._postings:
                texts, weights = self._postings[word]
                cosines[texts] += weight * weights
        return cosines

    def search(self, batch: Batch) -> Iterator[Hit]:
        waiting: list[tuple[int, str, Array]] = []
        for number, paragraph in _paragraphs(batch) if self._cases else ():
            if (cosines := self._word_cosines(paragraph)).max() >= _WORTH_EMBEDDING:
                waiting.append((number, paragraph, cosines))
            if len(waiting) == _AT_ONCE:
                yield from self._judge(waiting)
                waiting = []
        yield from self._judge(waiting) if waiting else ()

    def _judge(self, waiting: list[tuple[int, str, Array]]) -> Iterator[Hit]:
        meanings = self._embedder.embed([paragraph for _, paragraph, _ in waiting]) @ self._vectors.T
        for (number, _, cosines), meaning in zip(waiting, meanings, strict=True):
            scores = _MEANING * meaning + (1 - _MEANING) * cosines
            best = int(scores.argmax())
            runner_up = scores[self._first_case != self._first_case[best]].max(initial=0)
            if scores[best] >= max(_LEAST_SCORE, runner_up + _LEAD):
                score = min(0.99, round(float(scores[best]), 2))
                yield from (Hit(number, number, case, "similar", score) for case in self._cases[best])


def _paragraphs(batch: Batch) -> Iterator[tuple[int, str]]:
    """(record, text): each string of a record, and each paragraph of a string that has several."""
    is_lines = bool(batch.text) and not batch.is_json
    records = batch.text.decode("utf-8", "replace").split("\n") if is_lines else records_of(batch, [])
    for number, record in enumerate(records, batch.first):
        parts = (part.strip() for text in tables.strings(record) for part in (text, *re.split(r"\n\s*\n", text)))
        yield from ((number, part) for part in dict.fromkeys(parts) if _SHORTEST <= length(part) <= _LONGEST)
