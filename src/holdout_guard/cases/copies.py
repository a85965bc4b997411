"""Finds a set's files and cases in other files. It reports the cases by number, never by their text."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

from holdout_guard.cases.folding import words
from holdout_guard.cases.index import RUN
from holdout_guard.cases.prefilter import CopyPrefilter, prefilter_for
from holdout_guard.cases.reader import Gap, GapKind, is_set_metadata
from holdout_guard.cases.set_reader import SetReader
from holdout_guard.content import tables
from holdout_guard.content.hashes import digests, lfs_oid, sha256
from holdout_guard.content.text import BinaryFile, utf8_chunks
from holdout_guard.content.values import Field
from holdout_guard.core.errors import FormatError
from holdout_guard.core.tree import Blob, Entry, File
from holdout_guard.state.verify import external_data

_SMALLEST_FILE = 16  # bytes; smaller files are alike by chance
_WORTH_REMEMBERING = 200  # files
_PREFILTER_AFTER = 1 << 20  # Bytes to search before building the prefilter pays off. A large set waits longer.
_LONGEST_WORD = 1 << 16


class Copy(NamedTuple):
    path: str
    entry: Entry
    line: int | None
    cases: frozenset[int]
    original: str | None  # the set's file, if this is the whole of it


class CopyScanner:
    def __init__(self, reader: SetReader) -> None:
        self._reader, self._tree = reader, reader.tree
        self._read = 0
        self._unsettled: set[str] = set()  # paths that must be looked at again next time

    def is_exempt(self, path: str) -> bool:
        """Logs, freezes and the policy are exempt too, because a case can never be taken out of a log again."""
        held_out = self._reader.held_out
        return path in held_out.paths or path in held_out.results or path in self._reader.policy.records

    def scan(self, files: Mapping[str, Entry]) -> Iterator[Copy | Gap]:
        """In a large scan, a blob that was found clear of the same cases before is not read again."""
        if len(files) < _WORTH_REMEMBERING:
            yield from self.scan_versions(files.items())
            return
        cache = self._reader.cache
        key = sha256([ascii((self._reader.key, self._originals, self._reader.index.unread)).encode()])
        clear = set(bytes(cache.get("clear", key) or b"").decode().split())
        # The file's ending decides how a blob is read, so it is part of the blob's name in the cache.
        names = {path: entry.oid + path[-3:].encode("ascii", "ignore").hex() for path, entry in files.items()}
        unknown = {path: files[path] for path, name in names.items() if name not in clear and not self.is_exempt(path)}
        for found in self.scan_versions(unknown.items()):
            self._unsettled.add(found.path)
            yield found
        if settled := unknown.keys() - self._unsettled:
            kept = clear.intersection(names.values()).union(names[path] for path in settled)
            cache.put("clear", key, " ".join(kept).encode())

    def scan_versions(self, files: Iterable[File]) -> Iterator[Copy | Gap]:
        wanted = (file for file in files if not file[1].is_symlink and not self.is_exempt(file[0]))
        for blob in self._tree.blobs(wanted):
            yield from self._blob(blob)

    @cached_property
    def _originals(self) -> dict[str, str]:
        """The set's files, by their blob ids."""
        reader = self._reader
        data = reader.policy.data(reader.held_out, self._tree).items()
        return {entry.oid: path for path, entry in data if not is_set_metadata(path) and not entry.is_symlink}

    @cached_property
    def _originals_by_hash(self) -> dict[str, str]:
        """The set's files by SHA-256, which is how LFS pointers and data outside git are known."""
        reader = self._reader
        if stored := reader.cache.get("hashes", reader.key):
            hashes = json.loads(bytes(stored))
        else:
            hashes = digests(self._tree, {path: entry for path, entry in reader.files.items() if entry})
            reader.cache.put("hashes", reader.key, json.dumps(hashes).encode())
        outside = {
            path: sha for path, sha in external_data(reader.held_out, self._tree).items() if path in reader.files
        }
        return {sha: path for path, sha in (hashes | outside).items()}

    def _blob(self, blob: Blob) -> Iterator[Copy | Gap]:
        path, disk = blob.path, self._reader.disk
        original = self._originals.get(blob.entry.oid) if blob.size >= _SMALLEST_FILE else None
        first = next(blob.chunks, b"")
        chunks: Iterator[bytes] | None = chain([first], blob.chunks)
        if pointer := lfs_oid(first):
            self._unsettled.add(path)  # its content may arrive later
            original = original or self._originals_by_hash.get(pointer)
            chunks = disk.large_file(pointer, path) if disk else None
        hits: dict[int, int | None] = {}  # the first line, by case
        if chunks is None:
            if tables.table_kind(path) and not original:
                yield Gap(path, GapKind.ABSENT, "its LFS content is not here")
        else:
            by_hash = not original and not pointer and blob.size >= _SMALLEST_FILE and self._reader.index.elsewhere
            source = _Replayable(chunks, hashed=by_hash, kept=self._reads_records(path))
            try:
                self._search(path, source, hits)
            except FormatError as error:
                yield Gap.of(error)
            original = original or (self._originals_by_hash.get(source.sha256()) if by_hash else None)
        if hits or original:
            line = min(filter(None, hits.values()), default=None)
            yield Copy(path, blob.entry, line, frozenset(hits), original)

    def _reads_records(self, path: str) -> bool:
        return tables.is_packed(path) or (self._reader.index.has_short and tables.table_kind(path) is not None)

    def _search(self, path: str, source: "_Replayable", hits: dict[int, int | None]) -> None:
        if not self._reader.index.has_text:
            return
        packed = tables.is_packed(path)
        if not packed:
            with suppress(BinaryFile):
                self._running_text(_pieces(path, source.chunks), hits)
        if self._reads_records(path):
            try:
                self._records(path, source.again(), hits, running_text=packed)
            except FormatError:
                if packed:  # Any other file was searched as text above, so it need not be a valid table.
                    raise

    def _running_text(self, pieces: Iterator[bytes], hits: dict[int, int | None]) -> None:
        line, carried = 1, list[bytes]()
        piece = next(pieces, None)
        while piece is not None:
            following = next(pieces, None)
            self._read += len(piece)
            found = None
            if self._may_hold([*carried, piece]):
                found = carried + words(piece)
                if matches := [m for m in self._reader.index.matches(found) if m[2] not in hits]:
                    at = line + _line_of(piece, min(matches)[0] - len(carried))
                    hits.update((case, at) for _, _, case in matches)
            if following is not None:
                carried = (found or _last_words(carried, piece))[1 - RUN :]
                line += piece.count(b"\n")
            piece = following

    def _may_hold(self, text: list[bytes]) -> bool:
        is_worthwhile = self._read > _PREFILTER_AFTER + 200 * len(self._reader.index)
        return not is_worthwhile or self._prefilter is None or self._prefilter.may_hold(b" ".join(text))

    @cached_property
    def _prefilter(self) -> CopyPrefilter | None:
        return prefilter_for(self._reader.cases())

    def _records(self, path: str, chunks: Iterator[bytes], hits: dict[int, int | None], *, running_text: bool) -> None:
        index, name = self._reader.index, self._reader.held_out.cases.text
        field = Field(name) if name else None
        for line, record in tables.rows(path, chunks, lone=False):
            texts = list(tables.strings(record))
            named = field.get(record) if field else None
            whole = named if isinstance(named, str) else max(texts, key=len, default="")
            cases = list(index.whole(words(whole))) if len(whole) < 400 else []
            if running_text:
                cases += [case for text in texts for _, _, case in index.matches(words(text))]
            for case in cases:
                hits.setdefault(case, None if running_text else line)


