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
_TRUTH_WORDS = frozenset({"true", "false", "yes", "no"})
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


def same(cell: Any, wanted: Any) -> bool:
    """A wanted `true` or `no` may be spelt in any way. `X`, `Y` and `1` may be names, so they mean themselves."""
    have, want = canonical(cell), canonical(wanted)
    if want in _TRUTH_WORDS:
        return truth(cell) == truth(wanted)
    return have == want or (want in ("0", "1") and have in _TRUTH_WORDS and truth(cell) == truth(wanted))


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

    def everywhere(self, record: Any) -> list[Any]:
        """The field's value or, if the record has none of its own, its values inside nested lists and records."""
        if (value := self.get(record)) is not MISSING:
            return [value]
        head, dot, tail = self.name.partition(".")
        if dot and (inner := Field(head).get(record)) is not MISSING:
            return Field(tail).everywhere(inner)
        parts = record.values() if isinstance(record, dict) else record if isinstance(record, list) else ()
        return [value for part in parts if isinstance(part, dict | list) for value in self.everywhere(part)]


def _spelling(record: Mapping[str, Any], name: str) -> str | None:
    wanted = field_name(name)
    return next((key for key in record if field_name(key) == wanted), None)
