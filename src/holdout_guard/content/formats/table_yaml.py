"""Tables in YAML: a list of records, one document for each, or one object that holds them."""

from collections.abc import Iterator
from typing import Any

from holdout_guard.content.formats import yaml_nodes
from holdout_guard.content.formats.table import Row, TableFile
from holdout_guard.content.formats.table_nested import Value, rows_among
from holdout_guard.content.gaps import BadLine, malformed
from holdout_guard.core.errors import FormatError

MAX_BYTES = 64 << 20
MAX_VALUES = 3_000_000


def rows(table: TableFile) -> Iterator[Row]:
    return rows_among(_values(table), table)


def _values(table: TableFile) -> Iterator[Value]:
    text = table.text().read(MAX_BYTES + 1)
    if len(text) > MAX_BYTES:
        raise FormatError(table.path, None, f"is over {MAX_BYTES >> 20} MiB, too much for YAML: use JSON Lines or CSV")
    try:
        documents = yaml_nodes.documents(text, table.path, MAX_VALUES)
    except FormatError as error:
        malformed(error, table.gaps)
        for number, line in enumerate(text.split("\n"), 1):
            if line.strip():
                yield number, BadLine(line), True
        return
    for document in documents:
        if document.kind == "list":
            for item in document.value:
                yield item.line, _plain(item), True
        else:
            yield document.line, _plain(document), False


def _plain(node: yaml_nodes.Node) -> Any:
    if node.kind == "map":
        return {key.value: _plain(value) for key, value in node.value}
    if node.kind == "list":
        return [_plain(item) for item in node.value]
    return None if node.is_null else node.value
