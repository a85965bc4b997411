"""What is searched, what is found in it, and the evidence that can only be weighed once a whole file is seen."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

Kind = Literal["exact", "row", "edited", "key", "similar"]
KINDS: tuple[Kind, ...] = ("exact", "row", "edited", "key", "similar")  # the strongest first
_COMMON = 3  # A part of a case that turns up in this many different surroundings is a well-known text.
_FEWEST_ROWS, _MARGIN = 100, 3  # By chance, at most one table in 2³ may have a row that agrees with a case.


class Passage(NamedTuple):
    text: bytes  # UTF-8
    line: int = 1  # the number of its first line
    separate: bool = False  # Each line is a record of its own, and no copy runs from one into the next.
    is_data: bool = False  # It is from a table or a list, and not from prose or code.


class Excerpt(NamedTuple):
    """The part of a field that a hit rests on, where that is less than most of it."""

    field: int
    start: int
    end: int
    surroundings: int  # a hash of the words around it in the searched text


class Hit(NamedTuple):
    line: int  # or the record's number, where records are searched
    last_line: int
    case: int
    kind: Kind
    score: float = 1.0
    excerpt: Excerpt | None = None
    rarity: float = math.inf  # of a row: in bits, how unlikely it is that a given row agrees with any case


class _Quotation:
    def __init__(self, excerpt: Excerpt) -> None:
        self.start, self.end = excerpt.start, excerpt.end
        self.surroundings: set[int] = set()
        self.hits: list[tuple[str, Hit]] = []

    def overlaps(self, excerpt: Excerpt) -> bool:
        return 2 * (min(self.end, excerpt.end) - max(self.start, excerpt.start)) > excerpt.end - excerpt.start


class Tally:
    """Gathers hits by path. It drops excerpts that are common in the searched files, and rows that agree by chance."""

    def __init__(self) -> None:
        self.rows: Counter[str] = Counter()  # how many were compared
        self._hits: dict[tuple[str, int, int], Hit] = {}
        self._quotations: dict[int, list[_Quotation]] = {}

    def add(self, path: str, hits: Iterable[Hit]) -> None:
        for hit in hits:
            if hit.excerpt is None:
                _keep_best(self._hits, path, hit)
                continue
            known = self._quotations.setdefault(hit.excerpt.field, [])
            quotation = next((one for one in known if one.overlaps(hit.excerpt)), None)
            if quotation is None:
                known.append(quotation := _Quotation(hit.excerpt))
            if len(quotation.surroundings) < _COMMON:
                quotation.surroundings.add(hit.excerpt.surroundings)
                quotation.hits.append((path, hit))

    def __iter__(self) -> Iterator[tuple[str, Hit]]:
        """One hit for each path, line and case, in that order."""
        hits = dict(self._hits)
        for quotation in (one for known in self._quotations.values() for one in known):
            for path, hit in quotation.hits if len(quotation.surroundings) < _COMMON else ():
                _keep_best(hits, path, hit)
        for (path, _, _), hit in sorted(hits.items()):
            if hit.rarity >= math.log2(max(self.rows[path], _FEWEST_ROWS)) + _MARGIN:
                yield path, hit


def _keep_best(hits: dict[tuple[str, int, int], Hit], path: str, hit: Hit) -> None:
    def merit(one: Hit) -> tuple[bool, int, float]:
        return one.rarity == math.inf, -KINDS.index(one.kind), one.score

    key = path, hit.line, hit.case
    hits[key] = max(hits.get(key, hit), hit, key=merit)
