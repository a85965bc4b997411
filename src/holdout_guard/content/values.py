"""Fields and values of records, compared the way people mean them and not the way they were typed."""

import json
import re
import unicodedata
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

_TRUTH = dict.fromkeys(("true", "yes", "y", "t", "1", "on", "x"), True) | dict.fromkeys(
    ("false", "no", "n", "f", "0", "off"), False
)
_NOTHING = frozenset({"", "null", "nan", "n/a", "#n/a", "<na>"})


def _plain(text: str) -> str:
    if not text.isascii():
        text = re.sub("[\u200b-\u200f\u2060\ufeff\xad]", "", unicodedata.normalize("NFKC", text))
    return " ".join(text.split()).casefold()


@lru_cache(maxsize=4096)
def field_name(name: str) -> str:
    """`Patient ID`, `patient_id` and `patientId` are one field."""
    return re.sub(r"[\s_-]", "", _plain(name)).strip("*:\"'")


def canonical(value: Any) -> str:
    """The same text for `17`, `17.0` and `"017"`, and for `A` and `a `. Empty where there is no value."""
    if type(value) is int:
        return str(value)
    if value is None or isinstance(value, dict | list):
        return ""
    text = str(value)
    if not (text.isascii() and text.isalnum()):
        text = _plain(text).removesuffix(".")
        if number := re.fullmatch(r"""(?:'|=")?\+?(-?[0-9]+|[1-9][0-9]{0,2}(?:[, ][0-9]{3})+)(?:\.0*|,00?)?"?""", text):
            text = re.sub("[, ]", "", number[1])
    text = text.lower()
    return (text.lstrip("0") or "0") if text.isdigit() else "" if text in _NOTHING else text


def truth(value: Any) -> bool | None:
    return _TRUTH.get(canonical(value))


def same(one: Any, other: Any) -> bool:
    return canonical(one) == canonical(other) or (truth(one) is not None and truth(one) == truth(other))


def items(value: Any) -> list[Any]:
    """A list's items; a table's cell may hold a list as JSON, or as Python prints one."""
    if isinstance(value, str) and value.lstrip().startswith("[") and value.rstrip().endswith("]"):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            value = [part.strip(" '\"") for part in value.strip()[1:-1].split(",")]
    return value if isinstance(value, list) else [value]


MISSING: Any = object()


class Field:
    """Finds one field in record after record. `a.b` reaches into a nested record."""

    def __init__(self, name: str) -> None:
        self.name = self._spelling = name

    def get(self, record: Any) -> Any:
        """The value, or MISSING."""
        if not isinstance(record, dict):
            return MISSING
        if (value := record.get(self._spelling, MISSING)) is not MISSING:
            return value
        if (key := _spelling(record, self.name)) is not None:
            self._spelling = key
            return record[key]
        for part in self.name.split(".") if "." in self.name else ():
            if not isinstance(record, dict) or (key := _spelling(record, part)) is None:
                return MISSING
            value = record = record[key]
        return value


def _spelling(record: Mapping[str, Any], name: str) -> str | None:
    wanted = field_name(name)
    return next((key for key in record if field_name(key) == wanted), None)
