"""The work tree as git would store it after `git add -A`, without touching the index or the object store."""

from __future__ import annotations

import hashlib
import os
import shutil
import tempfile
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property

from holdout_guard.git import ripgrep
from holdout_guard.git.disk import WorkFolder
from holdout_guard.git.objects import Objects
from holdout_guard.git.process import Git, encode, nul_terminated
from holdout_guard.git.repository import Repository
from holdout_guard.git.trees import StoredTree
from holdout_guard.model import Blob, Entry, File

_WORTH_RIPGREP = 200  # files
# Writing a scratch index must start no hook and leave nothing in the git directory.
_QUIETLY = ("-c", f"core.hooksPath={os.devnull}", "-c", "core.splitIndex=false", "-c", "core.safecrlf=false")
_CONVERTED = ":(exclude,attr:!filter !ident !working-tree-encoding)"


class WorkTree(StoredTree):
    def __init__(self, repository: Repository) -> None:
        super().__init__(repository)
        self._disk = WorkFolder(repository)
        self._unstaged: dict[str, Entry] = {}  # content that the object store may not hold
        self._converted: dict[str, str | None] = {}  # for those: the id in the scratch store, if the disk differs
        self._files = self._survey()

    def entry(self, path: str) -> Entry | None:
        return self._files.get(path)

    def under(self, folder: str) -> Mapping[str, Entry]:
        prefix = f"{folder}/"
        return {path: self._files[path] for path in self._files if path.startswith(prefix)} if folder else self._files

    def _survey(self) -> dict[str, Entry]:
        git = self.repository.git
        edited = git.later("diff-files", "-z", "--name-only", "--no-renames", "--ignore-submodules=dirty")
        new = git.later("ls-files", "-z", "--others", "--exclude-standard")
        files, trusted = _index(git)
        # Git takes these on trust. A sparse checkout's absent files are as the index has them.
        flagged = [
            path for path, sparse in trusted.items() if not sparse or os.path.lexists(self.repository.path(path))
        ]
        self.sparse = trusted.keys() - flagged
        suspects = [*edited(), *flagged, *(path for path in new() if not path.endswith("/"))]
        if not suspects:
            return files
        scratch = Git(git.folder, {**git.env, "GIT_INDEX_FILE": self._copy_of_index()})
        for flag in ("--no-assume-unchanged", "--no-skip-worktree") if flagged else ():
            scratch.run(*_QUIETLY, "update-index", flag, "-z", "--stdin", input=nul_terminated(flagged))
        update = ("update-index", "--add", "--remove", "--replace", "--info-only", "-z", "--stdin")
        scratch.run(*_QUIETLY, *update, input=nul_terminated(dict.fromkeys(suspects)))
        now = _index(scratch)[0]
        self._unstaged = {path: now[path] for path in suspects if path in now and now[path] != files.get(path)}
        return now

    @cached_property
    def _scratch(self) -> str:
        return self.repository.resources.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))

    def _copy_of_index(self) -> str:
        index, copy = self.repository.index_path, os.path.join(self._scratch, "index")
        if os.path.exists(index):
            shutil.copy2(index, copy)  # git compares the index's own time with each file's
        return copy

    # --- Content ---

    def _is_unstaged(self, path: str, entry: Entry) -> bool:
        return self._unstaged.get(path) == entry and not entry.is_submodule

    def blobs(self, files: Iterable[File]) -> Iterator[Blob]:
        wanted = [file for file in files if not file[1].is_submodule]
        self._convert([path for path, entry in wanted if self._is_unstaged(path, entry)])
        stored = super().blobs(file for file in wanted if not self._is_unstaged(*file))
        for path, entry in wanted:
            if not self._is_unstaged(path, entry):
                yield next(stored)
            elif oid := self._converted[path]:
                for size, chunks in self._scratch_objects.stream([oid]):
                    yield Blob(path, entry, size, chunks)
            else:
                yield Blob(path, entry, *self._on_disk(path))
        next(stored, None)

    def sizes(self, files: Iterable[File]) -> list[int]:
        wanted = list(files)
        stored = iter(super().sizes(file for file in wanted if not self._is_unstaged(*file)))
        return [self._on_disk(file[0])[0] if self._is_unstaged(*file) else next(stored) for file in wanted]

    def _on_disk(self, path: str) -> tuple[int, Iterator[bytes]]:
        place = self.repository.path(path)
        if os.path.islink(place):
            target = encode(os.readlink(place))
            return len(target), iter((target,))
        return os.path.getsize(place), self._disk.chunks(path)

    def _convert(self, paths: list[str]) -> None:
        """Most files are stored as they are on disk. Git converts the rest into a scratch object store."""
        differing = []
        for path in (path for path in paths if path not in self._converted):
            size, chunks = self._on_disk(path)
            digest = hashlib.new(self.repository.hash_name, b"blob %d\0" % size, usedforsecurity=False)
            for chunk in chunks:
                digest.update(chunk)
            self._converted[path] = None
            if digest.hexdigest() != self._unstaged[path].oid:
                differing.append(path)
        if differing:
            names = "".join('"{}"\n'.format("".join(f"\\{byte:03o}" for byte in encode(path))) for path in differing)
            oids = self._scratch_git.text(*_QUIETLY, "hash-object", "-w", "--stdin-paths", input=names.encode())
            self._converted.update(zip(differing, oids.split(), strict=True))

    @cached_property
    def _scratch_git(self) -> Git:
        os.mkdir(store := os.path.join(self._scratch, "objects"))
        return Git(self.repository.root, {**self.repository.git.env, "GIT_OBJECT_DIRECTORY": store})

    @cached_property
    def _scratch_objects(self) -> Objects:
        objects = Objects(self._scratch_git)
        self.repository.resources.callback(objects.close)
        return objects

    # --- Searching ---

    def narrow(self, files: Mapping[str, Entry], needles: Collection[bytes]) -> Mapping[str, Entry]:
        if len(files) < _WORTH_RIPGREP or not needles or not ripgrep.available():
            return files
        converted = self.repository.git.later(
            "ls-files", "-z", "-co", "--exclude-standard", "--", _CONVERTED, magic=True
        )
        clear = ripgrep.files_without(self.repository.root, needles).difference(converted())
        if files is self._files:
            return {path: files[path] for path in sorted(files.keys() - clear)}
        return {path: entry for path, entry in files.items() if path not in clear or entry != self._files.get(path)}


def _index(git: Git) -> tuple[dict[str, Entry], dict[str, bool]]:
    """The index's files, and those that git does not look at on disk (True: because of skip-worktree)."""
    files, flagged = {}, {}
    for record in git.records("ls-files", "-z", "--stage", "-v"):
        facts, _, path = record.partition("\t")
        files[path] = Entry(facts[2:8], facts[9:-2])
        if facts[0] not in "HM":
            flagged[path] = facts[0] in "Ss"
    return files, flagged
