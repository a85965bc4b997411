"""Hashes of a set's cases, in which text can be looked up without the cases themselves.

A text of 13 words or more is known by each of its runs of 13, a shorter one as a whole. Each is reached
through an anchor of five words, so that a search costs one look-up a word until something matches.
"""

import hashlib
import json
from array import array
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import compress, count, groupby
from zlib import crc32

from holdout_guard.cases.folding import words
from holdout_guard.cases.reader import LONG, CaseReader, Gap, GapKind

RUN = 13
_STRIDE = RUN - LONG + 1  # Anchors start this far apart, so that every run of 13 words holds one.
_WHOLE = -1  # starts the key of a text that counts only as a record's whole text
# Keys are Python's hashes of tuples of numbers, which are quick, and the same in every run of one Python.
INDEX_FORMAT = f"1 {hash((1, 2, 3))}"
Codes = Sequence[int]


def _codes(text: Sequence[bytes]) -> tuple[int, ...]:
    return tuple(map(crc32, text))


def _grams(codes: Codes, size: int) -> Iterator[int]:
    return map(hash, zip(*(codes[start:] for start in range(size)), strict=False))


class _Table:
    """A sorted multimap of 64-bit keys, which is searched as it lies in the cache."""

    def __init__(self, keys: Sequence[int], values: Sequence[int]) -> None:
        self.keys, self.values = keys, values

    def __getitem__(self, key: int) -> Iterator[int]:
        at = bisect_left(self.keys, key)
        while at < len(self.keys) and self.keys[at] == key:
            yield self.values[at]
            at += 1

    def __contains__(self, key: int) -> bool:
        at = bisect_left(self.keys, key)
        return at < len(self.keys) and self.keys[at] == key


def _packed(pairs: Iterable[int]) -> list[bytes]:
    ordered = sorted(pairs)
    return [array("q", [p >> 32 for p in ordered]).tobytes(), array("I", [p & 0xFFFFFFFF for p in ordered]).tobytes()]


