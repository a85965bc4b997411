"""Takes a set's data out of the work tree with a sparse checkout, on top of any that the user has."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from holdout_guard.core.errors import FormatError, Refused
from holdout_guard.core.files import decode, encode, read_file, replace_file
from holdout_guard.core.paths import is_glob
from holdout_guard.core.wording import listing
from holdout_guard.git.repository import Repository
from holdout_guard.ledger.ledger import Ledger
from holdout_guard.ledger.lock import is_held, locked


class Hiding:
    """One work tree's hidden sets, known by their logs. Call it under the ledger's lock."""

    def __init__(self, repository: Repository) -> None:
        self._repository, self._sparse = repository, repository.sparse_checkout
        self._path = os.path.join(repository.git_dir, "holdout-guard-hidden.json")
        try:
            self._state: dict[str, Any] = json.loads(read_file(self._path) or b'{"sets": {}, "lines": []}')
            self.sets: dict[str, dict[str, list[str]]] = dict(self._state["sets"])
        except (ValueError, KeyError, TypeError):
            raise FormatError(
                self._path, None, "is damaged: delete it, and run `git sparse-checkout disable`"
            ) from None

    def _remember_theirs(self) -> None:
        sparse = self._sparse
        self._state = {"lines": [], "theirs": sparse.patterns(), "folders": sparse.cone_folders()}
        self._state["sparse_index"] = self._repository.config.is_on("index.sparse")

    def apply(self, revealed: frozenset[str] = frozenset()) -> None:
        theirs = self._sparse.patterns()
        for line in self._state["lines"]:
            with suppress(ValueError):
                del theirs[len(theirs) - 1 - theirs[::-1].index(line)]
        ours = [
            line
            for log, patterns in self.sets.items()
            for line in (*(p if log in revealed else f"!{p}" for p in patterns["data"]), *patterns["keep"])
        ]
        # The old and new lines are saved first, so that after a kill the next command knows which are ours.
        self._save({**self._state, "sets": self.sets, "lines": list(dict.fromkeys([*self._state["lines"], *ours]))})
        if ours:
            self._sparse.set_patterns([*theirs, *ours])
            self._save({**self._state, "lines": ours})
            return
        if theirs == self._state["theirs"] and self._state["folders"] is not None:
            self._sparse.set_cone(self._state["folders"], sparse_index=self._state["sparse_index"])
        else:
            self._sparse.set_patterns(theirs)
        os.unlink(self._path)

    def _save(self, state: dict[str, Any]) -> None:
        self._state = state
        replace_file(self._path, json.dumps(state).encode())

    def add(self, ledger: Ledger) -> None:
        if not self.sets:
            self._remember_theirs()
        policy, held_out = ledger.policy, ledger.held_out
        index = self._repository.index_tree()
        data = [form for pattern in held_out.paths for form in _covering(pattern, index.entry(pattern) is not None)]
        files = index.select(held_out.paths)
        needed = [p for p in files if p in held_out.runners or p.endswith(("/.gitignore", "/.gitattributes"))]
        kept = [*(p for p in files if not policy.is_data(held_out, p)), *needed, held_out.log, held_out.freeze]
        results = [f for p in held_out.results if p.rstrip("/") in held_out.paths for f in _covering(p, False)]
        self.sets[held_out.log] = {"data": data, "keep": [*results, *dict.fromkeys(map(_literal, kept))]}

    def revealed_by_runs(self) -> frozenset[str]:
        """The sets that a live run is reading."""
        folder, logs = self._repository.revealed_folder, set()
        for name in os.listdir(folder) if os.path.isdir(folder) else ():
            if name.endswith(".lock"):
                continue
            if is_held(os.path.join(folder, f"{name}.lock")):
                logs.add(decode(read_file(os.path.join(folder, name)) or b""))
        return frozenset(logs)

    def settle(self) -> None:
        """Hide whatever no live run is reading."""
        revealed, folder = self.revealed_by_runs(), self._repository.revealed_folder
        if self.sets:
            self.apply(revealed)
        if not revealed and os.path.isdir(folder):
            for name in os.listdir(folder):
                os.unlink(os.path.join(folder, name))
            os.rmdir(folder)


def _literal(path: str) -> str:
    return "/" + re.sub(r"[\\*?\[ ]", r"\\\g<0>", path).replace("\n", "?")


def _covering(pattern: str, is_file: bool) -> list[str]:
    """Also matches each file inside, since a user's pattern for a file would win over ours for its folder."""
    base = f"/{pattern.rstrip('/')}" if is_glob(pattern) and not is_file else _literal(pattern.rstrip("/"))
    return [base, f"{base}/**"]


def hide(ledger: Ledger) -> list[str]:
    repository, held_out = ledger.repository, ledger.held_out
    with ledger.lock():
        data = ledger.policy.data(held_out, repository.index_tree())
        uncommitted = repository.index.uncommitted(*held_out.paths.roots)
        if dirty := [path for path in uncommitted if ledger.policy.is_data(held_out, path)]:
            raise Refused(f"git could not bring these back, so commit them first: {listing(dirty)}")
        if not data:
            raise Refused(f'git holds none of the data of "{held_out.name}", so it cannot hide it and bring it back')
        hiding = Hiding(repository)
        hiding.add(ledger)
        hiding.settle()
    kept = hiding.sets[held_out.log]["keep"]
    left = [path for path in (*data, *ledger.disk.ignored(held_out.paths)) if os.path.lexists(repository.path(path))]
    left = [path for path in left if ledger.policy.is_data(held_out, path) and _literal(path) not in kept]
    lines = [f'Hid "{held_out.name}" in this work tree. `run` brings it back for the length of a read.']
    if left:
        lines.append(f"Warning: still on disk, as git does not hold them or a read is under way: {listing(left)}")
    return lines


def unhide(ledger: Ledger, reason: str) -> bool:
    """Counts as a read of every case. False if the set is not hidden."""
    with ledger.lock():
        hiding = Hiding(ledger.repository)
        if hiding.sets.pop(ledger.held_out.log, None) is None:
            return False
        ledger.append(ledger.entry("read", reason=reason, commit=ledger.repository.head, via="unhide", per_case=True))
        hiding.apply(hiding.revealed_by_runs())
    return True


@contextmanager
def revealed(ledger: Ledger, read: str) -> Iterator[None]:
    """Reveals the data for one read. After a kill the mark remains without its lock, so the next command hides it."""
    mark = os.path.join(ledger.repository.revealed_folder, read)
    try:
        with ExitStack() as reading:
            with ledger.lock():
                reading.enter_context(locked(f"{mark}.lock"))
                replace_file(mark, encode(ledger.held_out.log))
                Hiding(ledger.repository).settle()
            yield
    finally:
        hide_again(ledger.repository)


def hide_again(repository: Repository) -> None:
    with locked(repository.private_path("lock")):
        Hiding(repository).settle()
