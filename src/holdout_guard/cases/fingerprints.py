"""A case's fingerprint, by which a waiver names it wherever in the set it moves.

Users' policies hold these, so which texts of a record are hashed must never change, even though the matcher
chooses its texts in another way.
"""

import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from holdout_guard.cases.folding import words
from holdout_guard.content import tables
from holdout_guard.content.gaps import BadLine
from holdout_guard.content.values import MISSING, Field

SIZE = 6  # bytes


def fingerprint(texts: Iterable[str]) -> bytes:
    return hashlib.sha256(b"\n".join(sorted(b" ".join(words(text)) for text in texts))).digest()[:SIZE]


class RecordFingerprints:
    def __init__(self, sample: Sequence[Any], text_field: str | None) -> None:
        field = Field(text_field) if text_field else None
        self._named = field if field and any(field.get(record) is not MISSING for record in sample) else None
        self._main = self._named or _wordiest_field(sample)

    def of(self, record: Any) -> bytes:
        if isinstance(record, BadLine):
            return fingerprint(list(filter(_is_long, record.quoted)) or [record])
        main, named = self._main, self._named
        texts = list(tables.strings(main.get(record) if main and isinstance(record, dict) else None))
        if not named or named.get(record) is MISSING:
            texts += [t for t in tables.strings(record) if (t is record or _is_long(t)) and t not in texts[:1]]
        return fingerprint(texts or [str(list(record.values()) if isinstance(record, dict) else record)])


def _is_long(text: str) -> bool:
    return len(text.split(maxsplit=5)) >= 5 or (len(text) >= 10 and max(text) >= "\u3041")


def _wordiest_field(sample: Sequence[Any]) -> Field | None:
    values: dict[str, set[str]] = {}
    for record in (record for record in sample if isinstance(record, dict)):
        for key, value in record.items():
            if isinstance(value, str):
                values.setdefault(key, set()).add(value)
    counts = Counter({key: sum(len(text.split()) - 1 for text in texts) for key, texts in values.items()})
    return next((Field(key) for key, count in counts.most_common(1) if count >= len(sample) / 2), None)
