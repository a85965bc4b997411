"""Finds the rows among the values of a JSON or YAML file, which may be one object that holds them somewhere inside."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from holdout_guard.content.formats.table import Row, TableFile
from holdout_guard.content.values import MISSING, Field, strings

Value = tuple[int, Any, bool]  # its line, the value, and whether it is an item of a list at the top of the file

_DEEPEST = 3  # objects that may lie between the file's own and its rows
_SAMPLE = 50  # records of a list in which a wanted field is sought
_LONGEST_NAME = 20  # characters. A longer text beside the rows is taken for a sentence.


def rows_among(values: Iterator[Value], table: TableFile, *, may_wrap: bool = True) -> Iterator[Row]:
    """Yields each value as a row or, if the file is one object, the rows inside that."""
    start = list(islice(values, 2))
    if len(start) == 1:
        line, value, is_item = start[0]
        if isinstance(value, dict) and not is_item:
            for record in _records_of_document(value, table, may_wrap=may_wrap):
                yield line, record
            return
    for line, value, _ in chain(start, values):
        yield line, value


def _records_of_document(document: dict[str, Any], table: TableFile, *, may_wrap: bool) -> list[Any]:
    records = []
    if may_wrap:
        records = _records_inside(document, [Field(name) for name in table.wanted], _DEEPEST)
    if not records:
        return [document]
    if table.rest:
        outside = Counter(strings(document)) - Counter(strings(records))
        sentences = [text for text in outside if len(text) > _LONGEST_NAME]
        if sentences:
            records.append(sentences)
    return records


def _records_inside(document: dict[str, Any], wanted: list[Field], depth: int) -> list[Any]:
    """Returns the records that an object holds. There are none if it is a record itself."""
    parts = list(document.values())
    if _has_header_and_rows(document):
        return [dict(zip(map(str, document["columns"]), cells, strict=True)) for cells in document["data"]]
    if _are_columns(parts):
        return [dict(zip(document, cells, strict=True)) for cells in zip(*parts, strict=True)]
    if _has_any(document, wanted):
        if all(isinstance(part, dict) for part in parts):  # They are columns, each keyed by row.
            return [{name: column.get(key) for name, column in document.items()} for key in parts[0]]
        return []
    if _are_keyed_by_id(parts):
        return parts
    if lists := _lists_of_records(parts, wanted):
        return list(chain.from_iterable(lists))
    records = []
    for part in parts:
        if isinstance(part, dict) and depth > 0:
            records += _records_inside(part, wanted, depth - 1)
    return records


def _has_any(record: Any, wanted: list[Field]) -> bool:
    return any(field.get(record) is not MISSING for field in wanted)


def _has_header_and_rows(document: dict[str, Any]) -> bool:
    """Tells whether it is a table as pandas saves one with `orient="split"`."""
    names, rows = document.get("columns"), document.get("data")
    if not isinstance(names, list) or not isinstance(rows, list):
        return False
    return all(isinstance(cells, list) and len(cells) == len(names) for cells in rows)


def _are_columns(parts: list[Any]) -> bool:
    """Tells whether these are several equally long lists, of values that are not records themselves."""
    if len(parts) < 2 or not all(isinstance(part, list) and len(part) == len(parts[0]) for part in parts):
        return False
    return not any(isinstance(part[0], dict) for part in parts if part)


def _are_keyed_by_id(parts: list[Any]) -> bool:
    return len(parts) > 1 and all(isinstance(part, dict) and part.keys() & parts[0].keys() for part in parts)


def _lists_of_records(parts: list[Any], wanted: list[Field]) -> list[list[Any]]:
    """Returns the lists of objects, or just those with a wanted field. An object's only part may be any list."""
    lists = [part for part in parts if isinstance(part, list) and part]
    if len(parts) == 1:
        return lists
    of_objects = [part for part in lists if all(isinstance(item, dict) for item in part)]
    with_wanted = [part for part in of_objects if any(_has_any(record, wanted) for record in part[:_SAMPLE])]
    return with_wanted or of_objects
