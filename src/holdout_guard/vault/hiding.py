"""Takes a set's data out of the work tree with a sparse checkout, on top of any that the user has."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from hashlib import sha256
from typing import Any

from holdout_guard.core.errors import FormatError, Refused
from holdout_guard.core.files import decode, encode, read_file, remove_file, replace_file
from holdout_guard.core.paths import is_glob
from holdout_guard.core.policy import HeldOutSet
from holdout_guard.core.wording import listing
from holdout_guard.git.process import GitError
from holdout_guard.git.repository import Repository
from holdout_guard.ledger.ledger import Ledger
from holdout_guard.ledger.lock import is_held, locked

_LAST_STATE, _UNHIDDEN = "hidden.json", "holdout-guard-unhidden"
OLDEST_GIT = (2, 36)  # Earlier ones mangle a cone checkout, and do not hide the data in a new work tree.


class Hiding:
    """One work tree's hidden sets, known by their logs. Call it under the ledger's lock."""

    def __init__(self, repository: Repository) -> None:
        self._repository, self._sparse = repository, repository.sparse_checkout
        self._path = repository.hiding_state
        self._state = _state_at(self._path) or self._inherited() or {"sets": {}, "lines": []}
        self.sets: dict[str, dict[str, list[str]]] = dict(self._state["sets"])

    def _inherited(self) -> dict[str, Any] | None:
        """Git copies the sparse checkout into a new work tree, and knows nothing of which lines are ours."""
        repository = self._repository
        if repository.git_dir == repository.common_dir:
            return None
        linked = os.path.join(repository.common_dir, "worktrees")
        folders = [repository.common_dir, *(os.path.join(linked, name) for name in sorted(os.listdir(linked)))]
        places = [
            *(os.path.join(folder, os.path.basename(self._path)) for folder in folders),
            repository.private_path(_LAST_STATE),
        ]
        states = list(filter(None, map(_state_at, places)))
        patterns = set(self._sparse.patterns()) if states else set()
        for state in states:
            lines = [line for line in _lines(state["sets"], frozenset()) if line in patterns]
            logs = (log for log, own in state["sets"].items() if patterns >= {f"!{line}" for line in own["data"]})
            if sets := {log: state["sets"][log] for log in logs}:
                return state | {"sets": sets, "lines": lines}
        return None

    def _remember_theirs(self) -> None:
        sparse = self._sparse
        self._state = {"lines": [], "theirs": sparse.patterns(), "folders": sparse.cone_folders()}
        self._state["sparse_index"] = self._repository.config.is_on("index.sparse")

    def apply(self, revealed: frozenset[str] = frozenset()) -> None:
        theirs = self._sparse.patterns()
        for line in self._state["lines"]:
            with suppress(ValueError):
                del theirs[len(theirs) - 1 - theirs[::-1].index(line)]
        ours = _lines(self.sets, revealed)
        # The old and new lines are saved first, so that after a kill the next command knows which are ours.
        self._save({**self._state, "sets": self.sets, "lines": list(dict.fromkeys([*self._state["lines"], *ours]))})
        if ours:
            self._sparse.set_patterns([*theirs, *ours])
            self._save({**self._state, "lines": ours})
            # A work tree that is made now may still need this after ours has been unhidden, or removed.
            replace_file(self._repository.private_path(_LAST_STATE), json.dumps(self._state).encode())
            return
        self._sparse.set_patterns(theirs)
        if theirs == self._state["theirs"] and self._state["folders"] is not None:
            self._sparse.return_to_cone_mode(sparse_index=self._state["sparse_index"])
        os.unlink(self._path)

    def _save(self, state: dict[str, Any]) -> None:
        self._state = state
        replace_file(self._path, json.dumps(state).encode())

    def add(self, ledger: Ledger) -> None:
        if not self.sets:
            self._remember_theirs()
        policy, held_out = ledger.policy, ledger.held_out
        index = self._repository.index_tree()
        patterns = [*held_out.paths, *held_out.drawn_from]
        data = [form for pattern in patterns for form in _covering(pattern, index.entry(pattern) is not None)]
        files = index.select(held_out.paths)
        needed = [path for path in files if _is_needed(held_out, path)]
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


def _state_at(path: str) -> dict[str, Any] | None:
    try:
        state: dict[str, Any] | None = json.loads(read_file(path) or b"null")
        return state and state | {"sets": dict(state["sets"])}
    except (ValueError, KeyError, TypeError):
        raise FormatError(path, None, "is damaged: delete it, and run `git sparse-checkout disable`") from None


def _lines(sets: dict[str, dict[str, list[str]]], revealed: frozenset[str]) -> list[str]:
    return [
        line
        for log, patterns in sets.items()
        for line in (*(p if log in revealed else f"!{p}" for p in patterns["data"]), *patterns["keep"])
    ]


def _literal(path: str) -> str:
    return "/" + re.sub(r"[\\*?\[ ]", r"\\\g<0>", path).replace("\n", "?")


def _covering(pattern: str, is_file: bool) -> list[str]:
    """Also matches each file inside, since a user's pattern for a file would win over ours for its folder."""
    base = f"/{pattern.rstrip('/')}" if is_glob(pattern) and not is_file else _literal(pattern.rstrip("/"))
    return [base, f"{base}/**"]


