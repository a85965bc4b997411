"""Reads the cases in a set's files."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from holdout_guard.cases.fingerprints import RecordFingerprints, fingerprint
from holdout_guard.content import tables
from holdout_guard.content.archives import plain_name
from holdout_guard.content.file_types import PROGRAMS, language_of
from holdout_guard.content.gaps import BadLine, Gap, until_broken
from holdout_guard.content.hashes import sha256
from holdout_guard.content.storage import Content, Origin, Source
from holdout_guard.content.text import is_binary, text_of
from holdout_guard.content.values import Field, field_name
from holdout_guard.core.errors import FormatError
from holdout_guard.core.policy import AGE, HeldOutSet, Policy
from holdout_guard.core.tree import Entry, Tree

if TYPE_CHECKING:
    from holdout_guard.cases.layouts import Text

MAX_TEXT = 192 << 20  # bytes of a set that are indexed
_Value = TypeVar("_Value")
_SAMPLE = 200  # records
_ABOUT_THE_SET = {"readme", "license", "licence", "notice", "changelog", "datacard", "citation", "init", "sha256sums"}
_ABOUT_THE_DATA = {"manifest", "metadata", "datasetinfo", "datasetinfos", "schema", "config", "freeze"}


def set_files(policy: Policy, held_out: HeldOutSet, tree: Tree, external: list[str]) -> dict[str, Entry | None]:
    """The set's files that may hold cases. Its own notes and scripts are left out."""
    files: dict[str, Entry | None] = {**dict.fromkeys(external), **policy.data(held_out, tree)}
    return {path: files[path] for path in case_paths(held_out, files)}


def case_paths(held_out: HeldOutSet, data: Iterable[str]) -> list[str]:
    """Those of a set's files that may hold cases. An encrypted one is judged by the name of its plaintext."""
    names = {path: path.removesuffix(AGE) if held_out.recipients else path for path in sorted(data)}
    chosen = cases_only({name: None for name in names.values() if name not in held_out.runners})
    return [path for path, name in names.items() if name in chosen]


def cases_only(files: Mapping[str, _Value]) -> dict[str, _Value]:
    """Programs are cases only in a set that has nothing else."""
    files = {path: value for path, value in files.items() if not is_set_metadata(path)}
    return {path: value for path, value in files.items() if _is_data(path)} or files


def _is_data(path: str) -> bool:
    return language_of(path) not in PROGRAMS and not describes_data(path)


def is_set_metadata(path: str) -> bool:
    return path.rpartition("/")[2].startswith(".") or stem_of(path) in _ABOUT_THE_SET


def describes_data(path: str) -> bool:
    return stem_of(path) in _ABOUT_THE_DATA


def stem_of(path: str) -> str:
    return field_name(path.rpartition("/")[2].partition(".")[0])


class Case(NamedTuple):
    path: str
    fingerprint: bytes
    texts: Sequence["Text"] = ()
    record: Any = None
    columns: tuple[str, ...] = ()  # those that the case is known by as a row
    keys: Sequence[Any] = ()
    former: Sequence[str] = ()  # Texts that format version 1 took for cases in its place. Waivers may name those.


class CaseReader:
    def __init__(
        self, held_out: HeldOutSet, contents: Iterable[Content], files: int, *, longest_document: int = MAX_TEXT
    ) -> None:
        """`files` is how many the whole set has. A document, unlike a table, is held in memory whole."""
        self._held_out, self._contents, self._files, self._longest = held_out, contents, files, longest_document
        self._key = Field(held_out.cases.key) if held_out.cases.key else None
        self._allowance = MAX_TEXT
        self.gaps: list[Gap] = []
        self.waiting: list[Source] = []  # the files with a gap that may close
        self.origins: set[Origin] = set()
        self.hashes: dict[str, str] = {}  # the files that can only be found as a whole, by SHA-256
        self.field_seen = False
        self.file = ""  # that is being read, which for a case in an archive is not its path

    def cases(self) -> Iterator[Case]:
        for content in self._contents:
            is_inner = content.source[0] not in (content.path, f"{content.path}.dvc", content.path + AGE)
            if is_inner and not content.gap and (is_set_metadata(content.path) or not _is_data(content.path)):
                continue
            self.origins.add(content.origin)
            self.file = content.file
            gap = content.gap
            try:
                yield from () if gap else self._read(content)
            except FormatError as error:
                gap = Gap.of(error)
            if gap:
                self.gaps.append(gap)
                self.waiting += [content.source] * gap.may_close

    def _read(self, content: Content) -> Iterator[Case]:
        path, chunks = content.path, until_broken(content.chunks, self.gaps)
        first = next(chunks, b"")
        chunks, kind = chain([first], chunks), tables.table_kind(path)
        if kind:
            yield from self._table(path, chunks)
        elif is_binary(first):
            digest = sha256(chunks)
            self.hashes[digest] = path
            yield Case(path, bytes.fromhex(digest[:12]))
        elif first:
            yield from self._document(path, self._counted(path, chunks))

    def _counted(self, path: str, chunks: Iterator[bytes]) -> Iterator[bytes]:
        for chunk in chunks:
            self._spend(path, len(chunk))
            yield chunk

    def _spend(self, path: str, size: int) -> None:
        self._allowance -= size
        if self._allowance < 0:
            cause = f"it takes the set past {MAX_TEXT >> 20} MiB of text, which is all that is indexed"
            raise FormatError(path, None, cause)

    def _table(self, path: str, chunks: Iterator[bytes]) -> Iterator[Case]:
        from holdout_guard.cases.layouts import TableLayout

        settings, is_binary_table = self._held_out.cases, tables.table_kind(path) in tables.BINARY_KINDS
        rows = tables.rows(
            path,
            chunks if is_binary_table else self._counted(path, chunks),
            [settings.text] if settings.text else (),
            gaps=self.gaps,
        )
        records = (record for _, record in rows)
        sample = list(islice(records, _SAMPLE))
        parsed = [record for record in sample if not isinstance(record, BadLine)]
        layout, fingerprints = TableLayout(parsed, settings), RecordFingerprints(parsed, settings.text)
        self.field_seen |= layout.named is not None
        for record in chain(sample, records):
            texts = layout.texts(record)
            if is_binary_table:
                self._spend(path, sum(len(text.text) for text in texts) + 4 * len(layout.columns))
            keys = self._key.everywhere(record) if self._key else ()
            yield Case(path, fingerprints.of(record), texts, record, layout.columns, keys)

    def _document(self, path: str, chunks: Iterator[bytes]) -> Iterator[Case]:
        from holdout_guard.cases.documents import document_cases

        text = (file := text_of(path, chunks, self.gaps)).read(self._longest)
        if file.read(1):
            raise FormatError(path, None, f"it has over {self._longest >> 20} MiB of text")
        is_plain = language_of(plain_name(path)) in ("table", "text", "listing")
        cases = document_cases(text, self._files, is_plain=is_plain)
        for texts in cases:
            lines = texts[-1].text.split("\n")
            former = [*[text] * (len(cases) > 1), *(lines if lines[1:] else ())]
            yield Case(path, fingerprint([texts[0].text]), texts, former=former)
