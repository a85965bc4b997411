"""Finds records that agree with a case on the columns that both have, where so much agreement is not chance."""

import math
from array import array
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from holdout_guard.cases.cells import cell_hash, is_number, spelling
from holdout_guard.cases.index import CaseIndex
from holdout_guard.cases.matching.tokens import Array

_DISTINCT = 0.8  # the share of the cases that the common columns must tell apart
_KEY_FACTOR = 0x100000001B3
_LEAST_BITS = 10  # A row with less could agree by chance even in a small table.


class RowTable(NamedTuple):
    cases: Array
    cells: Array  # a hash for each case and column
    bits: Array  # how rare each of those values is, in eighths of a bit

    @property
    def rarity(self) -> Array:
        """Returns, in bits, how unlikely it is that a row agrees by chance with any case as rare as each one."""
        return self.bits.sum(axis=1) / 8 - math.log2(len(self.cases))  # type: ignore[no-any-return]

    @property
    def recognisable(self) -> Array:
        return self.cases[self.rarity >= _LEAST_BITS]


class RowTableBuilder:
    def __init__(self, columns: tuple[str, ...]) -> None:
        self._columns = columns
        self._cases = array("I")
        self._cells = array("I")
        self._guesses = array("B")

    def add(self, case: int, cells: Mapping[str, Any]) -> None:
        self._cases.append(case)
        for name in self._columns:
            text = spelling(cells.get(name, ""))
            self._cells.append(cell_hash(text))
            self._guesses.append(_guessed_bits(text))

    def table(self) -> RowTable:
        """Returns the rows, with each value's rarity among the distinct ones."""
        cells = np.array(self._cells, np.uint32).reshape(len(self._cases), -1)
        bits = np.array(self._guesses, np.uint8).reshape(cells.shape)
        _, distinct_rows, distinct_of_row = np.unique(_row_keys(cells), return_index=True, return_inverse=True)
        for column in range(cells.shape[1]):
            _, value_of, counts = np.unique(cells[distinct_rows, column], return_inverse=True, return_counts=True)
            rows_with_value = counts[value_of][distinct_of_row]
            measured = 8 * np.log2(len(distinct_rows) / rows_with_value)
            # Where nearly every value differs, the set is too small to show how rare one is, and its digits say more.
            nearly_all_differ = len(counts) > _DISTINCT * len(distinct_rows)
            takes_guess = (rows_with_value == 1) & nearly_all_differ
            bits[:, column] = np.where(takes_guess, np.maximum(measured, bits[:, column]), measured)
        return RowTable(np.array(self._cases, np.uint32), cells, bits)


@lru_cache(maxsize=1 << 14)
def _guessed_bits(text: str) -> int:
    """Guesses a value's rarity in eighths of a bit: a bit a letter, or 3¼ for each digit after the first."""
    if not is_number(text):
        return 8 * min(len(text), 12)
    significant_digits = len(text.partition("e")[0].replace(".", "").strip("-0"))
    return 26 * min(7, max(0, significant_digits - 1))


def _row_keys(cells: Array) -> Array:
    """Returns one hash for each row."""
    keys = np.zeros(len(cells), np.uint64)
    for column in cells.T:
        keys = keys * np.uint64(_KEY_FACTOR) + column
    return keys


class _Projection:
    """A table of cases, seen through some of its columns."""

    def __init__(self, table: RowTable, names: Sequence[str], columns: list[int]) -> None:
        self._table = RowTable(table.cases, table.cells[:, columns], table.bits[:, columns])
        self._names = [names[column] for column in columns]
        self._rarity = self._table.rarity
        keys = _row_keys(self._table.cells)
        self._order = np.argsort(keys, kind="stable")
        self._keys = keys[self._order]
        self._tells_apart = len(np.unique(keys)) >= _DISTINCT * len(np.unique(_row_keys(table.cells)))
        # Most records are ruled out by the one most varied column, before their other values are spelt out.
        best = int(self._table.bits.sum(axis=0).argmax())
        self._best = self._names[best]
        self._best_values = set(self._table.cells[:, best].tolist())

    def matches(self, cells: Mapping[str, Any]) -> list[tuple[int, float]]:
        if not self._tells_apart or cell_hash(spelling(cells[self._best])) not in self._best_values:
            return []
        key = 0
        for name in self._names:  # as `_row_keys` does
            key = (key * _KEY_FACTOR + cell_hash(spelling(cells[name]))) & 0xFFFFFFFFFFFFFFFF
        first = self._keys.searchsorted(np.uint64(key))
        end = self._keys.searchsorted(np.uint64(key), "right")
        return [(int(self._table.cases[row]), float(self._rarity[row])) for row in self._order[first:end]]


class RowMatcher:
    def __init__(self, index: CaseIndex, number: int) -> None:
        cases = np.frombuffer(index.arrays[f"row_cases {number}"], np.uint32)
        cells = np.frombuffer(index.arrays[f"row_cells {number}"], np.uint32)
        bits = np.frombuffer(index.arrays[f"row_bits {number}"], np.uint8)
        self._table = RowTable(cases, cells.reshape(len(cases), -1), bits.reshape(len(cases), -1))
        self._names = index.tables[number]
        self._places = {name: place for place, name in enumerate(self._names)}
        self._projection = lru_cache(maxsize=16)(self._project)

    def matches(self, common: tuple[str, ...], cells: Mapping[str, Any]) -> list[tuple[int, float]]:
        """Returns each case that the record agrees with in the common columns, and the rarity of that."""
        return self._projection(common).matches(cells)

    def _project(self, common: tuple[str, ...]) -> _Projection:
        return _Projection(self._table, self._names, [self._places[name] for name in common])
