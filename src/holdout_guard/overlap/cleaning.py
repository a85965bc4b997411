"""Writes each input again without the records that were found. Every other record keeps its bytes."""

import codecs
import io
import os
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
from holdout_guard.content.gaps import BadLine, Gap, GapKind
from holdout_guard.content.storage import is_pointer
from holdout_guard.content.table_binary import parquet_batches, sheet_rows
from holdout_guard.content.table_json import json_values
from holdout_guard.content.text import is_binary, unicode_codec
from holdout_guard.core.errors import FormatError, UsageError
from holdout_guard.core.files import CHUNK, file_chunks, new_file
from holdout_guard.overlap.corpus import Input, has_one_value_a_line, is_record
from holdout_guard.overlap.survey import Survey

Opener = Callable[[], Iterator[bytes]]  # gives a file's content from its start, as often as it is called


class Cleaner:
    def __init__(self, folder: str, inputs: Sequence[Input], given: Sequence[str]) -> None:
        """Refuses before the search starts, so that no hours are lost."""
        self._folder, real = folder, os.path.realpath(folder)
        if os.path.lexists(folder) and not os.path.isdir(folder):
            raise UsageError(f"--clean takes a folder, and {folder} is a file")
        for path in given:
            own = os.path.realpath(path if os.path.isdir(path) else os.path.dirname(os.path.abspath(path)))
            if real == own or (os.path.isdir(path) and real.startswith(os.path.join(own, ""))):
                raise UsageError(f"--clean may not write into the folder of its input {path}: give another folder")
        names: dict[str, str] = {}
        for one in inputs:
            if (other := names.setdefault(one.name.lower(), one.path)) != one.path:
                raise UsageError(f"{other} and {one.path} would both be written as {one.name}: clean them one by one")
            if os.path.lexists(output := os.path.join(folder, one.name)):
                raise UsageError(f"{output} exists, and --clean replaces nothing: remove it, or give another folder")

    def write(self, survey: Survey) -> list[str]:
        """Returns the files written. One that could not be wholly searched, or cannot be rewritten, is left out."""
        dropped: dict[Input, dict[str, set[int]]] = {}
        for path, hit in survey.found:
            dropped.setdefault(survey.input_of[path], {}).setdefault(path, set()).update(
                range(hit.line, hit.last_line + 1)
            )
        unread = {survey.input_of.get(gap.path) for gap in survey.gaps if gap.kind is not GapKind.MALFORMED}
        is_set_read = survey.index.recognisable and not survey.index.unread
        written = []
        for one in (one for one in survey.inputs if is_set_read and one not in unread):
            output = os.path.join(self._folder, one.name)
            try:
                if not os.path.isfile(one.path):
                    raise FormatError(one.path, None, "it is a pipe, and cannot be read a second time")
                with new_file(output) as file:
                    _rewrite(one.path, partial(file_chunks, one.path), dropped.get(one, {}), file, survey.wanted(one))
                written.append(output)
            except FormatError as error:
                survey.gaps.append(
                    Gap(one.path, GapKind.UNREADABLE, f"it was searched, but not written: {error.cause}")
                )
        return written


def _rewrite(path: str, stored: Opener, dropped: dict[str, set[int]], out: IO[bytes], wanted: Sequence[str]) -> None:
    if not dropped:
        out.writelines(stored())
        return
    start = next(stored(), b"")
    if is_pointer(path, start):
        raise FormatError(path, None, "it is a pointer: check out its content first")
    with ExitStack() as stack:
        if compression := compression_of(start):
            out = stack.enter_context(import_module(compression[1]).open(_Unclosed(out), "wb"))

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
                _rewrite(name, partial(read, member), own, written, wanted)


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
    values = json_values(path, tables.text_of(path, content()), [], as_written=True)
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

    rows = [(sheet, row) for n, (sheet, row, _) in enumerate(sheet_rows(path, content(), wanted), 1) if n in records]
    with seekable(content()) as file:
        book = openpyxl.load_workbook(file)
    if any(cell.data_type == "f" for sheet in book.worksheets for row in sheet.iter_rows() for cell in row):
        raise FormatError(path, None, "it has formulas, which would point at the wrong rows: save it as CSV")
    for sheet, row in reversed(rows):
        book[sheet].delete_rows(row)
    book.save(out)


_MARKS = (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE, codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_WRITERS = {None: _text, "jsonl": _json_lines, "json": _json, "parquet": _parquet, "workbook": _workbook}
