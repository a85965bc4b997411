"""A record's values, hashed so that every spelling of one value gives the same number."""

import hashlib
import re
from array import array
from functools import lru_cache
from typing import Any
from zlib import crc32

from holdout_guard.content.dates import parse_date
from holdout_guard.content.values import canonical, field_name

_NUMBER = re.compile(r"[-+]?(?:\d+[.,]?\d*|\.\d+)(?:e[-+]?\d+)?")
_GROUPED = re.compile(r"[-+]?\d{1,3}([,. '])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?")  # by thousands
_DATE = re.compile(r"(?:\d{1,4}|[a-z]{3,9})[-/. ]+(?:\d\d?|[a-z]{3,9})[-/., ]+\d{1,4}(?:[t ,]+\d[\d:.+z amp-]{3,24})?")
_SYNONYMS = {"true": "1", "false": "0", "na": "", "none": "", "?": ""}


def cells_of(record: Any) -> dict[str, Any]:
    """The values by column name. A record inside a record adds its own columns."""
    if isinstance(record, list):
        return {f"column{number}": value for number, value in enumerate(record, 1)}
    if isinstance(record, dict) and dict not in map(type, record.values()):
        return dict(zip(_names(tuple(record)), record.values(), strict=True))
    cells: dict[str, Any] = {}
    for key, value in record.items() if isinstance(record, dict) else ():
        if isinstance(value, dict):
            cells = {field_name(str(inner)): part for inner, part in value.items()} | cells
        else:
            cells[field_name(str(key))] = value
    return cells


@lru_cache(maxsize=64)
def _names(keys: tuple[Any, ...]) -> list[str]:
    return [field_name(str(key)) for key in keys]


def spelling(value: Any) -> str:
    return " ".join(map(spelling, value)) if isinstance(value, list) else _spelling(str(value))


@lru_cache(maxsize=1 << 14)
def _spelling(text: str) -> str:
    text = canonical(text)
    if text.isdigit():
        return text
    if not _NUMBER.fullmatch(text) and (grouped := _GROUPED.fullmatch(text)):
        text = text.replace(grouped[1], "")
    if _NUMBER.fullmatch(text):
        number = float(text.replace(",", "."))
        # Much data passes through 32-bit floats on its way, so no finer difference counts.
        return str(int(number)) if number.is_integer() else format(array("f", [number])[0], ".7g")
    if _DATE.fullmatch(text) and (readings := parse_date(text.upper())):
        # 03/04 could have its day or its month first, so the two are compared in either order.
        return f"{readings[0]:%Y} {sorted([readings[0].month, readings[0].day])} {readings[0]:%H%M%S}{_fraction(text)}"
    return _SYNONYMS.get(text, text)


def _fraction(time: str) -> str:
    """Of a second."""
    return match[1].rstrip(".0") if (match := re.search(r":\d\d(\.\d+)", time)) else ""


def is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text))


def cell_hash(text: str) -> int:
    return crc32(text.encode("utf-8", "replace"))


def key_hash(value: Any) -> int | None:
    """For `cases.key`. None where there is no value."""
    text = canonical(value)
    return int.from_bytes(hashlib.sha256(text.encode("utf-8", "replace")).digest()[:8]) if text else None
