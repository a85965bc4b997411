"""Works out from a table's own content which of a record's texts and values identify it as a case."""

import re
from collections.abc import Iterator, Sequence
from enum import IntEnum
from itertools import takewhile
from statistics import fmean
from typing import Any, NamedTuple

from holdout_guard.cases.cells import cells_of, is_number, spelling
from holdout_guard.content import tables
from holdout_guard.content.gaps import BadLine
from holdout_guard.content.values import Field, field_name
from holdout_guard.core.policy import Cases

_MOST_COLUMNS = 1024
_QUESTION_MARKS = ("?", "\uff1f", "\u061f")
_STEM, _LONGEST_OPTION = 60, 300  # in words, and in characters
_MOST_OPTIONS = 24  # strings, since each may come with a letter
_INSIDE, _SPLIT = "\x1e", " \x1f "  # These join a nested field's names, and the words of a split sentence.


class Role(IntEnum):
    MAIN = 0  # what the case asks, which counts even if it is short
    OTHER = 1  # an answer or an option, which counts if it is long
    JOINED = 2  # the end of a question with its options, each of which may be too short to count alone
    VERBATIM = 3  # counts only whole and unedited
    ROW = 4  # a row's values in their order, for when it is pasted with no header
    LABEL = 5  # no evidence


class Text(NamedTuple):
    text: str
    role: Role


def length(text: str) -> float:
    """In words. Where a script has no spaces, three characters are about one."""
    return len(text.split()) if text.isascii() or max(text) < "\u0e00" else max(len(text.split()), len(text) / 3)


class TableLayout:
    """Learnt from a table's first records."""

    def __init__(self, sample: Sequence[Any], cases: Cases) -> None:
        field = Field(cases.text) if cases.text else None
        self.named = field if field and any(field.everywhere(record) for record in sample) else None
        values: dict[str, list[str]] = {}
        for record in sample:
            for name, value in cells_of(record).items():
                values.setdefault(name, []).append(spelling(value))
        ids = {name for place, (name, column) in enumerate(values.items()) if is_id(name, column, first=not place)}
        varied = [name for name, column in values.items() if len(set(column)) >= min(20, max(3, len(column) / 2))]
        is_wide = sum(all(map(is_number, filter(None, values[name]))) for name in varied if name not in ids) >= 3
        strings: dict[str, list[str]] = {}
        for key, text in (pair for record in sample for pair in _own_strings(record)):
            strings.setdefault(key, []).append(text)
        self._labels = {key for key, texts in strings.items() if are_labels(texts)}
        strings = {key: texts for key, texts in strings.items() if key not in self._labels}
        sentences = _sentence_fields(strings, 8 if is_wide else 2.5)
        # In a record with records inside, an id names a thing that the case is about, and not the case.
        is_flat = not any(_has_records(value) for record in sample for value in cells_of(record).values())
        self._main = sentences or _symbol_field(strings if is_flat else {}, ids, is_narrow=len(values) <= 3)
        is_row = is_flat and not self.named and not sentences
        self._pasted = [name for name in values if name not in ids][:64] if is_row else []
        compared = [name for name in values if name not in ids and name != field_name(cases.label or "")]
        has_rows = not self.named and (is_wide or not sentences) and len(compared) > 1
        self.columns = tuple(sorted(compared[:_MOST_COLUMNS])) if has_rows else ()  # those that a row is known by

    def texts(self, record: Any) -> list[Text]:
        if isinstance(record, BadLine):
            quoted = record.quoted
            longest = max(quoted, key=len, default="")
            parts = quoted if quoted[1:] else [*quoted, record]
            return [Text(part, Role.MAIN if part is longest else Role.OTHER) for part in parts]
        if self.named and (values := self.named.everywhere(record)):
            return [Text(text, Role.MAIN) for text in tables.strings(values)]
        texts = [Text(text, self._role(key, text)) for key, text in _own_strings(record) if key not in self._labels]
        texts += _with_options(texts)
        if self._pasted:
            cells = cells_of(record)
            texts.append(Text(" ".join(str(cells.get(name, "")) for name in self._pasted), Role.ROW))
        return [text for text in texts if text.role is not Role.LABEL]

    def _role(self, key: str, text: str) -> Role:
        if _is_question(text):
            return Role.MAIN
        if _INSIDE in key[1:] and length(text) < 5:  # The parts of a nested record are mostly names and ids.
            return Role.LABEL
        if not key or key in self._main:
            return Role.MAIN
        return Role.OTHER if len(text) > 15 and _SPLIT not in text else Role.LABEL


