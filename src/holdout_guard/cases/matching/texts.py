"""Finds a set's texts in other text: seeds propose a field at a place, and an alignment decides."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple
from zlib import crc32

import numpy as np

from holdout_guard.cases.folding import folded
from holdout_guard.cases.hits import Excerpt, Hit, Kind, Passage
from holdout_guard.cases.index import CaseIndex
from holdout_guard.cases.layouts import Role
from holdout_guard.cases.matching.alignment import common_subsequence
from holdout_guard.cases.matching.evidence import WORD, Mode, one_line
from holdout_guard.cases.matching.tokens import Array, grams, groups, spans, tokenize

RUN = 13  # words of evidence in a row
_WORDS, _WEIGHT = 0.66, 0.55  # the shares of a field that an edited copy holds
_RUN_WEIGHT = 5 * 255  # Thirteen words in a row must weigh as much as five that no other case has.
_STRIDE = 1 << 16  # words that are looked up at once, which is what fits in the processor's cache
_SEPARATORS = (rb'["\t]', rb'[",;|\t]', rb"""[",;|'`\s]""", rb"""[",;|'`\s:=]""", rb"""[",;|'`\s/.]""")


class _Candidate(NamedTuple):
    field: int
    anchor: int  # where in the text a hit in the middle lies
    shifts: Array  # for each hit, where in the text the field would start


class _Searched:
    """Several passages as one array of words."""

    def __init__(self, passages: Sequence[Passage]) -> None:
        self.passages, parts = passages, [folded(passage.text) for passage in passages]
        self._folded = b"\n".join(parts)
        self._offsets = [0, *accumulate(len(part) + 1 for part in parts)]
        self.words, self._starts, self._lengths = tokenize(self._folded)
        self._line_ends = np.flatnonzero(np.frombuffer(self._folded + b"\n", np.uint8) == 10)
        self._first_lines = self._line_ends.searchsorted(self._offsets)
        is_end = np.repeat([passage.separate for passage in passages], np.diff(self._first_lines))
        is_end[self._first_lines[1:] - 1] = True
        # The first word of each record, or of each running text, and then the end of the last.
        self.records = np.concatenate([[0], self._starts.searchsorted(self._line_ends[is_end])])
        self._raw_lines: dict[int, list[bytes]] = {}
        self._values: dict[tuple[int, int, int], set[bytes]] = {}

    def passage_of(self, word: int) -> int:
        return bisect_right(self._offsets, self._starts[word]) - 1

    def line_of(self, word: int) -> int:
        """Within its passage, from 0."""
        return int(self._line_ends.searchsorted(self._starts[word]) - self._first_lines[self.passage_of(word)])

    def bounds(self, word: int) -> tuple[int, int]:
        after = self.records.searchsorted(word, "right")
        return int(self.records[after - 1]), int(self.records[after])

    def spelt(self, first: int, end: int) -> bytes:
        return one_line(self._folded[self._starts[first] : self._starts[end - 1] + self._lengths[end - 1]])

    def values(self, passage: int, line: int, mode: int) -> set[bytes]:
        """The line, folded, and the pieces that it falls into at separators."""
        if passage not in self._raw_lines:
            self._raw_lines[passage] = self.passages[passage].text.split(b"\n")
        if (passage, line, mode) not in self._values:
            raw = self._raw_lines[passage][line]
            separators = _SEPARATORS[: {Mode.LINE: 0, Mode.CELL: 2}.get(Mode(mode))]
            parts = [raw, *(re.sub(separator, b"\n", raw) for separator in separators)]
            self._values[passage, line, mode] = set(map(one_line, folded(b"\n".join(parts)).split(b"\n")))
        return self._values[passage, line, mode]


