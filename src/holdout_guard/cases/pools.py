"""Reads the tables of an evaluation by pools: which examples each member holds, and where prompts run too far."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import lru_cache
from itertools import chain, pairwise
from typing import Any

from holdout_guard.cases.set_files import describes_data, is_set_metadata
from holdout_guard.content import tables
from holdout_guard.content.archives import is_archive
from holdout_guard.content.dates import parse_date
from holdout_guard.content.storage import Store
from holdout_guard.content.values import MISSING, Field, canonical
from holdout_guard.core.errors import FormatError
from holdout_guard.core.paths import PathSet, is_junk_file
from holdout_guard.core.tree import Disk, Entry, Tree

_END: tables.Row = (0, None)  # follows a table's last row
_FOOTERS = frozenset({"total", "totals", "sum", "grand total"})


def _is_footer(key: str, record: Any) -> bool:
    """Tells whether a table's last row is one of totals, which has only sums and empty cells beside its name."""
    others = [text for text in map(canonical, record.values()) if text != key]
    return key in _FOOTERS and "" in others and not any(map(str.isalpha, "".join(others)))


class Tables:
    """The tables under some paths, in git or ignored on disk."""

    def __init__(self, tree: Tree, disk: Disk | None, paths: PathSet) -> None:
        self._store = Store(tree, disk)
        self._paths = paths
        found = self._store.find(paths)
        self.others = [path for path in found if not is_junk_file(path) and not is_set_metadata(path)]
        self.files = {path: found[path] for path in sorted(self.others) if self._may_hold_rows(path, found[path])}
        self.absent: list[str] = []
        self.keyless: dict[str, int] = {}  # the first line of a row with a blank key, by path

    def _may_hold_rows(self, path: str, entry: Entry | None) -> bool:
        if path.endswith(".dvc") or is_archive(path) or (entry is not None and entry.is_submodule):
            return True
        return tables.has_columns(path) and (path in self._paths.patterns or not describes_data(path))

    def rows(self, wanted: Sequence[str]) -> Iterator[tuple[str, Iterator[tables.Row]]]:
        """Yields each table's path and rows, and notes the tables that are absent."""
        for content in self._store.contents(self.files.items(), self._paths):
            if content.gap and not content.gap.may_close:
                raise FormatError(content.path, None, content.gap.cause)
            if content.gap:
                self.absent.append(content.path)
            elif tables.has_columns(content.path) and (content.path in self.files or not describes_data(content.path)):
                yield content.path, tables.rows(content.path, content.chunks, wanted)

    def keys(self, name: str) -> Iterator[tuple[str, str, int]]:
        """Yields each row's key, path and line. Raises FormatError rather than pass over a table with no such field."""
        get = Field(name).get
        for path, rows in self.rows([name]):
            for (line, record), following in pairwise(chain(rows, [_END])):
                if (value := get(record)) is MISSING:
                    raise FormatError(path, line, f"this row has no field `{name}`")
                key = canonical(value)
                if "e+" in key and re.fullmatch(r"\d[.,]?\d*e\+\d+", key):
                    raise FormatError(path, line, f"`{name}` is in scientific notation, so it has lost digits")
                if not key:
                    self.keyless.setdefault(path, line)
                elif following is not _END or not _is_footer(key, record):
                    yield key, path, line


Moment = tuple[float, ...] | tuple[datetime, ...]  # its possible readings


@lru_cache(maxsize=1 << 16)
def _readings(text: str) -> Moment:
    """Returns the number or the dates that the text can mean. Eight digits such as 20260409 are a date."""
    is_number = re.fullmatch(r"\s*-?\d{1,18}(?:[.,]\d+)?\s*", text)
    if is_number and not re.fullmatch(r"\s*(19|20)\d\d[01]\d[0-3]\d\s*", text):
        return (float(text.replace(",", ".")),)
    return parse_date(text)


class CutCheck:
    """Compares times with cuts in one table. Whether 03/04 has its day first is learnt from the table's other dates."""

    def __init__(self, path: str, time: str, cut: str) -> None:
        self._path = path
        self._time, self._cut = Field(time), Field(cut)
        self._first_parts: set[str] = set()  # "day" or "month", as the dates that leave no doubt have it
        self._unclear: dict[tuple[str, str], list[int]] = {}  # lines, by their time and cut
        self.late: list[int] = []

    def add(self, line: int, record: Any) -> None:
        for value in self._times(record):
            time = self._checked_text(line, self._time, value)
            cut = self._checked_text(line, self._cut, self._cut.get(record))
            verdicts = self._verdicts(line, _readings(time), _readings(cut))
            if len(verdicts) > 1:
                self._unclear.setdefault((time, cut), []).append(line)
            elif True in verdicts:
                self.late.append(line)

    def _times(self, record: Any) -> list[Any]:
        """Returns the record's own time, or else those of the events that it lists, or else MISSING."""
        own = self._time.get(record)
        if own is not MISSING or not isinstance(record, dict):
            return [own]
        events = chain.from_iterable(cell for cell in record.values() if isinstance(cell, list))
        times = [time for time in map(self._time.get, events) if time is not MISSING]
        return times or [MISSING]

    def _checked_text(self, line: int, field: Field, value: Any) -> str:
        text = str(value)
        readings = () if value is MISSING else _readings(text)
        if not readings:
            problem = "is missing" if value is MISSING or not canonical(value) else "is neither a date nor a number"
            raise FormatError(self._path, line, f"`{field.name}` {problem}")
        if len(readings) == 1:
            self._learn_order(text)
        return text

    def _learn_order(self, date: str) -> None:
        start = re.match(r"\s*(\d\d?)[-/](\d\d?)[-/]", date)
        if start is None:
            return
        if int(start[1]) > 12:
            self._first_parts.add("day")
        elif int(start[2]) > 12:
            self._first_parts.add("month")

    def _verdicts(self, line: int, times: Any, cuts: Any) -> set[bool]:
        """Returns whether the time is at or past the cut, by each pair of their readings."""
        if type(times[0]) is not type(cuts[0]):
            raise FormatError(self._path, line, "of the time and the cut, one is a date and the other a number")
        return {time >= cut for time in times for cut in cuts}

    def finish(self) -> list[int]:
        """Returns the lines at or past their cut."""
        for (time, cut), lines in self._unclear.items():
            if len(self._first_parts) != 1:
                cause = "a date could have its day or its month first: write YYYY-MM-DD"
                raise FormatError(self._path, lines[0], cause)
            if True in self._verdicts(lines[0], self._settled(time), self._settled(cut)):
                self.late += lines
        return sorted(set(self.late))

    def _settled(self, text: str) -> Any:
        """Returns the readings that have their day and month in the table's order."""
        readings: Any = _readings(text)
        first = re.search(r"\d+", text)
        if len(readings) == 1 or not first:
            return readings
        if "day" in self._first_parts:
            fitting = [date for date in readings if date.day == int(first[0])]
        else:
            fitting = [date for date in readings if date.month == int(first[0])]
        return fitting or readings
