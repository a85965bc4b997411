"""Splits one table into a training file and a held-out file, for a project that has been splitting it in code."""

import hashlib
import io
import json
import os
import stat
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from holdout_guard.cases.layouts import is_id
from holdout_guard.content import tables
from holdout_guard.content.archives import decompressed, plain_name
from holdout_guard.content.file_types import language_of
from holdout_guard.content.storage import is_pointer
from holdout_guard.content.values import MISSING, Field, canonical, field_name
from holdout_guard.core.errors import FormatError, UsageError
from holdout_guard.core.wording import listing, plural
from holdout_guard.git.repository import Repository
from holdout_guard.git.transaction import Transaction
from holdout_guard.overlap.rewriting import write_without
from holdout_guard.setup.init.table_storage import keep_like

_TELLING = 30  # Rows that agree on so many characters are duplicates even if their ids differ.


class SplitOptions(NamedTuple):
    table: str
    fraction: float = 0.2
    by: str | None = None
    stratify: str | None = None
    seed: int = 0

    def output(self, side: str) -> str:
        """`visits.csv.gz` gives `visits.train.csv.gz`."""
        stem = plain_name(self.table).rpartition(".")[0]
        return f"{stem}.{side}{self.table[len(stem) :]}"


class Parts(NamedTuple):
    train: str
    holdout: str


def write_split(repository: Repository, transaction: Transaction, options: SplitOptions, outputs: Parts) -> list[str]:
    """Writes both files, as private as the table is, stages them unless git ignores it, and returns lines to show."""
    if not 0 < options.fraction < 1:
        raise UsageError(f"--fraction is the share to hold out, between 0 and 1, not {options.fraction:g}")
    table = options.table
    if not os.path.isfile(repository.path(table)):
        raise UsageError(f"there is no file {table} to split")
    if not tables.table_kind(table) and language_of(plain_name(table)) != "table":
        raise FormatError(
            table, None, "is not a table: --split takes CSV, TSV, JSON Lines, JSON, Parquet, .xlsx or .txt"
        )
    for path in outputs:
        if os.path.lexists(repository.path(path)) or repository.index.tracked(path):
            raise UsageError(f"{path} exists, and --split replaces nothing: move it away, or guard it with `init PATH`")
    content = b"".join(repository.disk.chunks(table))
    if is_pointer(table, content):
        raise FormatError(table, None, "is a pointer: check out its content first")
    records = dict(_records(options, content))
    held, warnings = _chosen(options, records)
    kept = keep_like(repository, transaction, table, outputs)
    mode = stat.S_IMODE(os.stat(repository.path(table)).st_mode)
    lines = [f"Split {table} with seed {options.seed}, and left it as it was:"]
    for path, others in zip(outputs, (held, records.keys() - held), strict=True):
        side, count = io.BytesIO(), len(records) - len(others)
        write_without(table, lambda: iter([content]), {table: others}, side, _wanted(options))
        if sum(1 for _ in _records(options, side.getvalue())) != count:
            raise FormatError(table, None, "its rows cannot be told apart once it is split: save it as JSON Lines")
        transaction.write(repository.disk.writable_path(path), side.getvalue(), mode)
        lines.append(f"  {path}: {plural(count, 'row')}")
    repository.index.stage(repository.index.untracked(*outputs))
    return [*lines, *kept, *warnings]


def _chosen(options: SplitOptions, records: Mapping[int, Any]) -> tuple[set[int], list[str]]:
    """The numbers of the records to hold out, and any warning."""
    rows, fraction = list(records.values()), options.fraction
    keys, classes = (_column(options, rows, name) for name in (options.by, options.stratify))
    groups = _groups(rows, keys)
    held = _held_out(options, groups, classes)
    if not fraction / 2 <= len(held) / max(1, len(rows)) <= min(2 * fraction, (1 + fraction) / 2):
        unit = plural(len(groups), "group" if options.by else "distinct row") + f" by `{options.by}`" * bool(options.by)
        raise FormatError(options.table, None, f"has {unit}: too few, or too uneven, to hold out {fraction:.0%}")
    unseen = set(classes) - {classes[row] for row in held}
    warning = f"  Warning: the held-out rows lack {plural(len(unseen), 'rare value')} of `{options.stratify}`."
    return {number for row, number in enumerate(records) if row in held}, [warning] * bool(unseen)


