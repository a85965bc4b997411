"""One run of `overlap`: which files were searched, what was found, and what could not be read."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from typing import Protocol

from holdout_guard.cases.hits import Hit, Tally
from holdout_guard.cases.search import not_searchable
from holdout_guard.cases.set_reader import SetReader
from holdout_guard.content import tables
from holdout_guard.content.gaps import Gap, GapKind, malformed, until_broken
from holdout_guard.content.hashes import sha256
from holdout_guard.content.storage import Content, Origin, is_pointer, readable, unpacked
from holdout_guard.content.text import is_binary
from holdout_guard.core.errors import FormatError
from holdout_guard.core.files import file_chunks
from holdout_guard.overlap.corpus import Batch, Input, batches
from holdout_guard.overlap.search import search

Progress = Callable[[int, int], None]  # bytes read, and in all


class Rephrasings(Protocol):
    def search(self, batch: Batch) -> Iterator[Hit]: ...


class Survey:
    def __init__(self, reader: SetReader, inputs: Sequence[Input], in_repository: Callable[[str], str | None]) -> None:
        """`in_repository` gives a file's path from the repository's root, if it lies inside."""
        self.reader, self.index, self._in_repository = reader, reader.index, in_repository
        own = (reader.held_out.paths, reader.policy.records)
        self.inputs = [one for one in inputs if not any((in_repository(one.path) or "") in paths for paths in own)]
        self.gaps: list[Gap] = []
        self.input_of: dict[str, Input] = {}  # by the path of each file or member that was reached
        self.found: list[tuple[str, Hit]] = []
        self._tally = Tally()
        self._read = 0

    @property
    def records(self) -> int:
        return self._tally.rows.total()

    @property
    def records_by_file(self) -> Counter[str]:
        return self._tally.rows

    @property
    def files(self) -> int:
        return len(self._tally.rows)

    def wanted(self, one: Input) -> list[str]:
        """The field `cases.key`, if the input is training data."""
        is_training = (self._in_repository(one.path) or "") in self.reader.held_out.training
        return [self.index.key_field] if is_training and self.index.key_field else []

    def run(self, progress: Progress, rephrasings: Rephrasings | None = None) -> None:
        tally = self._tally
        for path, hits, last, gaps in search(self.reader.matcher, self._batches(progress, rephrasings)):
            tally.add(path, hits)
            tally.rows[path] = max(tally.rows[path], last)
            for gap in gaps:
                malformed(FormatError(path, gap.line, gap.cause), self.gaps)
        self.found = list(tally)
        # A record that copies one case says the same as those like it, and that is no further finding.
        copies = {
            (path, line)
            for path, hit in self.found
            if hit.kind != "similar"
            for line in range(hit.line, hit.last_line + 1)
        }
        self.found = [
            (path, hit) for path, hit in self.found if hit.kind != "similar" or (path, hit.line) not in copies
        ]
        self.gaps = list(dict.fromkeys(self.gaps))

    def _batches(self, progress: Progress, rephrasings: Rephrasings | None) -> Iterator[tuple[Batch, bool]]:
        total = sum(one.size for one in self.inputs)

        def counted(chunks: Iterator[bytes]) -> Iterator[bytes]:
            for chunk in chunks:
                yield chunk
                self._read += len(chunk)
                progress(min(self._read, total), total)

        for one in self.inputs:
            wanted = self.wanted(one)
            for content in self._contents(one, counted):
                self.input_of[content.path] = one
                if content.gap:
                    self.gaps.append(content.gap)
                    continue
                chunks = until_broken(content.chunks, self.gaps)
                first = next(chunks, b"")
                if not tables.table_kind(content.path) and is_binary(first):
                    self._binary(content.path, chain([first], chunks))
                    continue
                for batch in batches(content.path, chain([first], chunks), self.gaps, wanted):
                    self._tally.add(batch.path, rephrasings.search(batch) if rephrasings else ())
                    yield batch, bool(wanted)

    def _contents(self, one: Input, counted: Callable[[Iterator[bytes]], Iterator[bytes]]) -> Iterator[Content]:
        path, inside = one.path, self._in_repository(one.path)
        if path.endswith(".dvc") and os.path.exists(path.removesuffix(".dvc")):
            return
        content = Content((path, None), path, path, counted(readable(path, file_chunks)), Origin.DISK)
        faults: list[Gap] = []
        first = next(until_broken(islice(content.chunks, 1), faults), b"")
        if faults:
            yield content._replace(gap=faults[0])
        elif not is_pointer(path, first):
            yield from unpacked(content._replace(chunks=chain([first], content.chunks)))
        elif inside and (entry := self.reader.tree.entry(inside)):
            for held in self.reader.store.files([(inside, entry)]):
                shown = os.path.normpath(os.path.join(path, os.path.relpath(held.file, inside)))
                gap = held.gap and held.gap._replace(path=shown)
                yield from unpacked(held._replace(file=shown, path=shown, gap=gap))
        else:
            yield content._replace(gap=Gap(path, GapKind.ABSENT, "it only stands for content that is not here"))

    def _binary(self, path: str, chunks: Iterator[bytes]) -> None:
        """Where the set has binary files, such as pictures, another binary file is compared with them as a whole."""
        if not self.index.hashes:
            self.gaps.append(not_searchable(path))
            return
        self._tally.rows[path] = 1
        if original := self.index.hashes.get(sha256(chunks)):
            self._tally.add(path, [Hit(1, 1, self.index.first_case(original), "exact")])
