"""The one matcher, which the hooks, `check`, `audit` and `overlap` all use. It loads NumPy only when it must."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import groupby
from typing import TYPE_CHECKING, Any

from holdout_guard.cases.folding import folded
from holdout_guard.cases.hits import Hit, Passage
from holdout_guard.cases.index import CaseIndex
from holdout_guard.cases.prefilter import Prefilter
from holdout_guard.content.values import Field, items

if TYPE_CHECKING:
    from holdout_guard.cases.matching.rows import RowMatcher
    from holdout_guard.cases.matching.texts import TextMatcher


class Matcher:
    def __init__(self, index: CaseIndex) -> None:
        self.index, self._prefilter = index, Prefilter(index)
        self.key = Field(index.key_field) if index.key_field else None
        self._common_columns = lru_cache(maxsize=256)(self._compare_columns)

    @cached_property
    def _texts(self) -> "TextMatcher":
        from holdout_guard.cases.matching.texts import TextMatcher

        return TextMatcher(self.index)

    @cached_property
    def _rows(self) -> "list[RowMatcher]":
        from holdout_guard.cases.matching.rows import RowMatcher

        return [RowMatcher(self.index, number) for number in range(len(self.index.tables))]

    def in_text(self, passages: Sequence[Passage]) -> Iterator[tuple[int, Hit]]:
        """(number of the passage, hit)"""
        if not self.index.seed_sizes:
            return iter(())
        if "_texts" not in vars(self) and all(self._prefilter.rules_out(folded(p.text)) for p in passages):
            return iter(())
        return self._texts.search(passages)

    def in_record(self, line: int, record: Any, *, keys: bool = False) -> Iterator[Hit]:
        """The cases that the record agrees with as a row and, with `keys`, those whose key it has."""
        if self.index.tables:
            from holdout_guard.cases.cells import cells_of

            cells = cells_of(record)
            for table, common in self._common_columns(tuple(cells)):
                for case, rarity in self._rows[table].matches(common, cells):
                    yield Hit(line, line, case, "row", rarity=rarity)
        if keys and self.key:
            from holdout_guard.cases.cells import key_hash

            known, cases = self.index.numbers("keys", "Q"), self.index.numbers("key_cases")
            for key in filter(None, (key_hash(item) for value in self.key.everywhere(record) for item in items(value))):
                yield from (
                    Hit(line, line, case, "key") for case in cases[bisect_left(known, key) : bisect_right(known, key)]
                )

    def _compare_columns(self, columns: tuple[str, ...]) -> list[tuple[int, tuple[str, ...]]]:
        """A record is compared if it has half of a table's columns, or has four of them and little else."""
        found, own = [], set(columns)
        for number, names in enumerate(self.index.tables):
            common = tuple(name for name in names if name in own)
            if len(common) >= max(2, min(len(names) / 2, max(4, len(columns) - 2))):
                found.append((number, common))
        return found

    def masked(self, text: str) -> str:
        """The text with whatever it quotes of a case blanked out."""
        pieces = text.split(" ")
        lines = "\n".join(piece.replace("\n", " ") for piece in pieces)
        whole = text.replace("\n", " ")
        passages = [Passage(part.encode("utf-8", "replace"), 0, is_data=part is whole) for part in (lines, whole)]
        hits = list(self.in_text(passages))
        hidden = {place for number, hit in hits if not number for place in range(hit.line, hit.last_line + 1)}
        runs = groupby(range(len(pieces)), lambda place: place in hidden if hidden else bool(hits))
        return " ".join("[case text]" if hide else " ".join(pieces[place] for place in run) for hide, run in runs)
