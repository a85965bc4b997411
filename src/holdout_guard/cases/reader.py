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
    from holdout_guard.cases.layouts import CaseText

MAX_TEXT = 192 << 20  # bytes of a set that are indexed
_Value = TypeVar("_Value")
_SAMPLE = 200  # records
_ABOUT_THE_SET = {"readme", "license", "licence", "notice", "changelog", "datacard", "citation", "init", "sha256sums"}
_ABOUT_THE_DATA = {"manifest", "metadata", "datasetinfo", "datasetinfos", "schema", "config", "freeze"}


def set_files(policy: Policy, held_out: HeldOutSet, tree: Tree, external: list[str]) -> dict[str, Entry | None]:
    """Returns the set's files that may hold cases, with their entries. Its own notes and scripts are left out."""
    files: dict[str, Entry | None] = {**dict.fromkeys(external), **policy.data(held_out, tree)}
    return {path: files[path] for path in case_paths(held_out, files)}


def case_paths(held_out: HeldOutSet, data: Iterable[str]) -> list[str]:
    """Returns those of a set's files that may hold cases. An encrypted one is judged by the name of its plaintext."""
    suffix = AGE if held_out.recipients else ""
    names = {path: path.removesuffix(suffix) for path in sorted(data)}
    chosen = cases_only({name: None for name in names.values() if name not in held_out.runners})
    return [path for path, name in names.items() if name in chosen]


def cases_only(files: Mapping[str, _Value]) -> dict[str, _Value]:
    """Returns the files less those that are about the set. Programs are cases only in a set that has nothing else."""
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
    texts: Sequence["CaseText"] = ()
    record: Any = None
    columns: tuple[str, ...] = ()  # those that the case is known by as a row
    keys: Sequence[Any] = ()
    former: Sequence[str] = ()  # what waivers of format version 1 may name in its place: see `former_fingerprints`


class CaseReader:
    def __init__(
        self, held_out: HeldOutSet, contents: Iterable[Content], files: int, *, longest_document: int = MAX_TEXT
    ) -> None:
        """Prepares to read `contents`, of a set that has `files` files in all.

        A document, unlike a table, is held in memory whole, and so has a limit of its own.
        """
        self._held_out = held_out
        self._contents = contents
        self._files = files
        self._longest = longest_document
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
            if not content.gap and _is_inner_file_without_cases(content):
                continue
            self.origins.add(content.origin)
            self.file = content.file
            if content.gap:
                self._note(content.gap, content.source)
                continue
            try:
                yield from self._read(content)
            except FormatError as error:
                self._note(Gap.of(error), content.source)

    def _note(self, gap: Gap, source: Source) -> None:
        self.gaps.append(gap)
        if gap.may_close:
            self.waiting.append(source)

    def _read(self, content: Content) -> Iterator[Case]:
        path = content.path
        chunks = until_broken(content.chunks, self.gaps)
        first = next(chunks, b"")
        chunks = chain([first], chunks)
        if tables.table_kind(path):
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

        settings = self._held_out.cases
        is_binary_table = tables.table_kind(path) in tables.BINARY_KINDS
        if not is_binary_table:  # The size of a binary table says little, so its texts are counted below.
            chunks = self._counted(path, chunks)
        wanted = [settings.text] if settings.text else []
        records = (record for _, record in tables.rows(path, chunks, wanted, gaps=self.gaps))
        sample = list(islice(records, _SAMPLE))
        parsed = [record for record in sample if not isinstance(record, BadLine)]
        layout = TableLayout(parsed, settings)
        fingerprints = RecordFingerprints(parsed, settings.text)
        if layout.named:
            self.field_seen = True
        for record in chain(sample, records):
            texts = layout.texts(record)
            if is_binary_table:
                self._spend(path, sum(len(text.text) for text in texts) + 4 * len(layout.columns))
            keys = self._key.everywhere(record) if self._key else ()
            yield Case(path, fingerprints.of(record), texts, record, layout.columns, keys)

    def _document(self, path: str, chunks: Iterator[bytes]) -> Iterator[Case]:
        from holdout_guard.cases.documents import document_cases
        from holdout_guard.cases.former_fingerprints import former_texts

        file = text_of(path, chunks, self.gaps)
        document = file.read(self._longest)
        if file.read(1):
            raise FormatError(path, None, f"it has over {self._longest >> 20} MiB of text")
        is_plain = language_of(plain_name(path)) in ("table", "text", "listing")
        cases = document_cases(document, self._files, is_plain=is_plain)
        for texts in cases:
            main, as_written = texts[0], texts[-1]
            former = former_texts(document, len(cases), as_written.text)
            yield Case(path, fingerprint([main.text]), texts, former=former)


def _is_inner_file_without_cases(content: Content) -> bool:
    """Tells whether this is a note or a script inside an archive, a submodule or a folder of DVC's."""
    path = content.path
    is_inner = content.source[0] not in (path, f"{path}.dvc", path + AGE)
    return is_inner and (is_set_metadata(path) or not _is_data(path))
