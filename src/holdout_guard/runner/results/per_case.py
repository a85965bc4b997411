"""Tells whether a run's file could show how single cases came out. Bits are an upper bound, so doubt says yes."""

from itertools import islice
from typing import Any

from holdout_guard.cases.search import Search
from holdout_guard.content import tables
from holdout_guard.content.file_types import is_media
from holdout_guard.content.storage import Store
from holdout_guard.core.errors import FormatError
from holdout_guard.core.files import file_chunks
from holdout_guard.core.paths import PathSet
from holdout_guard.ledger.ledger import Ledger

_LARGEST_READ = 8 << 20  # bytes


def has_per_case_file(ledger: Ledger, paths: list[str], n: int) -> bool:
    """That is one with an item for each of n cases, or one that quotes a case, as a list of mistakes does."""
    paths = [path for path in paths if not is_media(path)]
    if any(_has_items(ledger, path, max(n, 2)) for path in paths):
        return True
    search = Search(ledger.reader.matcher, Store(ledger.reader.tree, ledger.disk), PathSet())
    return any(any(True for _ in searched.tally) for searched in search.run([(path, None) for path in paths]))


def _has_items(ledger: Ledger, path: str, n: int) -> bool:
    size, chunks = ledger.disk.size(path) or 0, file_chunks(ledger.repository.path(path))
    if size > _LARGEST_READ:
        return True
    try:
        if tables.table_kind(path) == "json":
            from holdout_guard.content.formats.json_select import select

            return _longest(select(path, chunks, lambda place: True)) >= n
        items = (
            tables.rows(path, chunks, gaps=[])
            if tables.table_kind(path)
            else filter(str.strip, tables.text_of(path, chunks))
        )
        return sum(1 for _ in islice(items, n)) >= n
    except FormatError:
        return size >= n


def _longest(document: Any) -> int:
    longest, pending = 0, [document]
    while pending:
        if isinstance(value := pending.pop(), dict | list):
            longest = max(longest, len(value))
            pending.extend(value.values() if isinstance(value, dict) else value)
    return longest
