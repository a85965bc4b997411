"""One run of `overlap`: which files were searched, what was found, and what could not be read."""

import os
from collections import Counter, deque
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import chain, tee
from typing import TYPE_CHECKING

from holdout_guard.cases.hits import CaseHit, Tally
from holdout_guard.cases.media.kinds import Medium, medium_by_content, medium_of
from holdout_guard.cases.media.search import MediaSearch, Place
from holdout_guard.cases.search import may_hide_cases, not_searchable
from holdout_guard.cases.set_reader import SetReader
from holdout_guard.content import tables
from holdout_guard.content.file_types import is_pickle
from holdout_guard.content.gaps import Gap, GapKind, malformed, until_broken
from holdout_guard.content.hashes import hashed
from holdout_guard.content.storage import Content, Origin, is_pointer, readable, renamed, unpacked
from holdout_guard.content.text import is_binary
from holdout_guard.core.errors import FormatError
from holdout_guard.core.files import file_chunks
from holdout_guard.overlap.corpus import Batch, CorpusFile, batches, records_of
from holdout_guard.overlap.groups import GroupSearch
from holdout_guard.overlap.search import search

if TYPE_CHECKING:
    from holdout_guard.overlap.similar import RephrasingFinder

Progress = Callable[[int, int], None]  # bytes read, and in all


