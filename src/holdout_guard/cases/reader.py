"""Opens a set's files, wherever their content is, and reads the cases in them."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from enum import IntEnum, auto
from itertools import chain, islice
from typing import Any, NamedTuple

from holdout_guard.content import tables
from holdout_guard.content.file_types import PROGRAMS, language_of
from holdout_guard.content.storage import Content, contents
from holdout_guard.content.text import decode_text, is_binary, utf8_chunks
from holdout_guard.content.values import MISSING, Field, field_name
from holdout_guard.core.errors import FormatError, MissingExtra
from holdout_guard.core.policy import HeldOutSet, Policy
from holdout_guard.core.tree import Disk, Entry, Tree

LONG = 5  # words; shorter text turns up anywhere by chance
MAX_TEXT = 192 << 20  # bytes of a set that are indexed
_ABOUT_THE_SET = {"readme", "license", "licence", "notice", "changelog", "datacard", "citation", "init", "sha256sums"}
_ABOUT_THE_DATA = {"manifest", "metadata", "datasetinfo", "datasetinfos", "schema", "config", "freeze"}


def set_files(policy: Policy, held_out: HeldOutSet, tree: Tree, external: list[str]) -> dict[str, Entry | None]:
    """The set's files that may hold cases. Its own notes and scripts are left out."""
    files: dict[str, Entry | None] = {**dict.fromkeys(external), **policy.data(held_out, tree)}
    files = {path: files[path] for path in sorted(files) if not is_set_metadata(path) and path not in held_out.runners}
    data = {p: entry for p, entry in files.items() if language_of(p) not in PROGRAMS and not describes_data(p)}
    return data or files


def is_set_metadata(path: str) -> bool:
    return path.rpartition("/")[2].startswith(".") or _stem(path) in _ABOUT_THE_SET


def describes_data(path: str) -> bool:
    return _stem(path) in _ABOUT_THE_DATA


def _stem(path: str) -> str:
    return field_name(path.rpartition("/")[2].partition(".")[0])


class GapKind(IntEnum):
    ABSENT = auto()  # the content is kept outside git, and is not on this machine
    NEEDS_EXTRA = auto()
    UNREADABLE = auto()
    READ_AS_LINES = auto()  # a table with a fault, whose long texts are still sought


class Gap(NamedTuple):
    """A file that could not be read as it should be."""

    path: str
    kind: GapKind
    cause: str
    line: int | None = None

    @classmethod
    def of(cls, error: FormatError) -> "Gap":
        kind = GapKind.NEEDS_EXTRA if isinstance(error, MissingExtra) else GapKind.UNREADABLE
        return cls(error.path, kind, error.cause, error.line)

    def __str__(self) -> str:
        return str(FormatError(self.path, self.line, self.cause))


class Case(NamedTuple):
    path: str
    texts: list[str]


class CaseReader:
    def __init__(self, held_out: HeldOutSet, files: Mapping[str, Entry | None], tree: Tree, disk: Disk | None) -> None:
        self._files, self._tree, self._disk = files, tree, disk
        self._only_file = len(files) <= 2  # one file of cases, and perhaps one of answers
        self._field = Field(held_out.cases.text) if held_out.cases.text else None
        self.gaps: list[Gap] = []
        self._allowance = MAX_TEXT
        self.field_seen = False
        self.elsewhere = False  # whether any content is outside git's own objects

    def _open(self, only: Collection[str] | None) -> Iterator[Content]:
        files = {p: entry for p, entry in self._files.items() if only is None or p.removesuffix(".dvc") in only}
        return contents(self._tree, self._disk, files)

    def cases(self, only: Collection[str] | None = None) -> Iterator[Case]:
        broken: dict[str, int] = {}
        for path, chunks, in_git, size in self._open(only):
            self.elsewhere |= not in_git
            if chunks is None:
                self.gaps.append(Gap(path, GapKind.ABSENT, "its content is kept outside git, and is not here"))
                continue
            try:
                first = next(chunks, b"")
                if not tables.table_kind(path) and is_binary(first):
                    yield Case(path, [])  # A binary file, such as an image, can only be found as a whole.
                    continue
                self._spend(path, 0 if tables.is_packed(path) else size)
                chunks = chain([first], chunks)
                yield from self._table(path, chunks) if tables.table_kind(path) else self._document(path, chunks)
            except FormatError as error:
                gap = Gap.of(error)
                if error.line and not tables.is_packed(path):
                    gap = gap._replace(kind=GapKind.READ_AS_LINES)
                    broken[path] = 1 if tables.table_kind(path) in ("json", "yaml") else error.line
                self.gaps.append(gap)
        # One bad line must not leave the cases after it unguarded.
        for path, chunks, *_ in self._open(broken) if broken else ():
            for line in decode_text(b"".join(chunks or ())).split("\n")[broken[path] - 1 :]:
                quoted = filter(_is_long, re.findall(r'"((?:[^"\\]|\\.)*+)"?', line))
                if texts := list(quoted) or [line] * _is_long(line):
                    yield Case(path, texts)

    def _spend(self, path: str, size: int) -> None:
        if size > self._allowance:
            raise FormatError(
                path, None, f"it takes the set past {MAX_TEXT >> 20} MiB of text, which is all that is indexed"
            )
        self._allowance -= size

    def _table(self, path: str, chunks: Iterator[bytes]) -> Iterator[Case]:
        records = (record for _, record in tables.rows(path, chunks, [self._field.name] if self._field else ()))
        sample = list(islice(records, 200))
        named = self._field if self._field and any(self._field.get(r) is not MISSING for r in sample) else None
        self.field_seen |= named is not None
        packed = tables.is_packed(path)
        main = named or _wordiest_field(sample)
        for record in chain(sample, records):
            texts = list(tables.strings(main.get(record) if main and isinstance(record, dict) else None))
            if not named or named.get(record) is MISSING:
                texts += [t for t in tables.strings(record) if (t is record or _is_long(t)) and t not in texts[:1]]
            self._spend(path, sum(map(len, texts)) if packed else 0)
            yield Case(path, texts)

    def _document(self, path: str, chunks: Iterator[bytes]) -> Iterator[Case]:
        text = b"".join(utf8_chunks(path, chunks)).decode(errors="replace")
        # A text file may be one case, or a list with one case a line.
        lines = [line for line in re.split("[\r\n]", text) if line.strip()]
        is_list = self._only_file and path.lower().endswith(".txt") and len(lines) > 1
        yield from (Case(path, [part]) for part in (lines if is_list else [text]))


def _is_long(text: str) -> bool:
    """Counts words between spaces, so a path, a URL or an id is one word. Chinese and Japanese have no spaces."""
    return len(text.split(maxsplit=LONG)) >= LONG or (len(text) >= 2 * LONG and max(text) >= "\u3041")


def _wordiest_field(sample: list[Any]) -> Field | None:
    """The field most likely to hold the cases' text. Labels and ids have few distinct words, and so lose."""
    values: dict[str, set[str]] = {}
    for record in (record for record in sample if isinstance(record, dict)):
        for key, value in record.items():
            if isinstance(value, str):
                values.setdefault(key, set()).add(value)
    counts = Counter({key: sum(len(text.split()) - 1 for text in texts) for key, texts in values.items()})
    return next((Field(key) for key, count in counts.most_common(1) if count >= len(sample) / 2), None)
