"""The files that a run writes under `results`: earlier ones are kept, and new ones logged or set aside."""

import os
import shutil
from functools import cached_property
from typing import NamedTuple

from holdout_guard.content.file_types import PROGRAMS, language_of
from holdout_guard.content.formats.dvc_outputs import DvcOutputs
from holdout_guard.content.hashes import sha256, with_other_line_ends
from holdout_guard.core.files import file_chunks
from holdout_guard.core.paths import aside_name, is_aside, is_junk_file
from holdout_guard.core.wording import listing, plural
from holdout_guard.ledger.ledger import Ledger
from holdout_guard.record.log import Log
from holdout_guard.record.runs import required_results
from holdout_guard.runner.harnesses.source import ResultSource


class _Watcher:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger, self._place = ledger, ledger.repository.path
        self._stamps = self._survey()
        self._before = {path: self._hash(path) for path in self._stamps}

    def _survey(self) -> dict[str, object]:
        ledger, results = self._ledger, self._ledger.strictest.results
        paths = ledger.repository.index.all_files(*results.roots)
        kept = ledger.policy.records.union(ledger.held_out.quoted_in)
        listed = (path for path in paths if path in results and path not in kept and not is_junk_file(path))
        ours = (path for path in listed if not ledger.policy.is_data(ledger.held_out, path))
        return {p: stamp for p in ours if not os.path.islink(self._place(p)) and (stamp := ledger.disk.stamp(p))}

    def _path_of(self, place: str) -> str:
        """From the repository's root, even if it lies outside."""
        return os.path.relpath(os.path.realpath(place), self._ledger.repository.root).replace(os.sep, "/")

    def _hash(self, path: str) -> str:
        return sha256(file_chunks(self._place(path)))

    def _written(self, stamps: dict[str, object]) -> dict[str, str]:
        """The hashes of what has been created or changed."""
        touched = (path for path in stamps if stamps[path] != self._stamps.get(path))
        return {path: sha for path in touched if (sha := self._hash(path)) != self._before.get(path)}


class Settled(NamedTuple):
    hashes: dict[str, str]  # to log, by path
    notes: list[str]  # for the user
    in_sight: list[str]  # what the run wrote, and anyone can now open


class ResultFiles(_Watcher):
    """Copies each logged result, in case this run overwrites it."""

    def __init__(self, ledger: Ledger, log: Log) -> None:
        super().__init__(ledger)
        self._copies: dict[str, str] = {}  # their places on disk, by the path of the original
        required = {sha: read for sha, (_, read) in required_results(log).items()}
        results = log.events("result")
        ignored = {sha: entry.text("read") for entry in results for sha in entry.hashes("ignored").values()}
        logged = required | ignored
        for path in (path for path in self._before if not is_aside(path)):
            forms = {self._before[path]}
            if logged and forms.isdisjoint(logged):
                forms = with_other_line_ends(file_chunks(self._place(path)))
            if sha := next((sha for sha in forms if sha in logged), None):
                read = logged[sha] or ""
                copy = aside_name(path, read if len(read) == 12 and not read.strip("0123456789abcdef") else sha[:12])
                self._keep(path, copy, is_ignored=sha not in required)

    @cached_property
    def _dvc(self) -> DvcOutputs:
        return DvcOutputs(self._ledger.reader.tree)

    def _keep(self, path: str, copy: str, *, is_ignored: bool) -> None:
        if is_ignored and self._dvc.owned_folder(copy):  # DVC would take the copy for a change, and delete it.
            place = _made_room_for(self._ledger.repository.private_path("results"), copy)
        else:
            place = self._ledger.disk.writable_path(copy)
        if not os.path.lexists(place):
            draft = os.path.join(os.path.dirname(place), f"._{os.path.basename(place)}")
            shutil.copy(self._place(path), draft)
            os.replace(draft, place)
            self._copies[path] = place

    def settle(self, read: str, source: ResultSource | None = None) -> Settled:
        stamps, copies = self._survey(), set(self._copies.values())
        written = self._written({path: stamp for path, stamp in stamps.items() if self._place(path) not in copies})
        for path in [path for path in self._copies if path in stamps and path not in written]:
            copy = self._copies.pop(path)
            if os.path.isfile(copy) and sha256(file_chunks(copy)) == self._before[path]:
                os.unlink(copy)
        kept = [self._path_of(place) for place in self._copies.values()]
        return Settled(written, [f"kept the earlier results as {listing(kept)}"] if kept else [], list(written))


class WithheldFiles(_Watcher):
    """Moves what a run writes out of sight, and puts back the earlier results that it replaced.

    Any other file that was there before stays where it is, with its edits: it may be someone's work.
    """

    def __init__(self, ledger: Ledger, result: str | None) -> None:
        """`result` is the file or folder that `--result` names."""
        super().__init__(ledger)
        self._backup = ledger.repository.private_path("withheld", f"before-{os.urandom(6).hex()}")
        earlier = [path for path in self._stamps if not _is_code(path)]
        if result and os.path.isfile(result) and not self._is_ours(path := self._path_of(result)):
            earlier.append(path)
        self._saved = {path: shutil.copy2(self._place(path), _made_room_for(self._backup, path)) for path in earlier}

    def _is_ours(self, path: str) -> bool:
        ledger = self._ledger
        return ledger.policy.is_data(ledger.held_out, path) or path in (
            *ledger.policy.records,
            *ledger.held_out.quoted_in,
        )

    def settle(self, read: str, source: ResultSource | None = None) -> Settled:
        """The harness's own files are set aside too, wherever they are."""
        existed = {path: path in self._stamps for path in self._written(self._survey())}
        if source:
            existed = {self._path_of(place): source.existed(place) for place in source.written} | existed
        written = [path for path in existed if not self._is_ours(path) and os.path.lexists(self._place(path))]
        moved = [path for path in written if path in self._saved or not existed[path]]
        left = [path for path in written if path not in moved and not _is_code(path)]

        folder = self._ledger.repository.private_path("withheld", read or f"refused-{os.urandom(6).hex()}")
        for path in moved:
            shutil.move(self._place(path), _made_room_for(folder, path))
        for path, saved in self._saved.items():
            if not os.path.lexists(place := self._place(path)):
                os.makedirs(os.path.dirname(place), exist_ok=True)
                shutil.move(saved, place)
        shutil.rmtree(self._backup, ignore_errors=True)

        notes = []
        if moved:
            notes.append(f"moved {plural(len(moved), 'file')} written during the run to {folder}: {listing(moved)}")
            notes.append("to open what the command wrote is another read, so own up to it with `log add`")
        if left:
            notes.append(f"changed during the run, and left in place since they were there before: {listing(left)}")
        return Settled({}, notes, left)


def _is_code(path: str) -> bool:
    return language_of(path) in PROGRAMS - {"markup", "notebook"}  # A page or a notebook may be a run's report.


def _made_room_for(folder: str, path: str) -> str:
    """A path that leads out of the repository stays inside the folder."""
    place = os.path.join(folder, *(".outside" if name == ".." else name for name in path.split("/")))
    os.makedirs(os.path.dirname(place), exist_ok=True)
    return place
