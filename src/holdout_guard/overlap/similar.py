"""Finds paragraphs that say what a case says in other words.

Shared rare words choose the paragraphs that are worth embedding. A rephrasing is then near one case and no other,
whereas text on the same topic is near several. It also keeps the case's rare words and its quantities, whereas another
problem about the same things has its own.
"""

import math
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain

import numpy as np

from holdout_guard.cases.folding import folded
from holdout_guard.cases.hits import CaseHit
from holdout_guard.cases.layouts import TextRole, length
from holdout_guard.cases.matching.tokens import Array
from holdout_guard.cases.set_reader import SetReader
from holdout_guard.content.values import strings
from holdout_guard.overlap.corpus import Batch, records_of
from holdout_guard.overlap.embedding import Embedder

_WORTH_EMBEDDING = 0.2  # the cosine of the words
_MEANING = 0.8  # the embedding's share of the score. The words have the rest.
_LEAST_SCORE, _LEAD = 0.675, 0.1
_FOR_KEPT_WORDS, _USUALLY_KEPT = 0.1, 0.55  # A paragraph gains by keeping more than this share of the case's words.
_FOR_OTHER_QUANTITIES = 0.2  # It loses up to this much for giving others.
_NUMBER = r"\d+(?:[.,]\d+)*"
_QUANTITY = (
    rf"(?<=[$\xa3\u20ac]){_NUMBER}|(?<![\d.,]){_NUMBER}(?=%|[ -][^\W\d])"  # has a unit, unlike an example's input
)
_SHORTEST, _LONGEST = 5, 400  # words of a paragraph
_AT_ONCE = 256  # paragraphs


class _WordVectors:
    """Compares a paragraph with each of the set's texts by their words, of which the rare ones count most."""

    def __init__(self, texts: list[str]) -> None:
        self._size = len(texts)
        counts = list(map(_word_counts, texts))
        texts_having = Counter(chain.from_iterable(counts))
        self._rarity_of_unknown = math.log(len(texts) + 1) + 1
        self._rarity = {word: self._rarity_of_unknown - math.log(count + 1) for word, count in texts_having.items()}
        postings: dict[bytes, list[tuple[int, float]]] = {}
        for number, words in enumerate(counts):
            for word, weight in self._unit_vector(words).items():
                postings.setdefault(word, []).append((number, weight))
        # For each word, an array of the texts that have it, and an array of its weights in them.
        self._postings = {word: tuple(map(np.array, zip(*pairs, strict=True))) for word, pairs in postings.items()}

    def _unit_vector(self, words: Counter[bytes]) -> dict[bytes, float]:
        weights = {
            word: (1 + math.log(count)) * self._rarity.get(word, self._rarity_of_unknown)
            for word, count in words.items()
        }
        size = math.hypot(*weights.values())
        return {word: weight / size for word, weight in weights.items()}

    def cosines(self, paragraph: str) -> Array:
        cosines = np.zeros(self._size, np.float32)
        for word, weight in self._unit_vector(_word_counts(paragraph)).items():
            if word in self._postings:
                texts, weights = self._postings[word]
                cosines[texts] += weight * weights
        return cosines

    def share_kept(self, text: str, paragraph: str) -> float:
        """Returns how much of the text's words, by their weight, the paragraph has."""
        present = _word_counts(paragraph)
        return sum(weight**2 for word, weight in self._unit_vector(_word_counts(text)).items() if word in present)


def _word_counts(text: str) -> Counter[bytes]:
    return Counter(folded(text).split())


def _numbers(pattern: str, text: str) -> set[str]:
    return {number.replace(",", "") for number in re.findall(pattern, text)}


def _share_replaced(text: str, paragraph: str) -> float:
    """Returns about what share of the quantities differ. One that is only left out, or spelt as a word, does not."""
    ours, theirs = _numbers(_QUANTITY, text), _numbers(_QUANTITY, paragraph)
    lost, new = ours - _numbers(_NUMBER, paragraph), theirs - _numbers(_NUMBER, text)
    return min(len(lost), len(new)) / (1 + min(len(ours), len(theirs)))


class RephrasingFinder:
    def __init__(self, reader: SetReader, embedder: Embedder) -> None:
        cases_of: dict[str, list[int]] = {}
        for number, case in enumerate(reader.cases()):
            for text, role in case.texts:
                if role is TextRole.MAIN and length(text) >= _SHORTEST:
                    cases_of.setdefault(text, []).append(number)
        texts = list(cases_of)
        self._texts = texts
        self._embedder = embedder
        self._cases = list(cases_of.values())  # by text
        self._first_case = np.array([cases[0] for cases in self._cases])
        self._words = _WordVectors(texts)
        self._vectors = embedder.embed(texts or [""])

    def search(self, batch: Batch) -> Iterator[CaseHit]:
        if not self._cases:
            return
        waiting: list[tuple[int, str, Array]] = []
        for record, paragraph in _paragraphs(batch):
            word_cosines = self._words.cosines(paragraph)
            if word_cosines.max() >= _WORTH_EMBEDDING:
                waiting.append((record, paragraph, word_cosines))
            if len(waiting) == _AT_ONCE:
                yield from self._judge(waiting)
                waiting = []
        if waiting:
            yield from self._judge(waiting)

    def _judge(self, waiting: list[tuple[int, str, Array]]) -> Iterator[CaseHit]:
        """Yields a hit for each paragraph that is near one case, and clearly nearer to it than to any other."""
        meanings = self._embedder.embed([paragraph for _, paragraph, _ in waiting]) @ self._vectors.T
        for (record, paragraph, word_cosines), meaning in zip(waiting, meanings, strict=True):
            scores = _MEANING * meaning + (1 - _MEANING) * word_cosines
            best = int(scores.argmax())
            is_of_another_case = self._first_case != self._first_case[best]
            runner_up = scores[is_of_another_case].max(initial=0)
            if scores[best] < runner_up + _LEAD:
                continue
            score = float(scores[best]) + self._for_details(self._texts[best], paragraph)
            if score >= _LEAST_SCORE:
                for case in self._cases[best]:
                    yield CaseHit(record, record, case, "similar", min(0.99, round(score, 2)))

    def _for_details(self, text: str, paragraph: str) -> float:
        """Returns what the paragraph gains or loses by the details, which an embedding hardly sees."""
        gain = _FOR_KEPT_WORDS * (self._words.share_kept(text, paragraph) - _USUALLY_KEPT)
        return gain - _FOR_OTHER_QUANTITIES * _share_replaced(text, paragraph)


def _paragraphs(batch: Batch) -> Iterator[tuple[int, str]]:
    """Yields, with its record's number, each string and each paragraph of a string that has several."""
    records = batch.text.decode("utf-8", "replace").split("\n") if batch.is_plain_text else records_of(batch, [])
    for number, record in enumerate(records, batch.first):
        parts = []
        for text in strings(record):
            parts += [text, *re.split(r"\n\s*\n", text)]
        for part in dict.fromkeys(map(str.strip, parts)):
            if _SHORTEST <= length(part) <= _LONGEST:
                yield number, part
