"""Writes a file again, in its own format, without some of its records. Every other record keeps its bytes."""

import codecs
import io
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from copy import copy
from functools import partial
from importlib import import_module
from itertools import chain, count, islice, pairwise
from typing import IO, Any

from holdout_guard.content import tables
from holdout_guard.content.archives import ChunkReader, compression_of, decompressed, is_archive, seekable
from holdout_guard.content.formats.table_json import json_values
from holdout_guard.content.formats.table_parquet import parquet_batches
from holdout_guard.content.formats.table_workbook import sheet_rows
from holdout_guard.content.gaps import BadLine
from holdout_guard.content.storage import is_pointer
from holdout_guard.content.text import is_binary, text_of, unicode_codec
from holdout_guard.core.errors import FormatError
from holdout_guard.core.files import CHUNK
from holdout_guard.overlap.corpus import has_one_value_a_line, is_record

Opener = Callable[[], Iterator[bytes]]  # gives a file's content from its start, as often as it is called


def write_without(
    path: str, stored: Opener, dropped: dict[str, set[int]], out: IO[bytes], wanted: Sequence[str]
) -> None:
    """`dropped` holds the numbers of the records, from 1, by the path of the file or of each member of an archive."""
    if not dropped:
        out.writelines(stored())
        return
    start = next(stored(), b"")
    if is_pointer(path, start):
        raise FormatError(path, None, "it is a pointer: check out its content first")
    with ExitStack() as stack:
        if compression := compression_of(start):
            out = stack.enter_context(import_module(compression.module).open(_Unclosed(out), "wb"))

        def content() -> Iterator[bytes]:
            return decompressed(path, stored())

        if is_archive(path):
            _zip(path, content, dropped, out, wanted)
        else:
            _WRITERS.get(tables.table_kind(path), _table)(path, content, dropped[path], out, wanted)


class _Unclosed(io.RawIOBase):
    """A compressor would close the file that it writes to, and would put that file's name in its header."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def writable(self) -> bool:
        return True

    def write(self, content: Any) -> int:
        self._file.write(content)
        return len(content)


def _zip(path: str, content: Opener, dropped: dict[str, set[int]], out: IO[bytes], wanted: Sequence[str]) -> None:
    import zipfile

    if not path.lower().endswith(".zip"):
        raise FormatError(path, None, "a tar file cannot be rewritten: unpack it first")
    with seekable(content()) as file, zipfile.ZipFile(file) as source, zipfile.ZipFile(out, "w") as target:

        def read(member: zipfile.ZipInfo) -> Iterator[bytes]:
            with source.open(member) as packed:
                yield from iter(partial(packed.read, CHUNK), b"")

        for member in source.infolist():
            name = f"{path}/{member.filename}"
            own = {inner: numbers for inner, numbers in dropped.items() if f"{inner}/".startswith(f"{name}/")}
            if (
                own.keys() == {name}
                and not tables.table_kind(name)
                and is_binary(next(decompressed(name, read(member))))
            ):
                continue
            with target.open(copy(member), "w", force_zip64=member.file_size > 1 << 30) as written:
                write_without(name, partial(read, member), own, written, wanted)


def _lines(content: Opener) -> Iterator[tuple[bytes, bytes]]:
    """Each line as it is stored, and as bytes in which ASCII is itself."""
    codec = unicode_codec(next(content(), b"")[: 1 << 12])
    if codec in ("utf_16", "utf_32"):
        codec += "_le" if next(content())[0] == 0xFF else "_be"
    else:
        codec = "latin_1"
    for line in io.TextIOWrapper(io.BufferedReader(ChunkReader(content())), codec, "surrogatepass", newline=""):
        stored = line.encode(codec, "surrogatepass")
        yield (
            stored,
            stored.removeprefix(b"\xef\xbb\xbf")
            if codec == "latin_1"
            else line.lstrip("\ufeff").encode("utf-8", "replace"),
        )


def _without_lines(content: Opener, is_dropped: Callable[[int, bytes], bool], out: IO[bytes]) -> None:
    for number, (stored, line) in enumerate(_lines(content), 1):
        if not is_dropped(number, line):
            out.write(stored)
        elif number == 1:  # The byte-order mark belongs to the file, and not to its first record.
            out.write(next((mark for mark in _MARKS if stored.startswith(mark)), b""))


def _text(path: str, content: Opener, records: set[int], out: IO[bytes], wanted: Sequence[str]) -> None:
    start = next(content(), b"")
    if is_binary(start):
        raise FormatError(path, None, "the whole file is a copy")
    if b"\0" in start[:64] and unicode_codec(start[: 1 << 12]) not in ("utf_16", "utf_32"):
        raise FormatError(path, None, "it is UTF-16 with no byte-order mark: save it as UTF-8")
    _without_lines(content, lambda number, _: number in records, out)


def _json_lines(path: str, content: Opener, records: set[int], out: IO[bytes], wanted: Sequence[str]) -> None:
    if not has_one_value_a_line(next(content(), b"")):
        _json(path, content, records, out, wanted)
        return
    numbers = count(1)
    _without_lines(content, lambda _, line: is_record(line) and next(numbers) in records, out)


def _table(path: str, content: Opener, records: set[int], out: IO[bytes], wanted: Sequence[str]) -> None:
    """A record's lines run up to the start of the next one."""
    starts = chain((line for line, _ in tables.rows(path, content(), wanted, gaps=[], rest=True)), [sys.maxsize])
    ends: dict[int, int] = {}
    previous = 0
    for number, (start, end) in enumerate(pairwise(starts), 1):
        if number in records and (start in (previous, end)):
            raise FormatError(path, None, "its records are not a plain list: save it as JSON Lines")
        ends |= {start: end} if number in records else {}
        previous = start
    until = 0

    def is_dropped(number: int, _: bytes) -> bool:
        nonlocal until
        until = ends.get(number, until)
        return number < until

    _without_lines(content, is_dropped, out)


