"""Compares a corpus's training files with the set by the keys in their names, and by their times."""

import os

from holdout_guard.cases.groups.late_rows import LateRows, TimeScanner
from holdout_guard.cases.hits import CaseHit, Tally
from holdout_guard.cases.name_keys import NameKeys
from holdout_guard.cases.set_reader import SetReader
from holdout_guard.content.gaps import Gap
from holdout_guard.content.storage import Content


class GroupSearch:
    """Adds to the tally and the gaps of a search that has counted each file's records already."""

    def __init__(self, reader: SetReader, tally: Tally, gaps: list[Gap]) -> None:
        self._index, self._tally, self._gaps = reader.index, tally, gaps
        self._names = reader.name_keys
        field = reader.held_out.cases.time
        self._times = TimeScanner(reader, field) if field else None
        self.has_work = bool(self._names or self._times)

    def compare(self, content: Content) -> None:
        if self._names:
            self._compare_name(self._names, content.path)
        if self._times and not content.gap:
            for found in self._times.in_content(content):
                if isinstance(found, LateRows):
                    self._add_late_rows(found)
                else:
                    self._gaps.append(found)

    def gaps_of_the_set(self) -> list[Gap]:
        of_names = self._names.gaps_of_the_set() if self._names else []
        return of_names + (self._times.start.gaps if self._times else [])

    def _compare_name(self, names: NameKeys, path: str) -> None:
        """A name stands for all of the file's records."""
        with_slashes = path.replace(os.sep, "/")
        last = max(self._tally.rows[path], 1)
        self._tally.add(path, [hit._replace(line=1, last_line=last) for hit in names.hits(with_slashes)])
        if gap := names.gap(with_slashes):
            self._gaps.append(gap._replace(path=path))

    def _add_late_rows(self, late: LateRows) -> None:
        case_path, number = late.first_case
        first = self._index.first_case(case_path) + number - 1
        self._tally.add(late.path, [CaseHit(row.record, row.record, first, "time") for row in late.rows])
