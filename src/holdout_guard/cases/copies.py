"""Finds a set's files and cases in other files. It reports the cases by number, never by their text."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from itertools import filterfalse
from typing import Any, NamedTuple

from holdout_guard.cases.hits import KINDS, Kind
from holdout_guard.cases.reader import is_set_metadata
from holdout_guard.cases.search import SMALLEST_FILE, Search, Searched
from holdout_guard.cases.set_reader import SetReader
from holdout_guard.content.file_types import is_media
from holdout_guard.content.gaps import Gap, GapKind
from holdout_guard.content.storage import Origin, Source, Store
from holdout_guard.core.paths import PathSet, folder_of, is_junk_file
from holdout_guard.core.tree import Entry
from holdout_guard.record.unnamed import storable_name

_WORTH_REMEMBERING = 200  # files
_SPARE_VERDICTS = 5000  # on files that a scan did not ask about


class Copy(NamedTuple):
    source: Source  # the file, or the pointer to it
    path: str
    line: int | None
    cases: Mapping[int, Kind]
    original: str | None  # the set's file, if this is the whole of it


class CopyScanner:
    def __init__(self, reader: SetReader, *, of_history: bool = False) -> None:
        self._reader, self._held_out = reader, reader.held_out
        # An encrypted set's cases may not lie in its own folder or its results. They might before it was encrypted.
        self._is_encrypted = bool(reader.held_out.recipients) and not of_history

    def is_exempt(self, path: str) -> bool:
        """Logs, freezes and the policy are exempt too, because a case can never be taken out of a log again."""
        held_out = self._held_out
        if self._is_encrypted:
            own = path in self._reader.files or path in self._reader.ciphertexts
        else:
            own = path in held_out.paths or path in held_out.results
        return own or path in held_out.drawn_from or path in self._reader.policy.records

    def scan(self, files: Mapping[str, Entry | None]) -> Iterator[Copy | Gap]:
        """Files as they are now. Verdicts on training files, and on all files of a large scan, are remembered."""
        files = {path: entry for path, entry in files.items() if not self.is_exempt(path)}
        training = {path: files.pop(path) for path in list(files) if self._held_out.training and self.is_training(path)}
        yield from self._remembered("training", training) if training else ()
        if len(files) >= _WORTH_REMEMBERING:
            yield from self._remembered("verdicts", files)
        elif files:
            yield from (found for _, verdict in self._verdicts(files.items(), current=True) for found in verdict)

    def scan_versions(self, files: Iterable[Source]) -> Iterator[Copy | Gap]:
        """Files as any commit had them."""
        wanted = [file for file in files if not self.is_exempt(file[0])]
        return (found for _, verdict in self._verdicts(wanted, current=False) for found in verdict)

    def is_training(self, path: str) -> bool:
        """Also true of a pointer or a submodule that holds a training file."""
        training, target = self._held_out.training, path.removesuffix(".dvc")
        return target in training or any(f"{root}/".startswith(f"{target}/") for root in training.roots)

    def training_files(self) -> tuple[dict[str, Entry | None], list[Gap]]:
        """The `training` files wherever they are stored, and a gap for each of its paths that matches none."""
        reader, training = self._reader, self._held_out.training
        stored = reader.tree.select(training) | reader.store.holders(training)
        loose = reader.disk.walk(training) if reader.disk else []
        folders = {folder_of(path) for path in loose}
        files: dict[str, Entry | None] = dict.fromkeys(filterfalse(is_junk_file, loose))
        for path, entry in stored.items():
            if not entry.is_symlink:
                files[path] = entry
            elif not any(f"{folder}/".startswith(f"{path}/") for folder in folders):
                files[path] = None  # What it links to is read from the disk, or is named as absent.
        gaps = []
        for pattern in self._held_out.training:
            paths, present = PathSet([pattern]), (p.removesuffix(".dvc") for p in files if not is_set_metadata(p))
            if not any(path in paths or pattern.startswith(f"{path}/") for path in present):
                gaps.append(Gap(pattern, GapKind.ABSENT, "this training data is not in this clone"))
        return files, gaps

    def _remembered(self, kind: str, files: Mapping[str, Entry | None]) -> Iterator[Copy | Gap]:
        """A verdict is known by the whole path as well as the content, since the path decides how a file is read."""
        reader, held_out, disk = self._reader, self._held_out, self._reader.disk
        exempt = held_out.results, held_out.drawn_from, held_out.training, self._is_encrypted
        key = hashlib.sha256(ascii((reader.key, self._originals, reader.index.unread, exempt)).encode()).hexdigest()
        known: dict[str, list[Any]] = json.loads(bytes(reader.cache.get(kind, key) or b"{}"))
        names = {p: f"{entry.oid if entry else disk and disk.stamp(p)} {p}" for p, entry in files.items()}
        # A pointer is left out of a scan where its file is on disk too, so its verdict depends on that.
        loose = [path for path, entry in files.items() if entry is None]
        holders = (p for p, entry in files.items() if entry and (entry.is_submodule or p.endswith(".dvc")))
        pointers = {p for p in holders if any(f"{f}/".startswith(p.removesuffix(".dvc") + "/") for f in loose)}
        for path, name in names.items():
            if path not in pointers:
                yield from (_restored((path, files[path]), stored) for stored in known.get(name, ()))
        unknown = [file for file in files.items() if names[file[0]] not in known or file[0] in pointers]
        seen = {path for path in loose if names[path] in known}
        fresh = {}
        for (path, _), verdict in self._verdicts(unknown, current=True, skipped=seen):
            yield from verdict
            if verdict.is_settled and path not in pointers:
                fresh[names[path]] = list(map(_stored, verdict))
        if fresh:
            if len(known) > len(names) + _SPARE_VERDICTS:
                known = {name: known[name] for name in names.values() if name in known}
            reader.cache.put(kind, key, json.dumps(known | fresh).encode())

    def _verdicts(
        self, files: Iterable[Source], *, current: bool, skipped: Iterable[str] = ()
    ) -> Iterator[tuple[Source, "_Verdict"]]:
        reader, skipped = self._reader, set(skipped)
        verdicts = {file: _Verdict() for file in files}
        if not verdicts:
            return
        store = Store(reader.tree, reader.disk, current=current)
        search = Search(reader.matcher, store, self._held_out.training)
        for searched in search.run(list(verdicts), lambda path: self.is_exempt(path) or path in skipped):
            verdict = verdicts[searched.source]
            verdict.is_settled &= searched.origin is not Origin.DISK or searched.source[1] is None
            verdict.is_settled &= not any(gap.may_close for gap in searched.gaps)
            original = self._original(searched)
            hits = sorted(searched.tally, key=lambda pair: -KINDS.index(pair[1].kind))
            if hits or original:
                cases = {hit.case: hit.kind for _, hit in hits}
                line = min((hit.line for path, hit in hits if searched.has_lines(path)), default=None)
                verdict.append(Copy(searched.source, searched.file, line, cases, original))
            verdict += [gap for gap in searched.gaps if not original and self._matters(gap, searched)]
        yield from verdicts.items()

    def hash_of(self, original: str | None) -> str:
        return next((sha for sha, name in self._by_hash.items() if name == original), "")

    def _matters(self, gap: Gap, searched: Searched) -> bool:
        """A bad line was still searched as text, and so only hides a key or a row of the training data."""
        if gap.kind is GapKind.MALFORMED:
            return self.is_training(searched.file)
        return not is_media(gap.path) or bool(self._reader.index.hashes and not searched.hashes)

    def _original(self, searched: Searched) -> str | None:
        entry = searched.source[1]
        if (
            entry
            and searched.size >= SMALLEST_FILE
            and searched.file == searched.source[0]
            and entry.oid in self._originals
            and searched.file not in self._held_out.paths
        ):
            return self._originals[entry.oid]
        return next((self._by_hash[sha] for sha in searched.hashes if sha in self._by_hash), None)

    @cached_property
    def _originals(self) -> dict[str, str]:
        """The set's files, by their blob ids."""
        policy, tree = self._reader.policy, self._reader.tree

        def by_id() -> dict[str, str]:
            data = policy.data(self._held_out, tree).items()
            return {entry.oid: path for path, entry in data if not is_set_metadata(path) and not entry.is_symlink}

        return policy.data_summary(self._held_out, tree, "originals", by_id)

    @cached_property
    def _by_hash(self) -> dict[str, str]:
        """The set's files by SHA-256, which is how they are known outside git and inside archives."""
        reader = self._reader
        parts = {file.sha256: path for path, file in reader.plaintexts.items() if not is_set_metadata(path)}
        by_hash = parts | {sha: path for path, sha in reader.hashes.items()}
        for sha, path in reader.index.hashes.items():  # A waiver's fingerprint is made from this name.
            is_ignored = path in reader.files and reader.files[path] is None
            by_hash[sha] = storable_name(path, sha, self._held_out.paths) if is_ignored else path
        return by_hash


class _Verdict(list[Copy | Gap]):
    is_settled = True  # whether it holds for as long as the file stays the same


def _stored(found: Copy | Gap) -> list[Any]:
    return (
        list(found) if isinstance(found, Gap) else [found.path, found.line, list(found.cases.items()), found.original]
    )


def _restored(source: Source, stored: list[Any]) -> Copy | Gap:
    path, second, third, last = stored
    return (
        Gap(path, GapKind(second), third, last)
        if isinstance(third, str)
        else Copy(source, path, second, dict(third), last)
    )