def _json(path: str, content: Opener, records: set[int], out: IO[bytes], wanted: Sequence[str]) -> None:
    values = json_values(path, text_of(path, content()), [], as_written=True)
    first = next(values)
    if not first[2]:
        if (
            next(values, None) is None
            and sum(1 for _ in islice(tables.rows(path, content(), wanted, gaps=[], rest=True), 2)) > 1
        ):
            raise FormatError(path, None, "its records lie inside an object: save them as JSON Lines")
        _table(path, content, records, out, wanted)
        return
    kept = (text for number, (_, text, _) in enumerate(chain([first], values), 1) if number not in records)
    out.write(b"[")
    for number, text in enumerate(kept):
        if isinstance(text, BadLine):
            raise FormatError(path, None, "it is not valid JSON")
        out.write(f"{',' if number else ''}\n  {text}".encode("utf-8", "replace"))
    out.write(b"\n]\n")


def _parquet(path: str, content: Opener, records: set[int], out: IO[bytes], wanted: Sequence[str]) -> None:
    import pyarrow.parquet

    first = 1
    with seekable(content()) as file:
        schema = pyarrow.parquet.read_schema(file)
        with pyarrow.parquet.ParquetWriter(_Unclosed(out), schema) as writer:
            for batch in parquet_batches(path, file):
                writer.write_batch(batch.filter([n not in records for n in range(first, first + len(batch))]))
                first += len(batch)


def _workbook(path: str, content: Opener, records: set[int], out: IO[bytes], wanted: Sequence[str]) -> None:
    import openpyxl
    from openpyxl.utils import get_column_letter

    rows = [(sheet, row) for n, (sheet, (row, _)) in enumerate(sheet_rows(path, content(), wanted), 1) if n in records]
    with seekable(content()) as file:
        book = openpyxl.load_workbook(file)
    if any(cell.data_type == "f" for sheet in book.worksheets for row in sheet.iter_rows() for cell in row):
        raise FormatError(path, None, "it has formulas, which would point at the wrong rows: save it as CSV")
    for sheet in book.worksheets:  # Deleting the rows one by one would take time that grows with their square.
        gone, removed = {row for title, row in rows if title == sheet.title}, 0
        last, width = sheet.max_row, get_column_letter(sheet.max_column)
        for row in range(min(gone, default=last + 1), last + 1):
            if row in gone:
                removed += 1
            else:
                sheet.move_range(f"A{row}:{width}{row}", rows=-removed)
        if removed:
            sheet.delete_rows(last - removed + 1, removed)
    book.save(out)


_MARKS = (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE, codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_WRITERS = {None: _text, "jsonl": _json_lines, "json": _json, "parquet": _parquet, "workbook": _workbook}