class TextMatcher:
    def __init__(self, index: CaseIndex) -> None:
        def numbers(name: str) -> Array:
            return np.frombuffer(index.arrays[name], np.uint32)

        self._sizes_of_seeds = index.seed_sizes
        self._words, self._seeds = numbers("words"), numbers("seeds")
        self._seed_fields, self._seed_offsets = numbers("seed_fields"), numbers("seed_offsets")
        self._cases, self._likely, self._needs = (numbers(f"field_{name}") for name in ("cases", "likely", "needs"))
        self._firsts, self._twins, self._checksums = numbers("firsts"), numbers("twins"), numbers("field_checksums")
        self._weights, self._evidence, self._modes, self._roles = (
            np.frombuffer(index.arrays[name], np.uint8)
            for name in ("weights", "evidence", "field_modes", "field_roles")
        )
        self._ends = numbers("field_ends").astype(np.int64)
        self._lengths = np.diff(self._ends, prepend=0)
        bits = min(26, max(16, (16 * len(self._seeds)).bit_length()))
        self._shift, self._may_be_seed = np.uint32(32 - bits), np.zeros(1 << bits, bool)
        self._may_be_seed[self._seeds >> self._shift] = True

    def search(self, passages: Sequence[Passage]) -> Iterator[tuple[int, Hit]]:
        """(number of the passage, hit)"""
        text = _Searched(passages)
        overlap = min(_STRIDE // 4, 2 * int(self._lengths.max(initial=0)))
        for start in range(0, len(text.words), _STRIDE):
            for candidate in self._candidates(text, start, overlap):
                if found := self._judge(text, candidate):
                    first, last, kind, score, excerpt = found
                    number, case = text.passage_of(first), self._cases[candidate.field]
                    lines = [passages[number].line + text.line_of(word) for word in (first, last)]
                    for twin in self._twins[self._firsts.searchsorted(case) : self._firsts.searchsorted(case, "right")]:
                        yield number, Hit(lines[0], lines[1], int(twin), kind, score, excerpt)

    def _hits(self, words: Array) -> tuple[Array, Array]:
        """Where each seed that is hit lies in the text, and in the index."""
        places, seeds = [], []
        for _, hashes in grams(words, self._sizes_of_seeds):
            at = np.flatnonzero(self._may_be_seed.take(hashes >> self._shift))
            at = at[np.argsort(hashes[at])]  # A search for values in order stays in the cache.
            first = self._seeds.searchsorted(hashes[at])
            counts = self._seeds.searchsorted(hashes[at], "right") - first
            places.append(np.repeat(at, counts))
            seeds.append(spans(first, counts))
        return np.concatenate(places), np.concatenate(seeds)

    def _candidates(self, text: _Searched, start: int, overlap: int) -> Iterator[_Candidate]:
        """Hits belong together where they lie in one record and agree, roughly, on where the field starts."""
        words, offset = text.words, max(0, start - overlap)
        places, seeds = self._hits(words[offset : start + _STRIDE + overlap])
        fields, places = self._seed_fields[seeds].astype(np.int64), places + offset
        shifts = places - self._seed_offsets[seeds]
        keys = (fields << 36) + (text.records.searchsorted(places, "right") << 13) + shifts
        order = np.argsort(keys)
        fields, places, shifts = fields[order], places[order], shifts[order]
        drift = np.where(self._modes[fields] == Mode.EDITED, np.maximum(5, self._lengths[fields] // 5), 0)
        firsts, counts = groups(np.cumsum(np.diff(keys[order], prepend=0) > drift))
        middles = firsts + counts // 2
        field, anchor = fields[middles], places[middles]
        is_here = np.maximum(shifts[middles], 0) // _STRIDE == start // _STRIDE
        kept = np.flatnonzero((counts >= self._needs[field]) & is_here)
        is_likely = counts[kept] >= self._likely[field[kept]]
        around = np.arange(1 - RUN, RUN + 2)
        in_text = words.take(anchor[kept, None] + around, mode="clip")
        in_field = (self._ends - self._lengths)[field[kept]] + (anchor - shifts[middles])[kept]
        may_be_run = (in_text == self._words.take(in_field[:, None] + around, mode="clip")).sum(axis=1) >= RUN
        is_worthwhile = is_likely | may_be_run | (counts[kept] >= RUN - 2)
        for at in kept[is_worthwhile].tolist():
            yield _Candidate(int(field[at]), int(anchor[at]), shifts[firsts[at] : firsts[at] + counts[at]])

    def _judge(self, text: _Searched, candidate: _Candidate) -> tuple[int, int, Kind, float, Excerpt | None] | None:
        """The first and last word of the copy, its kind, its score and the excerpt that it rests on."""
        field, mode = candidate.field, self._modes[candidate.field]
        length, (low, high) = int(self._lengths[field]), text.bounds(candidate.anchor)
        own = slice(self._ends[field] - length, self._ends[field])
        words, shift = self._words[own], int(candidate.shifts[len(candidate.shifts) // 2])
        if low <= shift <= high - length and text.words[shift : shift + length].tobytes() == words.tobytes():
            if mode != Mode.EDITED and crc32(text.spelt(shift, shift + length)) != self._checksums[field]:
                return None
            if mode >= Mode.TOKEN and not self._stands_alone(text, shift, shift + length, mode):
                return None
            return shift, shift + length - 1, "row" if self._roles[field] == Role.ROW else "exact", 1.0, None
        if mode != Mode.EDITED:
            return None
        slack = 2 + length // 10
        first = max(low, max(int(candidate.shifts[0]), shift - length // 2) - slack)
        end = min(high, min(int(candidate.shifts[-1]), shift + length // 2) + length + slack)
        window, listed = text.words[first:end].tolist(), words.tolist()
        run = None if self._roles[field] == Role.JOINED else self._run(text, candidate, own, low, high)
        if not run and sum(map(set(window).__contains__, listed)) < _WORDS * length:
            return None
        pairs = common_subsequence(listed, window)
        score = min(0.99, round(len(pairs) / length, 2))
        if self._is_most_of(own, [place for place, _ in pairs]):
            # A stray common word at either end may belong to another line, so the copy spans only words in a row.
            joined = [at for (place, at), after in pairwise(pairs) if after == (place + 1, at + 1)] or [pairs[0][1]]
            return first + joined[0], first + joined[-1] + 1, "edited", score, None
        if run:
            start, stop, shift = run
            around = text.words[max(low, shift + start - 3) : min(high, shift + stop + 3)]
            return (
                shift + start,
                shift + stop - 1,
                "edited",
                score,
                Excerpt(field, start, stop, crc32(around.tobytes())),
            )
        return None

    def _is_most_of(self, own: slice, places: list[int]) -> bool:
        """Shared words never make a copy, and yet their absence speaks against one."""
        weights = self._weights[own]
        parts = (weights, weights * (self._evidence[own] > 0))
        return len(places) >= _WORDS * len(weights) and all(w[places].sum() >= _WEIGHT * w.sum() for w in parts)

    def _stands_alone(self, text: _Searched, first: int, end: int, mode: int) -> bool:
        number = text.passage_of(first)
        is_possible = mode == Mode.TOKEN or text.passages[number].is_data
        return is_possible and text.spelt(first, end) in text.values(number, text.line_of(first), mode)

    def _run(
        self, text: _Searched, candidate: _Candidate, own: slice, low: int, high: int
    ) -> tuple[int, int, int] | None:
        """Thirteen words of evidence in a row: their start and end in the field, and the field's start in the text."""
        words, weights, evidence = self._words[own], self._weights[own], self._evidence[own]
        least = min(self._needs[candidate.field], 3)
        for shift in (shift for shift, hits in Counter(candidate.shifts.tolist()).items() if hits >= least):
            first, end = max(0, low - shift), min(len(words), high - shift)
            agree = (text.words[shift + first : shift + end] == words[first:end]).tobytes() if first < end else b""
            for run in re.finditer(b"\1{%d,}" % RUN, agree):
                part = slice(first + run.start(), first + run.end())
                if evidence[part].sum() >= RUN * WORD and weights[part][evidence[part] > 0].sum() >= _RUN_WEIGHT:
                    return part.start, part.stop, shift
        return None
