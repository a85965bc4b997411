"""Feeds a repository's files to the matcher: as text, in large batches, and then as records where those matter."""

import hashlib
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any

from holdout_guard.cases.hits import Passage, Tally
from holdout_guard.cases.matcher import Matcher
from holdout_guard.content import tables
from holdout_guard.content.archives import plain_name
from holdout_guard.content.blocks import BLOCK, blocks
from holdout_guard.content.file_types import is_media, language_of
from holdout_guard.content.gaps import Gap, GapKind, until_broken
from holdout_guard.content.storage import Content, Origin, Source, Store, unpacked
from holdout_guard.content.text import BinaryFile
from holdout_guard.core.errors import FormatError
from holdout_guard.core.paths import PathSet

SMALLEST_FILE = 16  # bytes; smaller files are alike by chance


def is_data_file(path: str) -> bool:
    """A table or a plain list, in which even a short value can be a case."""
    return tables.table_kind(path) not in (None, "yaml") or language_of(plain_name(path)) in ("table", "text")


def not_searchable(path: str) -> Gap:
    return Gap(path, GapKind.UNREADABLE, "is neither text nor a kind of table that can be read")


def record_text(record: Any) -> str:
    return "\t".join(tables.strings(record)).replace("\n", " ")


class Searched:
    """One file, with the members that it has if it is an archive."""

    def __init__(self, content: Content) -> None:
        self.source, self.file, self.origin = content.source, content.file, content.origin
        self.hashes = [content.sha256] if content.sha256 else []  # of the file and its members
        self.size = SMALLEST_FILE if content.sha256 else 0
        self.tally = Tally()
        self.gaps: list[Gap] = []
        self.has_records = False  # whether it must be read a second time

    def has_lines(self, path: str) -> bool:
        return path == self.file and tables.table_kind(path) != "parquet"


class Search:
    def __init__(self, matcher: Matcher, store: Store, training: PathSet) -> None:
        self._matcher, self._store, self._training = matcher, store, training
        self._batch: list[tuple[Tally, str, Passage]] = []
        self._batch_size = 0

    def run(self, sources: Sequence[Source], is_exempt: Callable[[str], bool] = lambda path: False) -> list[Searched]:
        files: dict[tuple[Source, str], Searched] = {}
        for file in self._store.files(sources):
            if not is_exempt(file.file):
                files[file.source, file.file] = searched = Searched(file)
                self._first_reading(file, searched)
        for file in self._store.files(dict.fromkeys(one.source for one in files.values() if one.has_records)):
            if (again := files.get((file.source, file.file))) and again.has_records:
                for content in unpacked(file):
                    if not content.gap and self._wants_records(content):
                        self._records(content, again)
        self._flush()
        for searched in files.values():
            searched.gaps = list(dict.fromkeys(searched.gaps))
        return list(files.values())

    def _first_reading(self, file: Content, searched: Searched) -> None:
        index = self._matcher.index
        may_be_original = bool(index.hashes or index.unread) or not is_media(file.file)
        by_hash = may_be_original and not file.sha256 and (index.elsewhere or file.origin is not Origin.GIT)
        stored = _measured(file.chunks, searched, hashed=by_hash)
        for content in unpacked(file._replace(chunks=stored)):
            if content.gap:
                searched.gaps.append(content.gap)
                continue
            chunks = until_broken(content.chunks, searched.gaps)
            is_hashed = plain_name(content.path) != content.file or (bool(index.hashes) and not by_hash)
            chunks = _measured(chunks, searched, hashed=True) if is_hashed else chunks
            searched.has_records |= self._wants_records(content)
            if tables.table_kind(content.path) not in tables.BINARY_KINDS:
                self._text(content.path, chunks, searched)
            # A file that was not searched is still measured, and hashed if it must be.
            deque(chunks if is_hashed else islice(chunks, 1), maxlen=0)
        if by_hash:
            deque(until_broken(stored, searched.gaps), maxlen=0)

    def _text(self, path: str, chunks: Iterator[bytes], searched: Searched) -> None:
        separate, is_data = tables.table_kind(path) == "jsonl", is_data_file(path)
        try:
            for line, text in blocks(path, chunks, searched.gaps, overlapping=not separate):
                if not self._matcher.index.seed_sizes:
                    break
                self._add(searched.tally, path, Passage(text, line, separate, is_data))
        except BinaryFile as error:
            if tables.table_kind(path):
                searched.gaps.append(Gap.of(error))
            elif searched.file in self._training and not self._matcher.index.hashes:
                searched.gaps.append(not_searchable(path))
        except FormatError as error:
            searched.gaps.append(Gap.of(error))

    def _wants_records(self, content: Content) -> bool:
        index, kind = self._matcher.index, tables.table_kind(content.path)
        has_keys = bool(index.key_field) and content.file in self._training
        return kind is not None and (
            bool(index.tables) or has_keys or (kind in tables.BINARY_KINDS and bool(index.seed_sizes))
        )

    def _records(self, content: Content, searched: Searched) -> None:
        matcher, path, tally = self._matcher, content.path, searched.tally
        key = matcher.key if content.file in self._training else None
        is_binary, has_key = tables.table_kind(path) in tables.BINARY_KINDS, False
        chunks = until_broken(content.chunks, searched.gaps)
        try:
            for line, record in tables.rows(path, chunks, [key.name] if key else (), gaps=searched.gaps):
                tally.rows[path] += 1
                tally.add(path, matcher.in_record(line, record, keys=key is not None))
                has_key = has_key or bool(key and key.everywhere(record))
                if is_binary:
                    self._add(tally, path, Passage(record_text(record).encode("utf-8", "replace"), line, True, True))
        except FormatError as error:
            searched.gaps.append(Gap.of(error))
        if key and tally.rows[path] and not has_key:
            searched.gaps.append(Gap(path, GapKind.NO_KEY, f"it has no field `{key.name}`"))

    def _add(self, tally: Tally, path: str, passage: Passage) -> None:
        self._batch.append((tally, path, passage))
        self._batch_size += len(passage.text) + 100
        if self._batch_size >= BLOCK:
            self._flush()

    def _flush(self) -> None:
        batch, self._batch, self._batch_size = self._batch, [], 0
        for number, hit in self._matcher.in_text([passage for _, _, passage in batch]) if batch else ():
            tally, path, _ = batch[number]
            tally.add(path, [hit])


def _measured(chunks: Iterator[bytes], searched: Searched, *, hashed: bool) -> Iterator[bytes]:
    digest, size = hashlib.sha256(), 0
    for chunk in chunks:
        size += len(chunk)
        searched.size = max(searched.size, size)
        if hashed:
            digest.update(chunk)
        yield chunk
    if hashed and size >= SMALLEST_FILE:
        searched.hashes.append(digest.hexdigest())