def in_sight(ledger: Ledger) -> list[str]:
    """The files on disk that hiding should have taken away."""
    held_out, sources = ledger.held_out, ledger.disk.walk(ledger.held_out.drawn_from)
    data = (path for path in ledger.disk.walk(held_out.paths) if ledger.policy.is_data(held_out, path))
    return [path for path in (*data, *sources) if not _is_needed(held_out, path)]


def _is_needed(held_out: HeldOutSet, path: str) -> bool:
    return path in held_out.runners or path.endswith(("/.gitignore", "/.gitattributes"))


def hide(ledger: Ledger) -> list[str]:
    """Returns warnings."""
    repository, held_out = ledger.repository, ledger.held_out
    if repository.git_version_number() < OLDEST_GIT:
        raise Refused(
            "hiding a set takes git {}.{} or later, and this is {}".format(*OLDEST_GIT, repository.git_version())
        )
    with ledger.lock():
        uncommitted = repository.index.uncommitted(*held_out.paths.roots, *held_out.drawn_from.roots)
        if dirty := [p for p in uncommitted if ledger.policy.is_data(held_out, p) or p in held_out.drawn_from]:
            raise Refused(f"git could not bring these back, so commit them first: {listing(dirty)}")
        if not ledger.policy.data(held_out, repository.index_tree(conflicts_allowed=True)):
            raise Refused(f'git holds none of the data of "{held_out.name}", so it cannot hide it and bring it back')
        hiding = Hiding(repository)
        hiding.add(ledger)
        hiding.settle()
        remove_file(_unhidden_mark(ledger))
    left = in_sight(ledger)
    return [f"still on disk, as git does not hold them or a read is under way: {listing(left)}"] * bool(left)


def should_be_hidden(ledger: Ledger) -> bool:
    """The policy's `hidden` holds until an `unhide` that is on record, and again after the next `hide`."""
    if ledger.held_out.log in Hiding(ledger.repository).sets:
        return True
    if not ledger.strictest.hidden or ledger.log().ended:
        return False
    read = decode(read_file(_unhidden_mark(ledger)) or b"")
    return not any(entry.id == read and entry.text("via") == "unhide" for entry in ledger.known().events("read"))


def keep_hidden(ledger: Ledger) -> list[str]:
    """Hides what the policy asks to, and what git has brought back. Returns warnings."""
    if not should_be_hidden(ledger):
        return []
    hiding = Hiding(ledger.repository)
    if ledger.held_out.log in hiding.sets and (
        ledger.held_out.log in hiding.revealed_by_runs() or not in_sight(ledger)
    ):
        return []
    try:
        return hide(ledger)
    except (Refused, GitError) as error:
        return [f'"{ledger.held_out.name}" should be hidden, and is not: {error}']


def _unhidden_mark(ledger: Ledger) -> str:
    return os.path.join(ledger.repository.git_dir, _UNHIDDEN, sha256(encode(ledger.held_out.log)).hexdigest()[:16])


def unhide(ledger: Ledger, reason: str) -> bool:
    """Counts as a read of every case. False if the set is not hidden."""
    with ledger.lock():
        if not should_be_hidden(ledger):
            return False
        entry = ledger.entry("read", reason=reason, commit=ledger.repository.head, via="unhide", per_case=True)
        ledger.append(entry)
        replace_file(_unhidden_mark(ledger), encode(entry["id"]))
        if (hiding := Hiding(ledger.repository)).sets.pop(ledger.held_out.log, None):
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
