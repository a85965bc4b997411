"""The one reader of tables: JSON Lines, JSON, CSV, TSV, YAML, Parquet and workbooks, compressed or not.

It streams, except for YAML and for JSON whose rows lie inside one object. Its errors never quote a cell.
"""

import io
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from holdout_guard.content.archives import ChunkReader, decompressed, plain_name
from holdout_guard.content.gaps import BadLine, Gap, malformed
from holdout_guard.content.text import utf8_chunks
from holdout_guard.content.values import MISSING, Field
from holdout_guard.core.errors import FormatError

if TYPE_CHECKING:
    from holdout_guard.content.formats.yaml_nodes import Node

Row = tuple[int, Any]  # the line on which a record starts (in Parquet, its number), and the record

MAX_YAML_BYTES, MAX_YAML_VALUES = 64 << 20, 3_000_000
BINARY_KINDS = ("parquet", "workbook")  # Their text cannot be seen in their bytes.
_KINDS = {
    **dict.fromkeys(("jsonl", "ndjson", "jsonlines"), "jsonl"),
    **dict.fromkeys(("yaml", "yml"), "yaml"),
    **dict.fromkeys(("tsv", "tab"), "tsv"),
    **dict.fromkeys(("parquet", "pq"), "parquet"),
    **dict.fromkeys(("xlsx", "xlsm", "xls", "ods"), "workbook"),
    "json": "json",
    "csv": "csv",
}


def table_kind(path: str) -> str | None:
    return _KINDS.get(plain_name(path).lower().rpartition(".")[2])


def rows(
    path: str, chunks: Iterator[bytes], wanted: Sequence[str] = (), *, gaps: list[Gap] | None = None, rest: bool = False
) -> Iterator[Row]:
    """`wanted` names fields that help to find the header or the rows.

    With `gaps`, a line that cannot be parsed is noted there and comes as a BadLine. Without, it raises.
    With `rest`, the sentences that lie around the rows of a JSON or YAML document come as one last record.
    """
    kind, chunks = table_kind(path), decompressed(path, chunks)
    if kind in BINARY_KINDS:
        from holdout_guard.content.formats.table_binary import parquet_rows, workbook_rows

        return parquet_rows(path, chunks) if kind == "parquet" else workbook_rows(path, chunks, wanted)
    text = text_of(path, chunks, gaps)
    if kind in ("csv", "tsv"):
        from holdout_guard.content.formats.table_csv import csv_rows

        return csv_rows(path, text, wanted, tabs=kind == "tsv", gaps=gaps)
    from holdout_guard.content.formats.table_json import json_values

    values = _yaml_values(path, text, gaps) if kind == "yaml" else json_values(path, text, gaps)
    return _records(values, [Field(name) for name in wanted], rest=rest, wrapped=kind != "jsonl")


def text_of(path: str, chunks: Iterator[bytes], gaps: list[Gap] | None = None) -> io.TextIOWrapper:
    return io.TextIOWrapper(io.BufferedReader(ChunkReader(utf8_chunks(path, chunks, gaps))), "utf-8", "replace")


def _records(
    values: Iterator[tuple[int, Any, bool]], wanted: list[Field], *, rest: bool, wrapped: bool
) -> Iterator[Row]:
    """A file that is one object may hold its rows somewhere inside."""
    first, second = next(values, None), next(values, None)
    if first and not second and not first[2] and isinstance(first[1], dict):
        inner = (_inside(first[1], wanted, 3) if wrapped or wanted else []) or [first[1]]
        if rest and (
            others := [text for text in Counter(strings(first[1])) - Counter(strings(inner)) if len(text) > 20]
        ):
            inner = [*inner, others]
        yield from ((first[0], record) for record in inner)
        return
    yield from (value[:2] for value in (first, second) if value)
    yield from (value[:2] for value in values)


def _inside(document: dict[str, Any], wanted: list[Field], depth: int) -> list[Any]:
    parts = list(document.values())
    are_columns = len(parts) > 1 and all(isinstance(part, list) and len(part) == len(parts[0]) for part in parts)
    if are_columns and not any(isinstance(item, dict) for part in parts for item in part[:1]):
        return [dict(zip(document, cells, strict=True)) for cells in zip(*parts, strict=True)]  # by column
    if any(field.get(document) is not MISSING for field in wanted):
        if all(isinstance(part, dict) for part in parts):  # by column, each keyed by row
            return [{name: column.get(key) for name, column in document.items()} for key in parts[0]]
        return []
    if len(parts) > 1 and all(isinstance(part, dict) and part.keys() & parts[0].keys() for part in parts):
        return parts  # keyed by id
    lists = [part for part in parts if isinstance(part, list) and part]
    records = [part for part in lists if all(isinstance(item, dict) for item in part)]
    if wanted:
        records = [
            part for part in records if any(f.get(r) is not MISSING for r in part[:50] for f in wanted)
        ] or records
    if records or (len(lists) == len(parts) == 1):
        return [record for part in records or lists for record in part]
    nested = (part for part in parts if isinstance(part, dict) and depth)
    return [record for part in nested for record in _inside(part, wanted, depth - 1)]


def _yaml_values(path: str, text: io.TextIOWrapper, gaps: list[Gap] | None) -> Iterator[tuple[int, Any, bool]]:
    from holdout_guard.content.formats import yaml_nodes

    content = text.read(MAX_YAML_BYTES + 1)
    if len(content) > MAX_YAML_BYTES:
        raise FormatError(path, None, f"is over {MAX_YAML_BYTES >> 20} MiB, too much for YAML: use JSON Lines or CSV")
    try:
        documents = list(yaml_nodes.documents(content, path, MAX_YAML_VALUES))
    except FormatError as error:
        malformed(error, gaps)
        yield from ((number, BadLine(line), True) for number, line in enumerate(content.split("\n"), 1) if line.strip())
        return
    for document in documents:
        listed = document.kind == "list"
        yield from ((node.line, _plain(node), listed) for node in (document.value if listed else [document]))


def _plain(node: "Node") -> Any:
    if node.kind == "map":
        return {key.value: _plain(value) for key, value in node.value}
    return [_plain(item) for item in node.value] if node.kind == "list" else None if node.is_null else node.value


def strings(value: Any) -> Iterator[str]:
    """Every text in a record, at any depth."""
    pending = [value]
    while pending:
        value = pending.pop()
        if isinstance(value, str):
            yield value
        elif isinstance(value, dict | list | tuple):
            pending.extend(reversed(value.values() if isinstance(value, dict) else value))
