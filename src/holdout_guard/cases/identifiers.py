"""Recognises a table that only links things, such as users with items, or the entities of a fact.

One of those things is in many rows, on both sides, and so is no evidence. Together they are the case.
"""

import re
from collections.abc import Mapping
from statistics import fmean

from holdout_guard.cases.cells import is_number

Columns = Mapping[str, list[str]]  # the spelt values of a table's first records, by column
_MOST_BESIDES = 2  # columns beside the ids, such as a rating and a time
_FEW = 20  # different values
_LONGEST_NAME = 3.5  # words, on average
_RECURRING = 0.02  # the share of the rows that must repeat an entity


def linking_columns(columns: Columns) -> list[str]:
    """Returns the columns that make up a row, if the table is one of links. A rating or another label is left out."""
    if _are_facts(columns):
        return list(columns)
    ids = [name for name, values in columns.items() if _is_named_id(name, values)]
    if len(ids) < 2:
        ids = _recurring_names(columns)
    besides = [name for name in columns if name not in ids]
    if len(ids) < 2 or len(besides) > _MOST_BESIDES or any(_are_phrases(columns[name]) for name in besides):
        return []
    return [name for name, values in columns.items() if name in ids or not _is_rating(values)]


def _are_facts(columns: Columns) -> bool:
    """Tells whether these are triples: a relation between two names of one kind."""
    if len(columns) != 3:
        return False
    heads, relations, tails = columns.values()
    if not (_are_names(heads) and _are_names(tails)) or any(map(is_number, relations)) or _are_phrases(relations):
        return False
    shorter, longer = sorted(fmean(map(len, names)) for names in (heads, tails))
    are_files = all(re.search(r"\.[a-z]\w{1,4}$", name) for name in heads)
    return longer < 2 * shorter and not are_files


def _is_named_id(name: str, values: list[str]) -> bool:
    return name.endswith("id") and name != "id" and not any("." in value or " " in value for value in values)


def _recurring_names(columns: Columns) -> list[str]:
    """Returns the columns of names, such as a drug's and a protein's, if one name comes with different others."""
    named = [name for name, values in columns.items() if _are_names(values) and not _has_spaces(values)]
    links = set(zip(*(columns[name] for name in named), strict=False))
    for names in zip(*links, strict=True):
        given = list(filter(None, names))
        if len(given) - len(set(given)) > max(1, _RECURRING * len(links)):
            return named
    return []


def _are_names(values: list[str]) -> bool:
    is_varied = len(set(values)) > min(_FEW, len(values) / 2)
    return is_varied and not _are_phrases(values) and not all(is_number(value) for value in values if value)


def _has_spaces(values: list[str]) -> bool:
    return any(" " in value for value in values)


def _are_phrases(values: list[str]) -> bool:
    words = [word for value in values for word in value.split() if re.search(r"[^\W\d]", word)]
    is_unspaced = sum(1 for word in words if max(word) >= "\u0e00" and len(word) > 10) > len(values) / 2
    return is_unspaced or len(words) >= _LONGEST_NAME * len(values)


def _is_rating(values: list[str]) -> bool:
    distinct = set(values)
    return len(distinct) <= _FEW and all(len(value) < 6 for value in distinct)
