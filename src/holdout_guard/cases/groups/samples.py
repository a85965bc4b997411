"""Takes enough of a table to judge its columns by."""

from collections.abc import Iterable
from typing import Any

from holdout_guard.content.values import canonical, field_name

_MOST_CELLS = 600_000
_MOST_ROWS = 50_000
_LONGEST = 100  # characters of a value that are compared


class Sample:
    """The first rows of some tables, by column. A column has the first spelling of its name that was met."""

    def __init__(self) -> None:
        self.files: list[int] = []  # for each row, the number of its table
        self._columns: dict[str, list[str]] = {}
        self._spellings: dict[str, str] = {}

    def add(self, records: Iterable[Any], share: float = 1.0) -> None:
        """Adds the start of one table, which gets this share of the room."""
        file = self.files[-1] + 1 if self.files else 0
        cells_taken = 0
        for rows_taken, record in enumerate(records):
            if rows_taken >= share * _MOST_ROWS or cells_taken >= share * _MOST_CELLS:
                break
            cells = flat_cells(record)
            cells_taken += len(cells)
            for name, value in cells.items():
                self._put(name, value)
            self.files.append(file)

    def _put(self, name: str, value: Any) -> None:
        column = self._columns.setdefault(self._spellings.setdefault(field_name(name), name), [])
        row = len(self.files)
        if len(column) <= row:
            column += [""] * (row - len(column))
            column.append(canonical(value[:_LONGEST] if isinstance(value, str | bytes) else value))

    def columns(self, left_out: Iterable[str | None] = ()) -> dict[str, list[str]]:
        unwanted = {field_name(name) for name in left_out if name}
        rows = len(self.files)
        return {
            name: values + [""] * (rows - len(values))
            for name, values in self._columns.items()
            if field_name(name) not in unwanted and len(values) > rows / 10
        }


def flat_cells(record: Any) -> dict[str, Any]:
    """Returns a record's values by the names that a policy would give them, such as `meta.patient`."""
    if not isinstance(record, dict):
        return {}
    cells = {}
    for name, value in record.items():
        if isinstance(value, dict):
            cells.update({f"{name}.{inner}": part for inner, part in value.items()})
        else:
            cells[str(name)] = value
    return cells