def evidence(cases: Sequence[list[list[bytes]]]) -> Iterator[tuple[int, list[bytes], bool]]:
    """(case number, words, whether they count only as a record's whole text), with boilerplate cut out."""
    sample = {tuple(map(tuple, texts)) for texts in cases[:: 1 + len(cases) // 500] if texts}
    shared: Counter[object] = Counter()
    for texts in sample:
        shared.update({*texts, *(gram for text in texts for gram in _grams(_codes(text), LONG))})
    common = {key for key, cases_with in shared.items() if cases_with > max(1, len(sample) / 2)}
    for number, folded in enumerate(cases):
        for text in folded:
            if text and not (common and tuple(text) in common):
                parts = _without_boilerplate(text, common) if common else [text] * (len(text) >= LONG)
                yield from ((number, part, False) for part in parts)
                if not parts:
                    yield number, text, True


def _without_boilerplate(text: list[bytes], common: set[object]) -> list[list[bytes]]:
    own = [True] * len(text)
    for start in compress(count(), map(common.__contains__, _grams(_codes(text), LONG))):
        own[start : start + LONG] = [False] * LONG
    runs = [[word for word, _ in run] for is_own, run in groupby(zip(text, own, strict=True), lambda p: p[1]) if is_own]
    parts = [run for run in runs if len(run) >= LONG]
    if LONG <= len(text) < RUN:  # Cases made from a template differ in a word or two, so the whole text is kept.
        return [text, *(part for part in parts if part != text)]
    if runs and not parts and (first := own.index(True)) + RUN >= (end := len(own) - own[::-1].index(True)):
        start = max(0, min((first + end - RUN) // 2, len(text) - RUN))
        return [text[start : start + RUN]] if len(text) >= RUN else []
    return parts


def _anchor_starts(length: int) -> range:
    return range(0, length - LONG + 1, _STRIDE) if length >= RUN else range(1)


def build_index(reader: CaseReader) -> bytes:
    folded: list[list[list[bytes]]] = []
    files: Counter[str] = Counter()
    fingerprints = bytearray()
    known: dict[bytes, bytes] = {}  # each distinct word is held once
    for case in reader.cases():
        texts = [list(map(known.setdefault, found, found)) for found in map(words, case.texts)]
        folded.append(texts)
        files[case.path] += 1
        fingerprints += hashlib.sha256(b"\n".join(sorted(map(b" ".join, texts)))).digest()[:6]
    anchors: set[int] = set()
    keys: set[int] = set()
    has_short = False
    for number, text, whole_only in evidence(folded):
        codes, size = _codes(text), min(len(text), RUN)
        if whole_only:
            keys.add(hash((_WHOLE, *codes)) << 32 | number)
            has_short = True
        else:
            anchors.update(hash(codes[start : start + LONG]) << 32 | size for start in _anchor_starts(len(text)))
            keys.update([gram << 32 | number for gram in _grams(codes, size)])
    head = json.dumps([files, has_short, reader.field_seen, reader.elsewhere, reader.gaps]).encode()
    sections = [head, bytes(fingerprints), *_packed(anchors), *_packed(keys)]
    sizes = array("q", map(len, sections)).tobytes()
    return sizes + b"".join(section + bytes(-len(section) % 8) for section in sections)


class CaseIndex:
    def __init__(self, stored: bytes | memoryview) -> None:
        view, at, sections = memoryview(stored), 48, []
        for size in view[:48].cast("q"):
            sections.append(view[at : at + size])
            at += size + -size % 8
        files, self.has_short, self.field_seen, self.elsewhere, gaps = json.loads(bytes(sections[0]))
        self.files: dict[str, int] = files  # how many cases each has
        self.gaps = [Gap(path, GapKind(kind), cause, line) for path, kind, cause, line in gaps]
        self.unread = [gap for gap in self.gaps if gap.kind is not GapKind.READ_AS_LINES]
        self._fingerprints = sections[1]
        self._anchors = _Table(sections[2].cast("q"), sections[3].cast("I"))
        self._keys = _Table(sections[4].cast("q"), sections[5].cast("I"))
        self._looked_up = 0

    def __len__(self) -> int:
        return len(self._fingerprints) // 6

    @property
    def has_text(self) -> bool:
        return len(self._keys.keys) > 0

    def fingerprint(self, number: int) -> str:
        """A fingerprint that stays the same wherever in the set the case moves."""
        return self._fingerprints[6 * number : 6 * number + 6].hex()

    @cached_property
    def _anchor_set(self) -> frozenset[int]:
        return frozenset(self._anchors.keys)

    def matches(self, text: Sequence[bytes]) -> Iterator[tuple[int, int, int]]:
        """(first word, end word, case number) of each match among the words."""
        codes = _codes(text)
        self._looked_up += len(codes)
        # A set is quicker to search than the table, but only worth building for a long text.
        anchors = self._anchor_set if self._looked_up * 10 > len(self._anchors.keys) else self._anchors
        for at in compress(count(), map(anchors.__contains__, _grams(codes, LONG))):
            for size in self._anchors[hash(codes[at : at + LONG])]:
                for start in range(max(0, at - _STRIDE + 1) if size == RUN else at, at + 1):
                    if start + size <= len(codes):
                        yield from ((start, start + size, n) for n in self._keys[hash(codes[start : start + size])])

    def whole(self, text: Sequence[bytes]) -> Iterator[int]:
        """The short cases that consist of exactly these words. They are not sought in running text."""
        return self._keys[hash((_WHOLE, *_codes(text)))]

    def masked(self, text: str) -> str:
        """The text with whatever it quotes of a case blanked out."""
        pieces = text.split(" ")
        owners = [(place, word) for place, piece in enumerate(pieces) for word in words(piece)]
        found = [word for _, word in owners]
        spans = [match[:2] for match in self.matches(found)] + [(0, len(found)) for _ in self.whole(found)]
        hidden = {place for start, end in spans for place in range(owners[start][0], owners[end - 1][0] + 1)}
        runs = groupby(range(len(pieces)), hidden.__contains__)
        return " ".join("[case text]" if hide else " ".join(pieces[place] for place in run) for hide, run in runs)
