"""Tables in Excel workbooks. Each sheet is read as CSV, since people put titles and blank rows in both."""

import csv
import io
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from typing import Any

from holdout_guard.content.archives import Allowance, as_file, seekable
from holdout_guard.content.formats.table import Row, TableFile
from holdout_guard.content.formats.table_csv import csv_rows
from holdout_guard.core.errors import FormatError


def rows(table: TableFile) -> Iterator[Row]:
    return (row for _, row in sheet_rows(table.path, table.chunks, table.wanted))


def sheet_rows(path: str, chunks: Iterator[bytes], wanted: Sequence[str] = ()) -> Iterator[tuple[str, Row]]:
    """Yields the rows of every sheet, each with its sheet's title."""
    import openpyxl

    allowance = Allowance(path)
    with seekable(allowance.earning(chunks)) as file, warnings.catch_warnings(action="ignore"):
        try:
            allowance.spend(sum(member.file_size for member in zipfile.ZipFile(file).infolist()))
            for sheet in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets:
                sheet.reset_dimensions()  # The size that a file states for a sheet is often wrong.
                lines = map(_csv_line, sheet.iter_rows(values_only=True))
                for row in csv_rows(path, io.TextIOWrapper(as_file(lines), "utf-8"), wanted, tabs=False):
                    yield sheet.title, row
        except (FormatError, MemoryError):
            raise
        except Exception:  # A damaged workbook makes openpyxl raise errors of almost any type.
            raise FormatError(path, None, "is not a readable workbook: save it as .xlsx or CSV") from None


def _csv_line(cells: Sequence[Any]) -> bytes:
    texts = ("" if cell is None else " ".join(str(cell).split()) for cell in cells)
    line = io.StringIO()
    csv.writer(line, quoting=csv.QUOTE_ALL).writerow(texts)
    return line.getvalue().encode("utf-8", "replace")
