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
from holdout_guard.record.freeze import EncryptedFile

_SENTENCE = rb"[^\n]*?(?:(?: [\w\x80-\xff'-]++,?){3}|[\x80-\xff]{12})[^\n]*+"
_PROSE = re.compile(rb"(?m)^(?:%b(?:\n|\Z))+[^\n]*" % _SENTENCE)  # with the line after, where a wrapped text ends
_LINE = re.compile(rb"[^\n]+")
_STOP = rb"""[\n"\t:]|\\n|[.?!](?= )|\xe3\x80\x82|\xef\xbc[\x9a\x9f]"""
# The ways to cut a text into pieces, each with the most pieces in a row that are tried as one case.
_CUTS = (
    (re.compile(rb"""%b|[|,=()\[\]{}`]|;(?=[ \d])|(?<!\w)'|'(?!\w)""" % _STOP), 6),
    (re.compile(_STOP), 24),
    (re.compile(rb'(?<![\\"])"(?!")|\t|\n\n'), 1),  # a string, a cell or a paragraph of any length
    (re.compile(rb"\n"), 1),
)
_MARKUP = re.compile(rb"</?[a-zA-Z]\w{0,9} ?/?>|&(?:amp;)*(?:#x?\w{1,6}|amp|quot|apos|lt|gt|nbsp);")
_GAP = b"0gap0between0pieces0"  # Folding keeps it, so that a text is folded once and not piece by piece.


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
                for text in dict.fromkeys([stretch[0], _MARKUP.sub(b" ", stretch[0])]):
                    yield from ((number, hit) for hit in self._in_stretch(text, line))
            for case in self._having(digest(letters_of(passage.text))):
                yield number, Hit(passage.line, passage.line + passage.text.count(b"\n"), case, "exact")

    def _in_stretch(self, text: bytes, line: int) -> Iterator[Hit]:
        cases = self._cases
        for cut, most in _CUTS if len(text) >= FEWEST_LETTERS else ():
            pieces = letters_of(cut.sub(b" %b " % _GAP, text)).split(_GAP)
            places = [place for place, piece in enumerate(pieces) if piece]
            for number, first in enumerate(places):
                run = b""
                for last in places[number : number + most]:
                    if len(run := run + pieces[last]) >= FEWEST_LETTERS and (known := digest(run)) in cases:
                        starts = [0, *(mark.end() for mark in cut.finditer(text))]
                        lines = (line + text.count(b"\n", 0, starts[min(at, len(starts) - 1)]) for at in (first, last))
                        yield Hit(next(lines), next(lines), cases[known], "exact")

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
