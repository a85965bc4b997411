"""Tables in Parquet files and Excel workbooks."""

import csv
import io
import warnings
from collections.abc import Iterator, Sequence
from typing import IO, Any

from holdout_guard.content.archives import Allowance, ChunkReader, seekable
from holdout_guard.content.formats.table_csv import csv_rows
from holdout_guard.core.errors import FormatError, MissingExtra


def parquet_rows(path: str, chunks: Iterator[bytes]) -> Iterator[tuple[int, Any]]:
    with seekable(chunks) as file:
        yield from enumerate((record for batch in parquet_batches(path, file) for record in batch.to_pylist()), 1)


def parquet_batches(path: str, file: IO[bytes]) -> Iterator[Any]:
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError:
        raise MissingExtra(
            path, None, "reading Parquet takes the `parquet` extra: install pyarrow beside holdout-guard"
        ) from None
    try:
        table = pyarrow.parquet.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
        for batch in table.iter_batches(max(1, min(2000, 100_000 // max(1, len(table.schema_arrow))))):
            batch.validate(full=True)
            yield batch
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError):
        raise FormatError(path, None, "is not a readable Parquet file") from None


def workbook_rows(path: str, chunks: Iterator[bytes], wanted: Sequence[str]) -> Iterator[tuple[int, Any]]:
    return ((row, record) for _, row, record in sheet_rows(path, chunks, wanted))


def sheet_rows(path: str, chunks: Iterator[bytes], wanted: Sequence[str] = ()) -> Iterator[tuple[str, int, Any]]:
    """(sheet, row, record). Each sheet is read as CSV, since people put titles and blank rows in both."""
    import zipfile

    import openpyxl

    allowance = Allowance(path)
    with seekable(allowance.earning(chunks)) as file, warnings.catch_warnings(action="ignore"):
        try:
            allowance.spend(sum(member.file_size for member in zipfile.ZipFile(file).infolist()))
            for sheet in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets:
                sheet.reset_dimensions()  # The size that a file states for a sheet is often wrong.
                lines = ChunkReader(map(_csv_line, sheet.iter_rows(values_only=True)))
                text = io.TextIOWrapper(io.BufferedReader(lines), "utf-8")
                yield from ((sheet.title, *row) for row in csv_rows(path, text, wanted, tabs=False))
        except (FormatError, MemoryError):
            raise
        except Exception:  # A damaged workbook makes openpyxl raise errors of almost any type.
            raise FormatError(path, None, "is not a readable workbook: save it as .xlsx or CSV") from None


def _csv_line(cells: Sequence[Any]) -> bytes:
    line = io.StringIO()
    csv.writer(line, quoting=csv.QUOTE_ALL).writerow(
        "" if cell is None else " ".join(str(cell).split()) for cell in cells
    )
    return line.getvalue().encode("utf-8", "replace")