class _Replayable:
    """A stream that can be hashed as it goes by, and read a second time."""

    def __init__(self, chunks: Iterator[bytes], *, hashed: bool, kept: bool) -> None:
        import hashlib

        self._digest = hashlib.sha256() if hashed else None
        self._spool: Any = None
        if kept:
            import tempfile

            self._spool = tempfile.SpooledTemporaryFile(32 << 20)  # noqa: SIM115
        self.chunks = self._pass(chunks) if hashed or kept else chunks

    def _pass(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        for chunk in chunks:
            if self._digest:
                self._digest.update(chunk)
            if self._spool:
                self._spool.write(chunk)
            yield chunk

    def _drain(self) -> None:
        for _ in self.chunks:
            pass

    def sha256(self) -> str:
        self._drain()
        return self._digest.hexdigest() if self._digest else ""

    def again(self) -> Iterator[bytes]:
        self._drain()
        with self._spool as spool:
            spool.seek(0)
            yield from iter(lambda: spool.read(1 << 20), b"")


def _pieces(path: str, chunks: Iterator[bytes]) -> Iterator[bytes]:
    """A text file as UTF-8, in pieces that end between words."""
    rest = utf8_chunks(path, chunks)
    held = next(rest, b"")
    for chunk in rest:
        cut = max(held.rfind(mark, -_LONGEST_WORD) for mark in (b" ", b"\n", b",")) + 1 or len(held)
        yield held[:cut]
        held = held[cut:] + chunk
    yield held


def _last_words(carried: list[bytes], piece: bytes) -> list[bytes]:
    tail = words(piece[-4096:])[1:]
    return tail if len(tail) >= RUN else carried + words(piece)


def _line_of(piece: bytes, word: int) -> int:
    """How many line ends come before that word."""
    for number, line in enumerate(piece.split(b"\n")):
        word -= len(words(line))
        if word < 0:
            return number
    return 0
