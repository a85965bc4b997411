"""Splits one table into a training file and a held-out file, for a project that has been splitting it in code."""

import io
import json
import os
import stat
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from holdout_guard.content import tables
from holdout_guard.content.archives import decompressed, plain_name
from holdout_guard.content.file_types import language_of
from holdout_guard.content.storage import is_pointer
from holdout_guard.content.text import text_of
from holdout_guard.content.values import MISSING, Field, canonical
from holdout_guard.core.errors import FormatError, UsageError
from holdout_guard.core.wording import listing, plural
from holdout_guard.git.repository import Repository
from holdout_guard.overlap.rewriting import write_without
from holdout_guard.setup.init.plan import Plan
from holdout_guard.setup.init.sampling import draw, inseparable_groups
from holdout_guard.setup.init.table_storage import keep_like


class SplitOptions(NamedTuple):
    table: str
    fraction: float = 0.2
    by: str | None = None
    stratify: str | None = None
    seed: int = 0

    @property
    def columns(self) -> list[str]:
        return [name for name in (self.by, self.stratify) if name]

    def output(self, side: str) -> str:
        """Returns the path of one side: `visits.csv.gz` gives `visits.train.csv.gz`."""
        stem = plain_name(self.table).rpartition(".")[0]
        return f"{stem}.{side}{self.table.removeprefix(stem)}"


class TablePart(NamedTuple):
    path: str
    rows: int


class Split(NamedTuple):
    options: SplitOptions
    train: TablePart
    holdout: TablePart
    unseen_classes: int  # values of the `stratify` column that no held-out row has
    rules_file: str | None  # the `.gitignore` or `.gitattributes` that was changed for the parts


def write_split(plan: Plan, options: SplitOptions) -> Split:
    """Writes both files, as private as the table is, and stages them unless git ignores it."""
    repository = plan.repository
    train_path = plan.dvc.outside(options.output("train"))
    holdout_path = plan.dvc.outside(options.output("holdout"))
    _check_request(repository, options, [train_path, holdout_path])
    content = b"".join(repository.disk.chunks(options.table))
    if is_pointer(options.table, content):
        raise FormatError(options.table, None, "is a pointer: check out its content first")
    records = _records(options, content)
    held_out, unseen_classes = _choose(options, records)

    rules_file = keep_like(plan, options.table, [train_path, holdout_path])
    mode = stat.S_IMODE(os.stat(repository.path(options.table)).st_mode)

    def write_part(path: str, left_out: set[int]) -> TablePart:
        part = io.BytesIO()
        write_without(options.table, lambda: iter([content]), {options.table: left_out}, part, options.columns)
        rows = len(records) - len(left_out)
        if len(_records(options, part.getvalue())) != rows:
            cause = "its rows cannot be told apart once it is split: save it as JSON Lines"
            raise FormatError(options.table, None, cause)
        plan.transaction.write(repository.disk.writable_path(path), part.getvalue(), mode)
        return TablePart(path, rows)

    train = write_part(train_path, left_out=held_out)
    holdout = write_part(holdout_path, left_out=records.keys() - held_out)
    plan.stage(*repository.index.untracked(train_path, holdout_path))
    return Split(options, train, holdout, unseen_classes, rules_file)


def _check_request(repository: Repository, options: SplitOptions, outputs: Sequence[str]) -> None:
    if not 0 < options.fraction < 1:
        raise UsageError(f"--fraction is the share to hold out, between 0 and 1, not {options.fraction:g}")
    table = options.table
    if not os.path.isfile(repository.path(table)):
        raise UsageError(f"there is no file {table} to split")
    if not tables.table_kind(table) and language_of(plain_name(table)) != "table":
        cause = "is not a table: --split takes CSV, TSV, JSON Lines, JSON, Parquet, .xlsx or .txt"
        raise FormatError(table, None, cause)
    for path in outputs:
        if os.path.lexists(repository.path(path)) or repository.index.tracked(path):
            raise UsageError(f"{path} exists, and --split replaces nothing: move it away, or guard it with `init PATH`")


def _records(options: SplitOptions, content: bytes) -> dict[int, Any]:
    """Returns the table's records by their numbers, as `write_without` counts them."""
    path = options.table
    if tables.table_kind(path):
        rows = tables.rows(path, iter([content]), options.columns, rest=True)
        return dict(enumerate((row for _, row in rows), 1))
    lines = text_of(path, decompressed(path, iter([content])))
    return {number: line.strip() for number, line in enumerate(lines, 1) if line.strip()}


def _choose(options: SplitOptions, records: Mapping[int, Any]) -> tuple[set[int], int]:
    """Returns the numbers of the records to hold out, and how many classes none of them has."""
    rows = list(records.values())
    keys = _column(options.table, rows, options.by)
    classes = _column(options.table, rows, options.stratify)
    groups = inseparable_groups(rows, keys)
    drawn = draw(groups, classes, options.fraction, options.seed)
    if not _is_near(len(drawn) / max(1, len(rows)), options.fraction):
        if options.by:
            units = f"{plural(len(groups), 'group')} by `{options.by}`"
        else:
            units = plural(len(groups), "distinct row")
        cause = f"has {units}: too few, or too uneven, to hold out {options.fraction:.0%}"
        raise FormatError(options.table, None, cause)
    numbers = list(records)
    unseen_classes = set(classes) - {classes[row] for row in drawn}
    return {numbers[row] for row in drawn}, len(unseen_classes)


def _is_near(share: float, wanted: float) -> bool:
    """Says whether the share is within a factor of two, and leaves at least half of what was meant for training."""
    return wanted / 2 <= share <= min(2 * wanted, (1 + wanted) / 2)


def _column(table: str, rows: Sequence[Any], name: str | None) -> list[str]:
    """Returns each row's value in the column, as text. With no name, all are empty."""
    if name is None:
        return [""] * len(rows)
    values = list(map(Field(name).get, rows))
    if rows and all(value is MISSING for value in values):
        columns = listing([f"`{column}`" for column in rows[0]], 12) if isinstance(rows[0], dict) else "none"
        raise FormatError(table, None, f"has no column `{name}`; its columns are {columns}")
    return [_as_text(value) for value in values]


def _as_text(value: Any) -> str:
    if value is MISSING:
        return ""
    return json.dumps(value) if isinstance(value, list | dict) else canonical(value)