def _records(options: SplitOptions, content: bytes) -> Iterator[tuple[int, Any]]:
    """Each with its number, as `write_without` counts them."""
    path = options.table
    if tables.table_kind(path):
        yield from enumerate((row for _, row in tables.rows(path, iter([content]), _wanted(options), rest=True)), 1)
    else:
        lines = enumerate(tables.text_of(path, decompressed(path, iter([content]))), 1)
        yield from ((number, line.strip()) for number, line in lines if line.strip())


def _wanted(options: SplitOptions) -> list[str]:
    return [name for name in (options.by, options.stratify) if name]


def _column(options: SplitOptions, rows: Sequence[Any], name: str | None) -> list[str]:
    if name is None:
        return [""] * len(rows)
    values = list(map(Field(name).get, rows))
    if rows and all(value is MISSING for value in values):
        columns = listing([f"`{column}`" for column in rows[0]], 12) if isinstance(rows[0], dict) else "none"
        raise FormatError(options.table, None, f"has no column `{name}`; its columns are {columns}")
    return [json.dumps(v) if isinstance(v, list | dict) else "" if v is MISSING else canonical(v) for v in values]


def _groups(rows: Sequence[Any], keys: Sequence[str]) -> list[list[int]]:
    """Rows that share a key, or are duplicates, stay together. A row with no key shares it with none."""
    leaders = list(range(len(rows)))

    def leader(row: int) -> int:
        while leaders[row] != row:
            leaders[row] = row = leaders[leaders[row]]
        return row

    first: dict[tuple[str, str], int] = {}
    ids = _id_columns(rows)
    for row, (record, key) in enumerate(zip(rows, keys, strict=True)):
        cells = {name: _plain(v) for name, v in record.items()} if isinstance(record, dict) else {"": _plain(record)}
        rest = {name: cell for name, cell in cells.items() if name not in ids}
        content = json.dumps(rest if sum(map(len, rest.values())) >= _TELLING else cells, sort_keys=True)
        for mark in [("content", content), *[("key", key)] * bool(key)]:
            leaders[leader(row)] = leader(first.setdefault(mark, row))
    groups: dict[int, list[int]] = {}
    for row in range(len(rows)):
        groups.setdefault(leader(row), []).append(row)
    return list(groups.values())


def _plain(value: Any) -> str:
    return json.dumps(value, sort_keys=True, default=str) if isinstance(value, list | dict) else canonical(value)


def _id_columns(rows: Sequence[Any]) -> set[str]:
    records = [row for row in rows if isinstance(row, dict)]
    return {
        name
        for place, name in enumerate(records[0] if records else ())
        if is_id(field_name(name), [_plain(record.get(name)) for record in records], first=place == 0)
    }


def _held_out(options: SplitOptions, groups: Sequence[list[int]], classes: Sequence[str]) -> set[int]:
    """Takes whole groups, class by class, for as long as that brings the share nearer.

    The order comes from a hash, so a seed gives the same split in every version of Python.
    """
    by_class: dict[str, list[list[int]]] = {}
    for group in sorted(groups, key=lambda group: hashlib.sha256(f"{options.seed} {group[0]}".encode()).digest()):
        by_class.setdefault(Counter(classes[row] for row in group).most_common(1)[0][0], []).append(group)
    held: set[int] = set()
    owed = 0.0  # What rounding leaves over is carried on, so that many small classes still add up.
    for own in sorted(by_class.values(), key=len):
        owed += options.fraction * sum(map(len, own))
        for group in own:
            if len(group) <= 2 * owed + 1e-9:
                held.update(group)
                owed -= len(group)
    return held
