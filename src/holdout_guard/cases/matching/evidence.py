"""Decides which words of a set's texts tell a case apart, and how closely a copy must follow them.

Words that several cases share weigh nothing. A long stretch of them is boilerplate, and is cut out. What is left
is sought with edits if it is long, unedited if it is short, and only as a whole value if it is shorter still.
"""

import re
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple
from zlib import crc32

import numpy as np

from holdout_guard.cases.folding import folded, other_spellings
from holdout_guard.cases.layouts import Role, Text
from holdout_guard.cases.matching.tokens import Array, grams, groups, owners_of, spans, sums, tokenize

SHARED_BY, SHARED_WORDS = 3, 5  # Five words in a row that three cases have are shared.
WORD, _CHARACTER, _LETTER = 4, 2, 1  # sizes: a word, a Chinese or Japanese character, and a Thai letter
_BOILERPLATE, _EDITABLE, _LONG_ANSWER, _SENTENCE = 10, 12, 8, 5  # lengths, in words
_LONGEST = 2000  # words. A longer text is cut into several fields, since aligning takes the square of its length.
_FEW_WORDS = 100
_CHANCE = 14  # bits of rarity that a text needs, beyond those that single out one case of the set


class Mode(IntEnum):
    NONE = 0
    EDITED = 1
    EXACT = 2
    TOKEN = 3  # with a space, a quote or a separator on each side: a formula, or an id
    CELL = 4  # as a whole value of a table or a list
    LINE = 5  # as a whole line of a list: a bare number


class Shape(IntEnum):
    PHRASE = 0
    PATH = 1  # no spaces, but made of ordinary words: a path, or a line of code
    SYMBOL = 2  # Part of a longer one would be another molecule, or another id.


class Fields(NamedTuple):
    # One item for each word:
    words: Array
    weights: Array  # 0 to 255
    evidence: Array  # its size, or 0 if it is shared
    # One item for each field:
    starts: Array
    ends: Array
    cases: Array
    modes: Array
    roles: Array
    checksums: Array  # A field of few words would now and then agree with other text by its words' hashes alone.


class Texts:
    """Gathers the texts of a set's distinct cases, folded."""

    def __init__(self) -> None:
        self.folded: list[bytes] = []
        self.facts: list[tuple[int, Role, Shape, int]] = []  # with the case, and the text that this one respells

    def add(self, case: int, texts: list[tuple[Text, bytes]]) -> None:
        for (text, role), words in texts:
            number, shape = len(self.folded), _shape(text)
            self.folded.append(words)
            self.facts.append((case, role, shape, number))
            for other in _respelt(text, words) if role <= Role.OTHER and shape is not Shape.SYMBOL else ():
                self.folded.append(other)
                self.facts.append((case, Role.VERBATIM, Shape.PHRASE, number))


def one_line(words: bytes) -> bytes:
    return b" ".join(words.split())


def fold_text(text: Text) -> bytes:
    return one_line(folded(text.text))


def _shape(text: str) -> Shape:
    if not text.isascii() or " " in text.strip():
        return Shape.PHRASE
    return Shape.PATH if len(re.findall("(?=[a-z]{0,3}[aeiu])[a-z]{4,}", text[:200])) > 1 else Shape.SYMBOL


def _respelt(text: str, words: bytes) -> Iterator[bytes]:
    """Other spellings, where they change so many words that the text would not be found as edited."""
    count = words.count(b" ") + 1
    for other in dict.fromkeys(map(one_line, other_spellings(text))) if count < 400 else ():
        if other and other != words and (count < 20 or 12 * abs(other.count(b" ") + 1 - count) > count):
            yield other


