"""Finds whole cases of an encrypted set with no key, by hashing each stretch of a text that could be one."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from typing import Any

from holdout_guard.cases.cells import cells_of
from holdout_guard.cases.digests import FEWEST_LETTERS, NO_DIGEST, digest, letters_of, row_digest
from holdout_guard.cases.hits import Hit, Passage
from holdout_guard.cases.index import CaseIndex, serialized
from holdout_guard.cases.matcher import Matcher
from holdout_guard.content import tables
from holdout_guard.content.gaps import Gap
from holdout_guard.state.freeze import EncryptedFile

_MOST_PIECES = 8  # A case with more punctuation is found only as a whole line, paragraph or string.
_SENTENCE = rb"[^\n]*?(?:(?: [\w\x80-\xff'-]++,?){3}|[\x80-\xff]{12})[^\n]*+"
_PROSE = re.compile(rb"(?m)^(?:%b(?:\n|\Z))+[^\n]*" % _SENTENCE)  # with the line after, where a wrapped text ends
_LINE = re.compile(rb"[^\n]+")
_BOUNDARY = re.compile(
    rb"""[\n"\t|,:=()\[\]{}`]|\\n|[.?!;](?= )|;(?=\d)|(?<!\w)'|'(?!\w)|\xe3\x80\x82|\xef\xbc[\x9a\x9f]"""
)
_STRINGS = (re.compile(rb'"(?:[^"\\\n]|\\.|"")*+"'), re.compile(rb"[^\t\n]+"), re.compile(rb"(?:[^\n]+\n?)+"))


def keyless_index(files: Mapping[str, EncryptedFile], gaps: Sequence[Gap]) -> CaseIndex:
    facts = {
        "files": {path: file.cases for path, file in files.items()},
        "seed_sizes": [0],  # Texts are sought, though not by seeds.
        "tables": list({tuple(columns): columns for file in files.values() for columns in file.columns}.values()),
        "hashes": {},
        "recognisable": sum(file.cases for file in files.values()),
        "key_field": None,
        "field_seen": True,
        "elsewhere": True,
        "waiting": [],
        "gaps": gaps,
    }
    fingerprints = b"".join(name for file in files.values() for name in file.fingerprints())
    return CaseIndex(serialized(facts, {"fingerprints": fingerprints}))


class KeylessMatcher(Matcher):
    def __init__(self, index: CaseIndex, files: Mapping[str, EncryptedFile]) -> None:
        self.index, self.key = index, None
        self._cases: dict[bytes, int] = {}  # Of cases that repeat each other, only the first is named.
        for case, known in enumerate(known for file in files.values() for known in file.each_digest()):
            self._cases.setdefault(known, case)
        self._cases.pop(NO_DIGEST, None)

    def _having(self, known: bytes | None) -> tuple[int, ...]:
        return (self._cases[known],) if known in self._cases else ()

    def in_text(self, passages: Sequence[Passage]) -> Iterator[tuple[int, Hit]]:
        for number, passage in enumerate(passages if self._cases else ()):
            line, counted = passage.line, 0
            for stretch in (_LINE if passage.is_data or passage.separate else _PROSE).finditer(passage.text):
                line, counted = line + passage.text.count(b"\n", counted, stretch.start()), stretch.start()
                for start, end, letters in _candidates(stretch[0]):
                    for case in self._having(digest(letters)):
                        first = line + stretch[0].count(b"\n", 0, start)
                        yield number, Hit(first, first + stretch[0].count(b"\n", start, end), case, "exact")
            for case in self._having(digest(letters_of(passage.text))):
                yield number, Hit(passage.line, passage.line + passage.text.count(b"\n"), case, "exact")

    def in_record(self, line: int, record: Any, *, keys: bool = False) -> Iterator[Hit]:
        cells = cells_of(record)
        for columns in (columns for columns in self.index.tables if cells.keys() >= set(columns)):
            yield from (Hit(line, line, case, "row") for case in self._having(row_digest(cells, columns)))
        for text in (text for text in tables.strings(record) if len(text) >= FEWEST_LETTERS // 3):
            yield from (Hit(line, line, case, "exact") for case in self._having(digest(letters_of(text))))

    def masked(self, text: str) -> str:
        """A reason is short, so every run of its words is tried."""
        pieces = text.split(" ")
        letters = list(map(letters_of, pieces))
        for start in range(len(pieces)):
            for end, run in enumerate(accumulate(letters[start : start + 300]), start + 1):
                if letters[start] and digest(run) in self._cases:
                    return " ".join(
                        [*pieces[:start], "[case text]", *filter(None, [self.masked(" ".join(pieces[end:]))])]
                    )
        return "[case text]" if any(self.in_text([Passage(text.encode("utf-8", "replace"), is_data=True)])) else text


def _candidates(text: bytes) -> Iterator[tuple[int, int, bytes]]:
    """(start, end, letters) of each string, cell, line and paragraph, and of each short run between punctuation."""
    if len(text) < FEWEST_LETTERS:
        return
    for found in (found for pattern in _STRINGS for found in pattern.finditer(text)):
        if len(found[0]) >= FEWEST_LETTERS:
            yield found.start(), found.end(), letters_of(found[0])
    starts = [0, *(mark.end() for mark in _BOUNDARY.finditer(text))]
    ends = [*starts[1:], len(text)]
    pieces = [(a, b, letters) for a, b in zip(starts, ends, strict=True) if (letters := letters_of(text[a:b]))]
    for place, (start, _, _) in enumerate(pieces):
        run = b""
        for _, end, letters in pieces[place : place + _MOST_PIECES]:
            if len(run := run + letters) >= FEWEST_LETTERS:
                yield start, end - 1, run