class CorpusSurvey:
    """The search of some inputs, less the set's own files. `root` is the real path of the repository."""

    def __init__(self, reader: SetReader, inputs: Sequence[CorpusFile], root: str) -> None:
        self.reader = reader
        self.index = reader.index
        self._root = root
        self.inputs = [one for one in inputs if not self._is_the_sets_own(one)]
        self.gaps: list[Gap] = []
        self.input_of: dict[str, CorpusFile] = {}  # by the path of each file or member that was reached
        self.found: list[tuple[str, CaseHit]] = []
        self.items: set[str] = set()  # the files and members that are one picture or recording each
        self.undecoded: list[Gap] = []  # those of the set that could not be compared with them, or with cells
        self._media = MediaSearch(reader.matcher.media) if reader.matcher.media else None
        self._media_met: set[Medium] = set()
        self._tally = Tally()
        self._total_bytes = sum(one.size for one in self.inputs)
        self._bytes_read = 0

    @property
    def records(self) -> int:
        return self._tally.rows.total()

    @property
    def records_by_file(self) -> Counter[str]:
        return self._tally.rows

    @property
    def files(self) -> int:
        return len(self._tally.rows)

    def _path_in_repository(self, one: CorpusFile) -> str:
        """Returns the input's path from the repository's root, which is empty if it lies outside."""
        real = os.path.realpath(one.path)
        prefix = self._root + os.sep
        return real.removeprefix(prefix).replace(os.sep, "/") if real.startswith(prefix) else ""

    def _is_the_sets_own(self, one: CorpusFile) -> bool:
        path = self._path_in_repository(one)
        return path in self.reader.held_out.paths or path in self.reader.policy.records

    def wanted(self, one: CorpusFile) -> list[str]:
        """Returns the fields that the input should have: `cases.key` and `cases.time`, if it is training data."""
        if not self._is_training(one):
            return []
        return [field for field in (self.index.key_field, self.reader.held_out.cases.time) if field]

    def _is_training(self, one: CorpusFile) -> bool:
        return self._path_in_repository(one) in self.reader.held_out.training

    def run(self, progress: Progress, rephrasings: "RephrasingFinder | None" = None) -> None:
        """Searches every input, and fills `found` and `gaps`."""
        tally = self._tally
        for path, hits, last, gaps, vectors in search(self.reader.matcher, self._batches(progress, rephrasings)):
            tally.add(path, [*hits, *self.reader.matcher.in_vectors(vectors)])
            tally.rows[path] = max(tally.rows[path], last)
            for gap in gaps:
                malformed(FormatError(path, gap.line, gap.cause), self.gaps)
        self._finish_media()
        self._compare_groups()
        self.found = _without_needless_rephrasings(list(tally))
        self.gaps = list(dict.fromkeys(self.gaps))

    def _finish_media(self) -> None:
        if self._media and self.reader.matcher.media:
            self._media.finish()
            self.undecoded = self.reader.matcher.media.gaps(self._media_met)
            self.gaps += self.undecoded

    def read_again(self, paths: Collection[str]) -> Iterator[tuple[str, Iterator[bytes]]]:
        """Yields the content of some of the files and members that were reached."""
        for one in {self.input_of[path] for path in paths}:
            for content in self._contents(one, lambda done, total: None) if os.path.isfile(one.path) else ():
                if content.path in paths:
                    yield content.path, content.chunks

    def _compare_groups(self) -> None:
        """Adds the training files that are named after a case's entity, and the rows that are not earlier."""
        training = [one for one in self.inputs if self._is_training(one)]
        search = GroupSearch(self.reader, self._tally, self.gaps)
        if not training or not search.has_work:
            return
        self.gaps += search.gaps_of_the_set()
        for one in training:
            for content in self._contents(one, lambda done, total: None):
                search.compare(content)

    def _batches(self, progress: Progress, rephrasings: "RephrasingFinder | None") -> Iterator[Batch]:
        for one in self.inputs:
            wanted = self.wanted(one)
            for content in self._contents(one, progress):
                self.input_of[content.path] = one
                for batch in self._batches_of(content, wanted):
                    if rephrasings:
                        self._tally.add(batch.path, rephrasings.search(batch))
                    if self._media and not batch.is_plain_text:
                        self._compare_cells(self._media, batch)
                    yield batch._replace(is_training=bool(wanted))

    def _batches_of(self, content: Content, wanted: list[str]) -> Iterator[Batch]:
        """Yields the batches of a text or a table. Any other file is dealt with here."""
        if content.gap:
            self.gaps.append(content.gap)
            return
        chunks = until_broken(content.chunks, self.gaps)
        first = next(chunks, b"")
        chunks = chain([first], chunks)
        path = content.path
        medium = None if tables.table_kind(path) else medium_of(path, first)
        if not tables.table_kind(path) and (medium_by_content(first) or is_binary(first) or is_pickle(path)):
            self._compare_binary(path, medium, chunks)
            return
        if medium in self.index.media:  # Only its name says that it is no text.
            chunks, again = tee(chunks)
            self._compare_binary(path, medium, again)
        yield from batches(path, chunks, self.gaps, wanted)

    def _compare_cells(self, media: MediaSearch, batch: Batch) -> None:
        for number, record in enumerate(records_of(batch, []), batch.first):
            self._media_met |= media.in_record(Place(self._tally, self.gaps, batch.path, number), record)

    def _contents(self, one: CorpusFile, progress: Progress) -> Iterator[Content]:
        """Yields what the input holds: itself, the members of an archive, or what a pointer stands for."""
        path = one.path
        if path.endswith(".dvc") and os.path.exists(path.removesuffix(".dvc")):
            return
        chunks = self._counted(readable(path, file_chunks), progress)
        content = Content((path, None), path, path, chunks, Origin.DISK)
        try:
            first = next(chunks, b"")
        except FormatError as error:
            yield content._replace(gap=Gap.of(error))
            return
        if not is_pointer(path, first):
            yield from unpacked(content._replace(chunks=chain([first], chunks)))
            return
        inside = self._path_in_repository(one)
        entry = self.reader.tree.entry(inside) if inside else None
        if entry is None:
            yield content._replace(gap=Gap(path, GapKind.ABSENT, "it only stands for content that is not here"))
            return
        for held in self.reader.store.files([(inside, entry)]):
            as_the_user_would_type = os.path.normpath(os.path.join(path, os.path.relpath(held.file, inside)))
            yield from unpacked(renamed(held, as_the_user_would_type))

    def _counted(self, chunks: Iterator[bytes], progress: Progress) -> Iterator[bytes]:
        for chunk in chunks:
            yield chunk
            self._bytes_read += len(chunk)
            progress(min(self._bytes_read, self._total_bytes), self._total_bytes)

    def _compare_binary(self, path: str, medium: Medium | None, chunks: Iterator[bytes]) -> None:
        """Compares a binary file with the set's own, by its bytes and by its pixels or samples."""
        if not self.index.hashes and not self._media:
            self.gaps.append(not_searchable(path))
            return
        self._tally.rows[path] = 1
        hashes: list[str] = []
        chunks = hashed(chunks, hashes.append)
        if medium:
            self.items.add(path)
        if self._media and medium and medium in self.index.media:
            self._media_met.add(medium)
            self._media.add(Place(self._tally, self.gaps, path), medium, chunks)
        deque(chunks, maxlen=0)
        if original := self.index.hashes.get(hashes[0]):
            self._tally.add(path, [CaseHit(1, 1, self.index.first_case(original), "exact")])
        elif is_pickle(path) or (medium is None and may_hide_cases(self.index)):
            self.gaps.append(not_searchable(path))


def _without_needless_rephrasings(found: list[tuple[str, CaseHit]]) -> list[tuple[str, CaseHit]]:
    """Drops the rephrasings in records that are copies. A copy of one case says the same as the cases like it."""
    copies: set[tuple[str, int]] = set()
    for path, hit in found:
        if hit.kind != "similar":
            copies.update((path, line) for line in range(hit.line, hit.last_line + 1))
    return [(path, hit) for path, hit in found if hit.kind != "similar" or (path, hit.line) not in copies]
