"""The files that a run writes under `results`: earlier ones are kept, and new ones logged or set aside."""

import os
import shutil
from collections.abc import Collection

from holdout_guard.content.hashes import sha256, with_other_line_ends
from holdout_guard.core.files import file_chunks
from holdout_guard.core.paths import aside_name, is_aside, is_junk_file
from holdout_guard.core.wording import listing, plural
from holdout_guard.ledger.ledger import Ledger
from holdout_guard.state.log import Log
from holdout_guard.state.runs import required_results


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

    def _hash(self, path: str) -> str:
        return sha256(file_chunks(self._place(path)))

    def _written(self, stamps: dict[str, object]) -> dict[str, str]:
        """The hashes of what has been created or changed."""
        touched = (path for path in stamps if stamps[path] != self._stamps.get(path))
        return {path: sha for path in touched if (sha := self._hash(path)) != self._before.get(path)}


class ResultFiles(_Watcher):
    """Copies each logged result, in case this run overwrites it."""

    def __init__(self, ledger: Ledger, log: Log) -> None:
        super().__init__(ledger)
        self._copies: dict[str, str] = {}  # by the path of the original
        logged = required_results(log) | {
            sha: (path, entry.text("read"))
            for entry in log.events("result")
            for path, sha in entry.hashes("ignored").items()
        }
        for path in (path for path in self._before if not is_aside(path)):
            forms = {self._before[path]}
            if logged and forms.isdisjoint(logged):
                forms = with_other_line_ends(file_chunks(self._place(path)))
            if sha := next((sha for sha in forms if sha in logged), None):
                read = logged[sha][1] or ""
                copy = aside_name(path, read if len(read) == 12 and not read.strip("0123456789abcdef") else sha[:12])
                if copy not in self._before:
                    place = ledger.disk.writable_path(copy)
                    draft = os.path.join(os.path.dirname(place), f"._{os.path.basename(place)}")
                    os.replace(shutil.copyfile(self._place(path), draft), place)
                    self._copies[path] = copy

    def settle(self, read: str, others: Collection[str] = ()) -> tuple[dict[str, str], list[str]]:
        """The hashes to log, and what to tell the user."""
        stamps = self._survey()
        written = self._written({path: stamp for path, stamp in stamps.items() if path not in self._copies.values()})
        for path in [path for path in self._copies if path in stamps and path not in written]:
            if (copy := self._copies.pop(path)) in stamps and self._hash(copy) == self._before[path]:
                os.unlink(self._place(copy))
        return written, [f"kept the earlier results as {listing(list(self._copies.values()))}"] * bool(self._copies)


class WithheldFiles(_Watcher):
    """Puts `results` back as it was. What was written meanwhile may be someone's work, so it is only moved."""

    def __init__(self, ledger: Ledger) -> None:
        super().__init__(ledger)
        self._backup = ledger.repository.private_path("withheld", f"before-{os.urandom(6).hex()}")
        for path in self._stamps:
            shutil.copy2(self._place(path), _made_room_for(self._backup, path))

    def settle(self, read: str, others: Collection[str] = ()) -> tuple[dict[str, str], list[str]]:
        """`others` are the harness's own files, which are set aside too, wherever they are."""
        ledger, stamps = self._ledger, self._survey()
        folder = ledger.repository.private_path("withheld", read or f"refused-{os.urandom(6).hex()}")
        root, moved = os.path.join(ledger.repository.root, ""), {self._place(p): p for p in self._written(stamps)}
        for number, place in enumerate(map(os.path.realpath, others), 1):
            path = place.removeprefix(root).replace(os.sep, "/")
            if not place.startswith(root):
                moved[place] = f".outside/{number}/{os.path.basename(place)}"
            elif path not in stamps and path not in ledger.held_out.paths and path not in ledger.policy.records:
                moved[place] = path
        for place, path in moved.items():
            shutil.move(place, _made_room_for(folder, path))
        for path in self._stamps:
            if not os.path.lexists(self._place(path)):
                shutil.move(os.path.join(self._backup, path), _made_room_for(root, path))
        shutil.rmtree(self._backup, ignore_errors=True)
        note = f"moved {plural(len(moved), 'file')} written during the run to {folder}: {listing(list(moved.values()))}"
        return {}, [note, "to open what the command wrote is another read, so own up to it with `log add`"] * bool(
            moved
        )


def _made_room_for(folder: str, path: str) -> str:
    place = os.path.join(folder, *path.split("/"))
    os.makedirs(os.path.dirname(place), exist_ok=True)
    return place