class _Words:
    """What is measured of each word of the set."""

    def __init__(self, texts: Texts, cases: Array) -> None:
        joined = b"\n".join(texts.folded) + b"  "
        self.hashes, places, lengths = tokenize(joined)
        self._joined, self._places = joined, np.append(places, len(joined)).astype(np.uint32)
        counts = np.array([text.count(b" ") + 1 for text in texts.folded], np.int64)
        self.ends = np.cumsum(counts)
        self.starts = self.ends - counts
        self.text = np.repeat(np.arange(len(counts), dtype=np.int32), counts)
        self.case = cases.astype(np.int32)[self.text]
        raw = np.frombuffer(joined, np.uint8)
        lead, second = raw[places], raw[places + 1]
        is_thai = (lead == 0xE0) & (second >= 0xB8) | (lead == 0xE1) & ((second < 0x83) | (second >> 1 == 0x9E >> 1))
        is_chinese = (lead >= 0xE3) & (lead <= 0xE9)
        self.sizes = np.select([is_thai, is_chinese], [_LETTER, _CHARACTER], WORD).astype(np.uint8)
        letters = lengths // (1 + (lead >= 0xC0) + (lead >= 0xE0).astype(np.uint8))
        self.letters = np.where(is_chinese, 3, np.where(is_thai, 1, np.minimum(letters, 255))).astype(np.uint8)
        self.is_number = (lead >= ord("0")) & (lead <= ord("9"))
        last = raw[places + lengths - 1]
        self.has_digit = self.is_number | (last >= ord("0")) & (last <= ord("9"))
        self.owners = owners_of(self.hashes, self.case)
        self.total = max(1, len(np.unique(cases)))
        # A value that comes once in a case is as rare as the cases that have it. One that recurs is a letter of a code.
        uses = owners_of(self.hashes, np.arange(len(self.hashes), dtype=np.int32))
        odds = np.where(uses >= 3 * self.owners, len(uses) / uses, self.total / self.owners).astype(np.float32)
        self.bits = np.where(self.owners <= 2, np.float32(16), np.log2(odds))
        self.vocabulary = len(np.unique(self.hashes[~self.is_number][:100_000]))

    def sharing(self, among: Array) -> Array:
        """For each word, the most cases that share five words in a row around it. In Thai, that is twenty letters."""
        most, is_letter = np.zeros(len(self.hashes), np.int32), self.sizes == _LETTER
        sizes = {SHARED_WORDS: ~is_letter} | ({SHARED_WORDS * WORD // _LETTER: is_letter} if is_letter.any() else {})
        for size, hashes in grams(self.hashes, sizes):
            text = self.text[: len(hashes)]
            at = np.flatnonzero(among[text] & (text == self.text[size - 1 :]) & sizes[size][: len(hashes)])
            owners = np.zeros(len(most), np.int32)
            owners[at] = owners_of(hashes[at], self.case[at])
            for shift in range(min(size, len(most))):
                np.maximum(most[shift:], owners[: len(most) - shift], out=most[shift:])
        return most

    def checksums(self, starts: Array, ends: Array) -> Array:
        places = zip(self._places[starts].tolist(), self._places[ends].tolist(), strict=True)
        return np.array([crc32(self._joined[start:end].rstrip()) for start, end in places], np.uint32)

    def runs(self, marked: Array) -> tuple[Array, Array]:
        """Where each stretch of marked words starts and ends, within one text."""
        starts, lengths = groups(self.text * 2 + marked)
        return starts[marked[starts]], (starts + lengths)[marked[starts]]


def weigh(texts: Texts) -> Fields:
    cases, roles, shapes, original = np.array(texts.facts, np.int64).reshape(-1, 4).T
    words = _Words(texts, cases)
    total = words.total
    sharing = words.sharing(roles <= Role.JOINED)
    is_shared = sharing >= SHARED_BY
    # A rare, long word says more than a common, short one.
    rarity = np.log1p(total / words.owners.astype(np.float32)) / np.float32(np.log1p(total))
    weights = (1 + 254 * rarity * np.minimum(words.letters, words.sizes) / words.sizes.astype(np.float32)).astype(
        np.uint8
    )
    evidence = words.sizes * ~is_shared

    starts, ends = words.runs(is_shared)
    is_cut = (sums(words.sizes, starts, ends) >= _BOILERPLATE * WORD) | (
        sums(2 * sharing > total, starts, ends) >= SHARED_WORDS
    )
    is_own = np.ones(len(weights), bool)
    is_own[spans(starts[is_cut], (ends - starts)[is_cut])] = False
    starts, ends = _cut_short(*words.runs(is_own))
    text = words.text[starts]
    is_whole = ends - starts == (words.ends - words.starts)[text]
    modes = _modes(words, evidence, starts, ends, roles[text], shapes[text], is_whole, total)

    # A text that lost its boilerplate is also sought whole, since too little may be left of it, as from a template.
    rest = np.flatnonzero((roles == Role.MAIN) & (sums(~is_own, words.starts, words.ends) > 0))
    first, end = words.starts[rest], words.ends[rest]
    whole = _modes(words, evidence, first, end, roles[rest], shapes[rest], rest >= 0, total)
    whole[(whole == Mode.EDITED) & (end - first > _LONGEST)] = Mode.EXACT
    starts, ends, text, modes = map(np.concatenate, ((starts, first), (ends, end), (text, rest), (modes, whole)))

    alike = owners_of(np.array(list(map(hash, texts.folded)), np.int64), cases)
    modes[(alike[text] >= SHARED_BY) & (ends - starts == (words.ends - words.starts)[text])] = Mode.NONE
    is_found = np.zeros(len(cases), bool)
    is_found[text[modes != Mode.NONE]] = True
    kept = np.flatnonzero((modes != Mode.NONE) & is_found[original[text]])
    kept = kept[np.argsort(starts[kept], kind="stable")]
    lengths = (ends - starts)[kept]
    at, text, checksums = spans(starts[kept], lengths), text[kept], words.checksums(starts[kept], ends[kept])
    ends = np.cumsum(lengths)
    return Fields(
        words.hashes[at],
        weights[at],
        evidence[at],
        ends - lengths,
        ends,
        cases[text],
        modes[kept],
        roles[text],
        checksums,
    )


def _cut_short(starts: Array, ends: Array) -> tuple[Array, Array]:
    pieces = (ends - starts + _LONGEST - 1) // _LONGEST
    piece, count = spans(np.zeros_like(pieces), pieces), np.repeat(pieces, pieces)
    first, length = np.repeat(starts, pieces), np.repeat(ends - starts, pieces)
    return first + length * piece // count, first + length * (piece + 1) // count


def _modes(
    words: _Words,
    evidence: Array,
    starts: Array,
    ends: Array,
    roles: Array,
    shapes: Array,
    is_whole: Array,
    total: int,
) -> Array:
    def summed(values: Array) -> Array:
        return sums(values, starts, ends)

    is_symbol, is_single = shapes == Shape.SYMBOL, shapes != Shape.PHRASE
    length, own = summed(words.sizes) / WORD, summed(evidence) / WORD
    letters, has_digit = summed(words.letters), summed(words.has_digit) > 0
    numbers = summed(words.is_number)
    is_number = numbers == ends - starts
    # Common words are short in every language, so letters beyond the third stand in for rarity.
    unusual = summed(np.maximum(words.letters, 3) - 3)
    bits = summed(words.bits)
    is_rare = bits >= np.minimum(np.log2(total) + _CHANCE, 16 * (ends - starts))
    # That test is for rows of categories and digits. Language is varied enough, even in its most common words.
    is_rare |= (words.vocabulary > _FEW_WORDS) & (roles != Role.ROW) & (2 * numbers < ends - starts)
    is_rare |= (roles == Role.MAIN) & is_whole & (is_single | (summed(words.owners <= 2) > 0))  # an id, or a name
    is_telling = (length >= _SENTENCE) & (letters >= 12) | (length >= 3) & (unusual >= 7) | (letters >= 20)
    is_telling |= has_digit & ~is_number & (letters >= 12)
    is_wordy = letters >= 2 * length  # Lists of single digits, such as 1, 2, 3, are alike everywhere.
    is_long = (ends - starts >= _EDITABLE) & (length >= _EDITABLE * 0.6)
    is_editable = is_wordy & is_long & (own >= np.minimum(length, _EDITABLE) / 2)
    is_editable &= 5 * numbers < 4 * (ends - starts)  # In a row of numbers, other values make another row.
    is_main = (roles == Role.MAIN) & is_whole
    is_enough = np.select(
        [is_main, roles == Role.MAIN, roles <= Role.JOINED],
        [True, is_wordy & (own >= _SENTENCE), is_wordy & (length >= _LONG_ANSWER) & (own > _SENTENCE)],
        is_telling & (length >= 3),
    )
    conditions = {
        Mode.NONE: ~is_rare | ~is_enough | (roles == Role.OTHER) & (shapes == Shape.PATH),
        Mode.TOKEN: is_telling & is_symbol,
        Mode.EDITED: (roles <= Role.JOINED) & is_editable,
        Mode.EXACT: is_telling,
        Mode.LINE: is_main & is_number & (letters >= 5),
        Mode.CELL: is_main & ((letters >= 12) | has_digit & (letters >= 5)),
    }
    return np.select(list(conditions.values()), list(conditions), Mode.NONE)
