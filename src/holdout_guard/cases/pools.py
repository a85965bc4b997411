"""Reads the tables of an evaluation by pools: which examples each member holds, and where prompts run too far."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import lru_cache
from itertools import chain, pairwise
from typing import Any

from holdout_guard.cases.reader import describes_data, is_set_metadata
from holdout_guard.content import tables
from holdout_guard.content.archives import is_archive
from holdout_guard.content.dates import parse_date
from holdout_guard.content.storage import Store
from holdout_guard.content.values import MISSING, Field, canonical
from holdout_guard.core.errors import FormatError
from holdout_guard.core.paths import PathSet, is_junk_file
from holdout_guard.core.tree import Disk, Tree

_FOOTERS = frozenset({"total", "totals", "sum", "grand total"})


def _is_footer(key: str, record: Any) -> bool:
    """Asked of a table's last row. A spreadsheet's row of totals has only sums and empty cells beside its name."""
    others = [text for value in record.values() if (text := canonical(value)) != key]
    return key in _FOOTERS and "" in others and not any(map(str.isalpha, "".join(others)))


class Tables:
    """The tables under some paths, in git or ignored on disk."""

    def __init__(self, tree: Tree, disk: Disk | None, paths: PathSet) -> None:
        self._store, self._paths = Store(tree, disk), paths
        found = self._store.find(paths)
        self.others = [path for path in found if not is_junk_file(path) and not is_set_metadata(path)]
        is_named = set(paths).__contains__
        named = (p for p in self.others if tables.table_kind(p) and (is_named(p) or not describes_data(p)))
        holders = (
            p for p in self.others if p.endswith(".dvc") or is_archive(p) or ((e := found[p]) and e.is_submodule)
        )
        self.files = {p: found[p] for p in sorted([*named, *holders])}
        self.absent: list[str] = []
        self.keyless: dict[str, int] = {}  # the first line of a row with a blank key, by path

    def rows(self, wanted: Sequence[str]) -> Iterator[tuple[str, Iterator[tables.Row]]]:
        for content in self._store.contents(self.files.items(), self._paths):
            if content.gap and not content.gap.may_close:
                raise FormatError(content.path, None, content.gap.cause)
            if content.gap:
                self.absent.append(content.path)
            elif tables.table_kind(content.path) and (content.path in self.files or not describes_data(content.path)):
                yield content.path, tables.rows(content.path, content.chunks, wanted)

    def keys(self, name: str) -> Iterator[tuple[str, str, int]]:
        """(key, path, line). Raises FormatError rather than pass over a table that has no such field."""
        get = Field(name).get
        for path, rows in self.rows([name]):
            for (line, record), following in pairwise(chain(rows, [(0, None)])):
                if (value := get(record)) is MISSING:
                    raise FormatError(path, line, f"this row has no field `{name}`")
                key = canonical(value)
                if "e+" in key and re.fullmatch(r"\d[.,]?\d*e\+\d+", key):
                    raise FormatError(path, line, f"`{name}` is in scientific notation, so it has lost digits")
                if not key:
                    self.keyless.setdefault(path, line)
                elif following[0] or not _is_footer(key, record):
                    yield key, path, line


Moment = tuple[float, ...] | tuple[datetime, ...]  # its possible readings


@lru_cache(maxsize=1 << 16)
def _readings(text: str) -> Moment:
    if re.fullmatch(r"\s*-?\d{1,18}(?:[.,]\d+)?\s*", text) and not re.fullmatch(
        r"\s*(19|20)\d\d[01]\d[0-3]\d\s*", text
    ):
        return (float(text.replace(",", ".")),)
    return parse_date(text)


class CutCheck:
    """Compares times with cuts in one table. Whether 03/04 has its day first is learnt from the table's other dates."""

    def __init__(self, path: str, time: str, cut: str) -> None:
        self._path, self._fields = path, (Field(time), Field(cut))
        self._day_first: set[bool] = set()
        self._unclear: dict[tuple[str, str], list[int]] = {}
        self.late: list[int] = []

    def add(self, line: int, record: Any) -> None:
        time, cut = (field.get(record) for field in self._fields)
        cells = record.values() if time is MISSING and isinstance(record, dict) else ()
        events = [event for cell in cells if isinstance(cell, list) for event in cell]
        for moment in [t for event in events if (t := self._fields[0].get(event)) is not MISSING] or [time]:
            texts = self._text(line, 0, moment), self._text(line, 1, cut)
            verdicts = self._verdicts(line, *map(_readings, texts))
            if len(verdicts) > 1:
                self._unclear.setdefault(texts, []).append(line)
            elif True in verdicts:
                self.late.append(line)

    def _text(self, line: int, which: int, value: Any) -> str:
        text = str(value)
        if value is MISSING or not (readings := _readings(text)):
            problem = "is missing" if value is MISSING or not canonical(value) else "is neither a date nor a number"
            raise FormatError(self._path, line, f"`{self._fields[which].name}` {problem}")
        if len(readings) == 1 and not text[:4].isdigit() and (order := re.match(r"\s*(\d\d?)[-/](\d\d?)[-/]", text)):
            self._day_first.update([int(order[1]) > 12] if max(map(int, order.groups())) > 12 else [])
        return text

    def _verdicts(self, line: int, times: Any, cuts: Any) -> set[bool]:
        if type(times[0]) is not type(cuts[0]):
            raise FormatError(self._path, line, "of the time and the cut, one is a date and the other a number")
        return {time >= cut for time in times for cut in cuts}

    def finish(self) -> list[int]:
        """The lines at or past their cut."""
        for texts, lines in self._unclear.items():
            if len(self._day_first) != 1:
                raise FormatError(
                    self._path, lines[0], "a date could have its day or its month first: write YYYY-MM-DD"
                )
            if True in self._verdicts(lines[0], *map(self._settled, texts)):
                self.late += lines
        return sorted(set(self.late))

    def _settled(self, text: str) -> Any:
        readings: Any = _readings(text)
        first = re.search(r"\d+", text)
        if len(readings) == 1 or not first:
            return readings
        return [r for r in readings if (r.day if True in self._day_first else r.month) == int(first[0])] or readings
