"""Finds the files of a corpus, and cuts them into batches that any process can search."""

import json
import os
from collections.abc import Iterator, Sequence
from itertools import chain, filterfalse
from typing import Any, NamedTuple

from holdout_guard.content import tables
from holdout_guard.content.blocks import BLOCK, blocks
from holdout_guard.content.formats.table_json import MAX_VALUE
from holdout_guard.content.gaps import BadLine, Gap, GapKind, malformed, until_broken
from holdout_guard.core.errors import FormatError, UsageError
from holdout_guard.core.files import files_below
from holdout_guard.core.paths import is_junk_file


class Input(NamedTuple):
    path: str  # as the user would type it
    name: str  # its own name, or its path within the folder that was given
    size: int


class Batch(NamedTuple):
    """Part of a file: lines of text, lines of JSON that have yet to be parsed, or records."""

    path: str
    first: int  # the number of its first record
    line: int = 1
    text: bytes = b""
    is_json: bool = False
    records: Sequence[Any] = ()


def find_inputs(paths: Sequence[str], gaps: list[Gap]) -> list[Input]:
    found: dict[str, Input] = {}
    for given in paths:
        if not os.path.exists(given):
            raise UsageError(f"there is no file or folder {given}")
        is_folder = os.path.isdir(given)
        for name in filterfalse(is_junk_file, files_below(given)) if is_folder else [os.path.basename(given)]:
            path = os.path.join(given, name) if is_folder else given
            if os.path.isfile(path) or not is_folder:
                found.setdefault(os.path.realpath(path), Input(path, name, os.path.getsize(path)))
            else:
                gaps.append(Gap(path, GapKind.UNREADABLE, "is a link to nothing, a closed folder or a special file"))
    return list(found.values())


def batches(path: str, chunks: Iterator[bytes], gaps: list[Gap], wanted: Sequence[str]) -> Iterator[Batch]:
    """Of one file, or of one member of an archive. A fault ends the file, and what came before it is kept."""
    kind, chunks = tables.table_kind(path), until_broken(chunks, gaps)
    try:
        if kind == "jsonl":
            first = next(chunks, b"")
            chunks, kind = chain([first], chunks), "lines" if has_one_value_a_line(first) else kind
        if kind is None:
            yield from (Batch(path, line, line, text) for line, text in blocks(path, chunks, gaps, overlapping=True))
        elif kind == "lines":
            number = 1
            for line, text in blocks(path, chunks, gaps, overlapping=False, longest=MAX_VALUE):
                yield Batch(path, number, line, text, is_json=True)
                number += sum(map(is_record, text.split(b"\n")))
        else:
            yield from _record_batches(path, tables.rows(path, chunks, wanted, gaps=gaps, rest=True))
    except FormatError as error:
        gaps.append(Gap.of(error))


def has_one_value_a_line(start: bytes) -> bool:
    """A file that is named JSON Lines may hold one array, or records that are spread over lines."""
    first = start.lstrip(b"\xef\xbb\xbf \t\r\n").partition(b"\n")[0].strip()
    return first.startswith(b'{"') and not first.endswith((b",", b"[", b"{")) if first else False


def is_record(line: bytes) -> bool:
    return line.startswith(b"{") or (bool(line := line.strip()) and not line.startswith((b"#", b"//", b"```")))


def _record_batches(path: str, rows: Iterator[tables.Row]) -> Iterator[Batch]:
    first, size = 1, 0
    records: list[Any] = []
    try:
        for _, record in rows:
            records.append(record)
            size += 200 + sum(map(len, tables.strings(record)))
            if size >= BLOCK:
                yield Batch(path, first, records=records)
                first, size, records = first + len(records), 0, []
    except FormatError:
        yield Batch(path, first, records=records)
        raise
    yield Batch(path, first, records=records)


def records_of(batch: Batch, gaps: list[Gap]) -> Sequence[Any]:
    if not batch.is_json:
        return batch.records
    records, decode = [], json.JSONDecoder(strict=False).decode
    for number, line in enumerate(batch.text.split(b"\n"), batch.line):
        if is_record(line):
            text = line.decode("utf-8", "replace").lstrip("\ufeff")
            try:
                records.append(decode(text))
            except (ValueError, RecursionError) as error:
                cause = (
                    error.msg.removesuffix(" at").removesuffix(" starting")
                    if isinstance(error, json.JSONDecodeError)
                    else "it is too deep or too long"
                )
                malformed(FormatError(batch.path, number, f"not valid JSON: {cause}"), gaps)
                records.append(BadLine(text))
    return records
