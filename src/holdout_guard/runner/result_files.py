"""The files that a run writes under `results`: earlier ones are kept, and new ones logged or withheld."""

import os
import shutil
import tempfile

from holdout_guard.content.hashes import sha256, with_other_line_ends
from holdout_guard.core.files import file_chunks, replace_file
from holdout_guard.core.paths import aside_name, is_junk_file
from holdout_guard.ledger.ledger import Ledger
from holdout_guard.state.log import Log
from holdout_guard.state.runs import required_results


class ResultFiles:
    def __init__(self, ledger: Ledger, log: Log, *, withheld: bool) -> None:
        self._ledger, self._place = ledger, ledger.repository.path
        self._stamps = self._survey()
        self._copies: dict[str, str] = {}  # by the path of the original
        self._backup = tempfile.TemporaryDirectory(ignore_cleanup_errors=True) if withheld else None
        self._before = {path: self._hash(path) for path in self._stamps}
        if self._backup:
            for number, path in enumerate(self._stamps):
                shutil.copy2(self._place(path), os.path.join(self._backup.name, str(number)))
        else:
            self._set_aside(log)

    def _survey(self) -> dict[str, object]:
        ledger, results = self._ledger, self._ledger.held_out.results
        paths = ledger.repository.index.all_files(*results.roots)
        kept = ledger.policy.records.union(ledger.held_out.quoted_in)
        listed = (path for path in paths if path in results and path not in kept and not is_junk_file(path))
        ours = (path for path in listed if not ledger.policy.is_data(ledger.held_out, path))
        return {p: stamp for p in ours if not os.path.islink(self._place(p)) and (stamp := ledger.disk.stamp(p))}

    def _hash(self, path: str) -> str:
        return sha256(file_chunks(self._place(path)))

    def _set_aside(self, log: Log) -> None:
        logged = required_results(log) | {
            sha: (path, entry.text("read"))
            for entry in log.events("result")
            for path, sha in entry.hashes("ignored").items()
        }
        for path in (path for path in self._before if ".read-" not in path):
            forms = [self._before[path], *with_other_line_ends(file_chunks(self._place(path)))] if logged else []
            if sha := next((sha for sha in forms if sha in logged), None):
                read = logged[sha][1] or ""
                copy = aside_name(path, read if len(read) == 12 and not read.strip("0123456789abcdef") else sha[:12])
                if copy not in self._before:
                    place = self._ledger.disk.writable_path(copy)
                    draft = os.path.join(os.path.dirname(place), f"._{os.path.basename(place)}")
                    os.replace(shutil.copyfile(self._place(path), draft), place)
                    self._copies[path] = copy

    def settle(self) -> tuple[dict[str, str], list[str]]:
        """The hashes of what the run created or changed, and the copies that turned out to be needed."""
        stamps = self._survey()
        touched = [p for p in stamps if stamps[p] != self._stamps.get(p) and p not in self._copies.values()]
        written = {path: sha for path in touched if (sha := self._hash(path)) != self._before.get(path)}
        if self._backup:
            self._withhold(self._backup.name, written, stamps)
            self._backup.cleanup()
            return {}, []
        for path in [path for path in self._copies if path in stamps and path not in written]:
            if (copy := self._copies.pop(path)) in stamps:
                os.unlink(self._place(copy))
        return written, list(self._copies.values())

    def _withhold(self, backup: str, written: dict[str, str], present: dict[str, object]) -> None:
        for path in written:
            os.unlink(self._place(path))
        for number, path in enumerate(self._stamps):
            if path in written or path not in present:
                replace_file(self._place(path), b"")
                shutil.copy2(os.path.join(backup, str(number)), self._place(path))
