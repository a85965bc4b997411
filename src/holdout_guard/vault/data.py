"""The set's files of cases as a command would find them on disk, compared with what was frozen."""

from collections.abc import Iterator, Mapping
from enum import Enum, auto
from itertools import chain

from holdout_guard.cases.reader import cases_only
from holdout_guard.cases.set_reader import SetReader
from holdout_guard.content.formats import dvc
from holdout_guard.content.hashes import digests, sha256, with_other_line_ends
from holdout_guard.content.storage import is_pointer
from holdout_guard.core.paths import PathSet, folder_of
from holdout_guard.core.tree import Disk, Entry, Tree
from holdout_guard.record.unnamed import matched


class State(Enum):
    FROZEN = auto()
    ABSENT = auto()  # or still a pointer, or under git-crypt
    DIFFERS = auto()
    UNKNOWN = auto()  # it is there, and there is no hash to compare it with


class DataOnDisk:
    def __init__(self, reader: SetReader, disk: Disk | None) -> None:
        """An encrypted set has no disk until it has been decrypted."""
        self._reader, self._disk = reader, disk
        self.states = dict(sorted(_survey(reader, disk))) if disk else {}
        self._stamps = self._stamps_now()

    def _stamps_now(self) -> list[object]:
        return list(map(self._disk.stamp, self.states)) if self._disk else []

    def having(self, *states: State) -> list[str]:
        return [path for path, state in self.states.items() if state in states]

    @property
    def files(self) -> list[str]:
        return [path for path in self.states if path not in self._reader.outside.unnamed]

    @property
    def is_frozen(self) -> bool:
        return all(state is State.FROZEN for state in self.states.values())

    @property
    def is_absent(self) -> bool:
        return bool(self.states) and all(state is State.ABSENT for state in self.states.values())

    def now(self) -> "DataOnDisk":
        """Surveys again, unless that would find the same."""
        return self if self.is_frozen and self._stamps == self._stamps_now() else DataOnDisk(self._reader, self._disk)


def _survey(reader: SetReader, disk: Disk) -> Iterator[tuple[str, State]]:
    if reader.held_out.recipients:
        yield from ((path, compared(disk, path, file.sha256)) for path, file in reader.encrypted.items())
        return
    named = {path: sha for path, sha in reader.outside.named.items() if path in reader.files}
    yield from ((path, compared(disk, path, sha)) for path, sha in named.items())
    unnamed = dict(_unnamed(reader, disk))
    yield from unnamed.items()
    stored = {path: entry for path, entry in reader.files.items() if entry}
    folders = {folder for path in (*named, *unnamed) for folder in _path_and_folders(path)}
    stored = {path: entry for path, entry in stored.items() if path.removesuffix(".dvc") not in folders}
    yield from _stored(reader.tree, disk, stored, reader.held_out.paths, "")


def _unnamed(reader: SetReader, disk: Disk) -> Iterator[tuple[str, State]]:
    """One of the policy's paths stands for the files under it that are absent, or were swapped."""
    now = SetReader(reader.policy, reader.held_out, reader.tree, disk)  # The command may have fetched them.
    for pattern, paths in now.unnamed_on_disk.items():
        match = matched(now.outside.unnamed[pattern], disk, paths)
        same = set(match.same)
        yield from ((path, State.FROZEN if path in same else State.DIFFERS) for path in paths if path in now.files)
        if match.is_renamed:
            yield pattern, State.DIFFERS
        elif match.absent and pattern in now.files:
            yield pattern, State.ABSENT


def _path_and_folders(path: str) -> Iterator[str]:
    while path:
        yield path
        path = folder_of(path)


def _stored(
    tree: Tree, disk: Disk, files: Mapping[str, Entry], paths: PathSet, prefix: str
) -> Iterator[tuple[str, State]]:
    """`prefix` is the submodule that the tree belongs to, and `paths` are the set's, from the outermost root."""
    hashes = digests(tree, files)
    for path, entry in files.items():
        if entry.is_submodule:
            if opened := disk.submodule(path, entry.oid):
                inner = {p: e for p, e in opened[0].under("").items() if _is_in(f"{prefix}{path}/{p}", paths)}
                yield from _stored(*opened, cases_only(inner), paths, f"{prefix}{path}/")
            else:
                yield prefix + path, State.ABSENT
        elif path.endswith(".dvc"):
            found = dict(dvc.agreement(disk, path, tree.content(path, entry), PathSet([""]) if prefix else paths))
            for name, is_same in cases_only(found).items():
                unsure = State.ABSENT if disk.size(name) is None else State.UNKNOWN
                yield prefix + name, unsure if is_same is None else State.FROZEN if is_same else State.DIFFERS
        elif entry.is_symlink:  # Only the link is frozen, and the `freeze` rule has checked that.
            yield prefix + path, State.FROZEN if disk.walk(PathSet([path])) else State.ABSENT
        else:
            state = compared(disk, path, hashes[path])
            if state is State.DIFFERS and sha256(disk.smudged(path, entry)) == sha256(disk.chunks(path)):
                state = State.FROZEN  # A filter, such as git-crypt, has made it differ from what git stores.
            yield prefix + path, state


def _is_in(path: str, paths: PathSet) -> bool:
    return path.removesuffix(".dvc") in paths


def compared(disk: Disk, path: str, frozen: str) -> State:
    if disk.size(path) is None:
        return State.ABSENT
    chunks = disk.chunks(path)
    if is_pointer(path, first := next(chunks, b"")):
        return State.ABSENT
    is_same = sha256(chain([first], chunks)) == frozen or frozen in with_other_line_ends(disk.chunks(path))
    return State.FROZEN if is_same else State.DIFFERS
