"""One run of `overlap`: which files were searched, what was found, and what could not be read."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import TYPE_CHECKING

from holdout_guard.cases.hits import CaseHit, Tally
from holdout_guard.cases.search import not_searchable
from holdout_guard.cases.set_reader import SetReader
from holdout_guard.content import tables
from holdout_guard.content.file_types import is_pickle
from holdout_guard.content.gaps import Gap, GapKind, malformed, until_broken
from holdout_guard.content.hashes import sha256
from holdout_guard.content.storage import Content, Origin, is_pointer, readable, renamed, unpacked
from holdout_guard.content.text import is_binary
from holdout_guard.core.errors import FormatError
from holdout_guard.core.files import file_chunks
from holdout_guard.overlap.corpus import Batch, CorpusFile, batches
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
        self._compare_groups()
        self.found = _without_needless_rephrasings(list(tally))
        self.gaps = list(dict.fromkeys(self.gaps))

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
                    yield batch._replace(is_training=bool(wanted))

    def _batches_of(self, content: Content, wanted: list[str]) -> Iterator[Batch]:
        """Yields the batches of a text or a table. Any other file is dealt with here."""
        if content.gap:
            self.gaps.append(content.gap)
            return
        chunks = until_broken(content.chunks, self.gaps)
        first = next(chunks, b"")
        chunks = chain([first], chunks)
        if not tables.table_kind(content.path) and (is_binary(first) or is_pickle(content.path)):
            self._compare_binary(content.path, chunks)
        else:
            yield from batches(content.path, chunks, self.gaps, wanted)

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

    def _compare_binary(self, path: str, chunks: Iterator[bytes]) -> None:
        """Compares a binary file as a whole with the set's own, such as pictures. If the set has none, it is a gap."""
        if not self.index.hashes:
            self.gaps.append(not_searchable(path))
            return
        self._tally.rows[path] = 1
        if original := self.index.hashes.get(sha256(chunks)):
            self._tally.add(path, [CaseHit(1, 1, self.index.first_case(original), "exact")])
        elif is_pickle(path):
            self.gaps.append(not_searchable(path))


def _without_needless_rephrasings(found: list[tuple[str, CaseHit]]) -> list[tuple[str, CaseHit]]:
    """Drops the rephrasings in records that are copies. A copy of one case says the same as the cases like it."""
    copies: set[tuple[str, int]] = set()
    for path, hit in found:
        if hit.kind != "similar":
            copies.update((path, line) for line in range(hit.line, hit.last_line + 1))
    return [(path, hit) for path, hit in found if hit.kind != "similar" or (path, hit.line) not in copies]
