"""The one reader of tables: JSON Lines, JSON, CSV, TSV, YAML and Parquet, plain or gzipped.

It streams, except for YAML and for JSON whose rows lie inside one object. Its errors never quote a cell.
"""

import io
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from holdout_guard.content.text import utf8_chunks
from holdout_guard.content.values import MISSING, Field
from holdout_guard.core.errors import FormatError, MissingExtra

if TYPE_CHECKING:
    from holdout_guard.content.yaml_nodes import Node

Row = tuple[int, Any]  # the line on which a record starts (in Parquet, its number), and the record

MAX_YAML_BYTES, MAX_YAML_VALUES = 64 << 20, 3_000_000
_KINDS = {
    **dict.fromkeys(("jsonl", "ndjson", "jsonlines"), "jsonl"),
    **dict.fromkeys(("yaml", "yml"), "yaml"),
    **dict.fromkeys(("tsv", "tab"), "tsv"),
    **dict.fromkeys(("parquet", "pq"), "parquet"),
    "json": "json",
    "csv": "csv",
}


def table_kind(path: str) -> str | None:
    return _KINDS.get(path.lower().removesuffix(".gz").rpartition(".")[2])


def is_packed(path: str) -> bool:
    """A table whose text cannot be seen in its bytes."""
    return path.lower().endswith((".parquet", ".pq", ".gz")) and table_kind(path) is not None


class _Chunks(io.RawIOBase):
    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks, self._rest = chunks, memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not self._rest:
            if (chunk := next(self._chunks, None)) is None:
                return 0
            self._rest = memoryview(chunk)
        size = min(len(buffer), len(self._rest))
        buffer[:size], self._rest = self._rest[:size], self._rest[size:]
        return size


def rows(path: str, chunks: Iterator[bytes], wanted: Sequence[str] = (), *, lone: bool = True) -> Iterator[Row]:
    """`wanted` names fields that help to find the header or the rows. With `lone`, a single object is a row."""
    kind = table_kind(path)
    if path.lower().endswith(".gz"):
        chunks = _inflated(path, chunks)
    if kind == "parquet":
        return _parquet_rows(path, chunks)
    text = io.TextIOWrapper(io.BufferedReader(_Chunks(utf8_chunks(path, chunks))), "utf-8", "replace")
    if kind in ("csv", "tsv"):
        from holdout_guard.content.table_csv import csv_rows

        return csv_rows(path, text, wanted, tabs=kind == "tsv")
    from holdout_guard.content.table_json import json_values

    values = _yaml_values(path, text) if kind == "yaml" else json_values(path, text)
    return _records(values, [Field(name) for name in wanted], lone=lone, wrapped=kind != "jsonl")


def _records(
    values: Iterator[tuple[int, Any, bool]], wanted: list[Field], *, lone: bool, wrapped: bool
) -> Iterator[Row]:
    """A file that is one object may hold its rows somewhere inside."""
    first, second = next(values, None), next(values, None)
    if first and not second and not first[2] and isinstance(first[1], dict):
        inner = _inside(first[1], wanted, 3) if wrapped or wanted else []
        yield from ((first[0], record) for record in inner or ([first[1]] if lone or not wrapped else []))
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


def _yaml_values(path: str, text: io.TextIOWrapper) -> Iterator[tuple[int, Any, bool]]:
    from holdout_guard.content import yaml_nodes

    content = text.read(MAX_YAML_BYTES + 1)
    if len(content) > MAX_YAML_BYTES:
        raise FormatError(path, None, f"is over {MAX_YAML_BYTES >> 20} MiB, too much for YAML: use JSON Lines or CSV")
    for document in yaml_nodes.documents(content, path, MAX_YAML_VALUES):
        listed = document.kind == "list"
        yield from ((node.line, _plain(node), listed) for node in (document.value if listed else [document]))


def _plain(node: "Node") -> Any:
    if node.kind == "map":
        return {key.value: _plain(value) for key, value in node.value}
    return [_plain(item) for item in node.value] if node.kind == "list" else None if node.is_null else node.value


def _inflated(path: str, chunks: Iterator[bytes]) -> Iterator[bytes]:
    import gzip
    import zlib

    try:
        with gzip.GzipFile(fileobj=io.BufferedReader(_Chunks(chunks))) as file:
            while chunk := file.read(1 << 20):
                yield chunk
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise FormatError(path, None, "is not a whole gzip file") from None


def _parquet_rows(path: str, chunks: Iterator[bytes]) -> Iterator[Row]:
    import tempfile

    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError:
        raise MissingExtra(
            path, None, "reading Parquet takes the `parquet` extra: install pyarrow beside holdout-guard"
        ) from None
    with tempfile.SpooledTemporaryFile(64 << 20) as file:  # the format is read from its end
        for chunk in chunks:
            file.write(chunk)
        try:
            table = pyarrow.parquet.ParquetFile(file)
            batches = table.iter_batches(max(1, 100_000 // max(1, len(table.schema_arrow))))
            yield from enumerate((record for batch in batches for record in batch.to_pylist()), 1)
        except (pyarrow.ArrowException, OSError, ValueError, OverflowError):
            raise FormatError(path, None, "is not a readable Parquet file") from None


def strings(value: Any) -> Iterator[str]:
    """Every text in a record, at any depth."""
    pending = [value]
    while pending:
        value = pending.pop()
        if isinstance(value, str):
            yield value
        elif isinstance(value, dict | list | tuple):
            pending.extend(reversed(value.values() if isinstance(value, dict) else value))