def _with_options(texts: list[Text]) -> list[Text]:
    first = next((place for place, text in enumerate(texts) if text.role is Role.MAIN), len(texts))
    options = list(takewhile(_may_be_option, (text for text, _ in texts[first + 1 :])))
    if not 3 <= len(options) <= _MOST_OPTIONS:
        return []
    return [Text(" ".join([*texts[first].text[-2000:].split()[-_STEM:], *options]), Role.JOINED)]


def _may_be_option(text: str) -> bool:
    """A long text is sought by itself, and a long token is an id or an address."""
    return len(text) < _LONGEST_OPTION and (len(text) < 40 or length(text) > 1)


def is_id(name: str, column: list[str], *, first: bool) -> bool:
    """Row numbers restart in each split, so they agree by chance and differ in a true copy."""
    if len(set(column)) < len(column):
        return False
    if name in ("index", "idx", "row", "unnamed:0") or (name.endswith("id") and (first or len(name) < 5)):
        return True
    numbers = [int(match[1]) for value in column if (match := re.fullmatch(r"\D{0,20}(\d{1,18})", value))]
    return (
        len(numbers) == len(column) > 2 and max(numbers) - min(numbers) < len(numbers) and (first or len(numbers) > 9)
    )


def _has_records(value: Any) -> bool:
    return isinstance(value, list) and any(isinstance(item, dict) for item in value)


def _is_question(text: str) -> bool:
    return text.rstrip().endswith(_QUESTION_MARKS)


def _own_strings(value: Any, key: str = "", passages: tuple[str, ...] = ()) -> Iterator[tuple[str, str]]:
    """(field, text), less any passage that several questions are asked about, and what they quote of it."""
    if isinstance(value, str):
        if not any(value in passage for passage in passages):
            yield key, value
    elif (
        isinstance(value, list) and len(value) > 5 and all(isinstance(item, str) and " " not in item for item in value)
    ):
        yield key, _SPLIT.join(value)  # a sentence that has been split into words, or a list of names
    elif isinstance(value, list):
        for item in value:
            yield from _own_strings(item, key, passages)
    elif isinstance(value, dict):
        if any(isinstance(part, list) and _are_questions(part) for part in value.values()):
            passages += tuple(
                p for p in value.values() if isinstance(p, str) and length(p) >= 40 and not _is_question(p)
            )
        for name, part in value.items():
            yield from _own_strings(part, f"{key}{_INSIDE}{name}", passages)


def _are_questions(items: list[Any]) -> bool:
    return sum(any(map(_is_question, tables.strings(item))) for item in items) > max(1, len(items) / 2)


def _sentence_fields(strings: dict[str, list[str]], shortest: float) -> set[str]:
    """The field with the most words, and the first that holds sentences, since a question comes before its answer."""
    totals = {key: sum(map(length, set(texts))) for key, texts in strings.items()}
    means = {key: totals[key] / len(set(texts)) for key, texts in strings.items()}
    wordy = [key for key, texts in strings.items() if means[key] >= shortest and totals[key] >= len(texts) / 2]
    first = [key for key in wordy if means[key] >= 4 and len(set(strings[key])) > len(strings[key]) / 2]
    return {max(wordy, key=totals.__getitem__), *first[:1]} if wordy else set()


def _symbol_field(strings: dict[str, list[str]], ids: set[str], *, is_narrow: bool) -> set[str]:
    """In a table with no sentences: the field of formulas, sequences or file names, if it has one."""
    means = {}
    for key, texts in strings.items():
        joined = "".join(distinct := set(texts))
        is_varied, has_letters = len(distinct) > len(texts) / 2, sum(map(str.isalpha, joined)) >= len(joined) / 8 > 0
        if (
            is_varied
            and has_letters
            and (is_narrow or (len(joined) >= 16 * len(distinct) and field_name(key[1:]) not in ids))
        ):
            means[key] = len(joined) / len(distinct)
    return {max(means, key=means.__getitem__)} if means else set()


def are_labels(texts: list[str]) -> bool:
    """Class names, or sequences of tags. Unlike cases, they repeat, and are short or made of very few words."""
    sample = texts[:2000]
    distinct, tokens = set(sample), " ".join(sample).split()
    are_classes = len(distinct) <= len(sample) / 3 and fmean(map(length, distinct)) < 3
    are_tags = (
        len(distinct) < 0.95 * len(sample)
        and len(tokens) / len(sample) > 3
        and len(set(tokens)) < min(200, len(distinct) / 2)
    )
    return len(sample) >= 10 and (are_classes or are_tags)
