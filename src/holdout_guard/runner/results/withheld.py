"""The files that a run writes when only its score may be seen: they are set aside, and nothing is destroyed."""

import os
import shutil

from holdout_guard.content.file_types import PROGRAMS, language_of
from holdout_guard.core.notices import Notice, info
from holdout_guard.core.wording import listing, plural
from holdout_guard.ledger.ledger import Ledger
from holdout_guard.runner.harnesses.source import ResultSource
from holdout_guard.runner.results.watching import ResultWatcher, Settled, is_data_or_record, make_room, path_from_root

_CODE = PROGRAMS - {"markup", "notebook"}  # A page or a notebook may be a run's report.


class WithheldFiles:
    """Moves what a run writes out of sight, and puts back the earlier results that it replaced.

    Any other file that was there before stays where it is, with its edits: it may be someone's work.
    """

    def __init__(self, ledger: Ledger, result: str | None) -> None:
        """Saves the earlier results. `result` is the file or folder that `--result` names."""
        self._ledger = ledger
        self._disk = ledger.disk
        self._watcher = ResultWatcher(ledger)
        self._backup = ledger.repository.private_path("withheld", f"before-{os.urandom(6).hex()}")

        earlier = [path for path in self._watcher.hashes_before if language_of(path) not in _CODE]
        if result and os.path.isfile(result):
            named = path_from_root(ledger, result)
            if not is_data_or_record(ledger, named):
                earlier.append(named)
        self._saved = {path: shutil.copy2(self._disk.path(path), make_room(self._backup, path)) for path in earlier}

    def settle(self, read: str, source: ResultSource | None = None) -> Settled:
        """Sets aside what the run wrote, and the harness's own files wherever they are. A refused read has no id."""
        moved, left = [], []
        for path, existed in self._written(source).items():
            if is_data_or_record(self._ledger, path) or not os.path.lexists(self._disk.path(path)):
                continue
            if path in self._saved or not existed:
                moved.append(path)
            elif language_of(path) not in _CODE:
                left.append(path)

        folder = self._ledger.repository.private_path("withheld", read or f"refused-{os.urandom(6).hex()}")
        for path in moved:
            shutil.move(self._disk.path(path), make_room(folder, path))
        self._restore_earlier_results()
        return Settled({}, _notices(moved, folder, left), in_sight=left)

    def _written(self, source: ResultSource | None) -> dict[str, bool]:
        """Returns each file that was written during the run, with whether it existed before."""
        written = {}
        if source:
            for place in source.written:
                written[path_from_root(self._ledger, place)] = source.existed(place)
        for path in self._watcher.written(self._watcher.stamps()):
            written[path] = path in self._watcher.hashes_before
        return written

    def _restore_earlier_results(self) -> None:
        for path, saved in self._saved.items():
            place = self._disk.path(path)
            if not os.path.lexists(place):
                os.makedirs(os.path.dirname(place), exist_ok=True)
                shutil.move(saved, place)
        shutil.rmtree(self._backup, ignore_errors=True)


def _notices(moved: list[str], folder: str, left: list[str]) -> list[Notice]:
    facts = []
    if moved:
        facts.append(f"moved {plural(len(moved), 'file')} written during the run to {folder}: {listing(moved)}")
        facts.append("to open what the command wrote is another read, so own up to it with `log add`")
    if left:
        facts.append(f"changed during the run, and left in place since they were there before: {listing(left)}")
    return [info(fact) for fact in facts]
