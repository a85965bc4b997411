"""Several passages as one array of words, with the way back from a word to its passage, record and line."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from holdout_guard.cases.folding import folded
from holdout_guard.cases.hits import Passage
from holdout_guard.cases.matching.evidence import MatchMode
from holdout_guard.cases.matching.set_words import one_line
from holdout_guard.cases.matching.tokens import tokenize

_BETWEEN_CELLS = (rb'["\t]', rb'[",;|\t]')
_BETWEEN_TOKENS = (rb"""[",;|'`\s]""", rb"""[",;|'`\s:=]""", rb"""[",;|'`\s/.]""")
# The ways in which a line is cut into values. Each is tried by itself, since a value may hold another's separators.
_SEPARATORS: dict[int, tuple[bytes, ...]] = {
    MatchMode.LINE: (),
    MatchMode.CELL: _BETWEEN_CELLS,
    MatchMode.TOKEN: _BETWEEN_CELLS + _BETWEEN_TOKENS,
}


class SearchedText:
    def __init__(self, passages: Sequence[Passage]) -> None:
        self._passages = passages
        parts = [folded(passage.text) for passage in passages]
        self._folded = b"\n".join(parts)
        self._passage_starts = [0, *accumulate(len(part) + 1 for part in parts)]  # in bytes, as are the next three
        self.words, self._starts, self._lengths = tokenize(self._folded)
        self._line_ends = np.flatnonzero(np.frombuffer(self._folded + b"\n", np.uint8) == ord("\n"))
        self._first_lines = self._line_ends.searchsorted(self._passage_starts)

        ends_record = np.repeat([passage.separate for passage in passages], np.diff(self._first_lines))  # by line
        ends_record[self._first_lines[1:] - 1] = True  # So does each passage's last line.
        # The first word of each record, or of each running text, and then the end of the last.
        self.records = np.concatenate([[0], self._starts.searchsorted(self._line_ends[ends_record])])
        self._raw_lines: dict[int, list[bytes]] = {}
        self._known_values: dict[tuple[int, int, int], set[bytes]] = {}

    def passage_of(self, word: int) -> int:
        return bisect_right(self._passage_starts, self._starts[word]) - 1

    def line_of(self, word: int) -> int:
        """Returns the number of the word's line within its passage, from 0."""
        return int(self._line_ends.searchsorted(self._starts[word]) - self._first_lines[self.passage_of(word)])

    def record_around(self, word: int) -> tuple[int, int]:
        """Returns the first word and the end of the record that holds this word."""
        after = self.records.searchsorted(word, "right")
        return int(self.records[after - 1]), int(self.records[after])

    def spelt(self, first: int, end: int) -> bytes:
        """Returns the folded text of these words."""
        return one_line(self._folded[self._starts[first] : self._starts[end - 1] + self._lengths[end - 1]])

    def stands_alone(self, first: int, end: int, mode: int) -> bool:
        """Tells whether these words are a whole token, cell or line, as the mode asks. Only data has the last two."""
        passage = self.passage_of(first)
        if mode != MatchMode.TOKEN and not self._passages[passage].is_data:
            return False
        return self.spelt(first, end) in self._values(passage, self.line_of(first), mode)

    def _values(self, passage: int, line: int, mode: int) -> set[bytes]:
        """Returns the line, folded, and the pieces that it falls into at separators."""
        if passage not in self._raw_lines:
            self._raw_lines[passage] = self._passages[passage].text.split(b"\n")
        key = passage, line, mode
        if key not in self._known_values:
            raw = self._raw_lines[passage][line]
            cuts = [raw, *(re.sub(separator, b"\n", raw) for separator in _SEPARATORS[mode])]
            self._known_values[key] = set(map(one_line, folded(b"\n".join(cuts)).split(b"\n")))
        return self._known_values[key]
