"""A repository: where it is, and what its refs say."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from functools import cached_property

from holdout_guard.core.cache import FileCache
from holdout_guard.core.errors import CannotCheck, UsageError
from holdout_guard.git.objects import Objects
from holdout_guard.git.partial import Prefetcher
from holdout_guard.git.process import Git, GitError, decode, nul_terminated
from holdout_guard.git.trees import CommitTree, EmptyTree, StoredTree

_LOCATIONS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR")
_FACTS = ("--absolute-git-dir", "--git-common-dir", "--is-inside-work-tree", "--show-object-format")


class Repository:
    def __init__(self, folder: str = ".", env: Mapping[str, str] | None = None) -> None:
        folder = os.path.realpath(folder)
        arguments = ("rev-parse", *_FACTS, "--verify", "--quiet", "HEAD", "--show-cdup")
        status, stdout, stderr = Git(folder, env).attempt(*arguments)
        lines = decode(stdout).splitlines()
        if b"not a git repository" in stderr:
            raise UsageError(f"{folder} is not in a git repository: go into one, or make one with `git init`")
        if status not in (0, 1) or len(lines) < len(_FACTS):
            raise GitError(arguments, stderr)
        self.git_dir = os.path.normpath(lines[0])
        self.common_dir = os.path.normpath(os.path.join(folder, lines[1]))
        self.bare = lines[2] != "true"
        self.hash_name = lines[3]
        self.head: str | None = lines.pop() if status == 0 else None  # None before the first commit
        self.root = folder if self.bare else os.path.normpath(os.path.join(folder, *lines[4:5]))
        self.git = Git(self.root, env)
        if self.root != folder:
            self._keep_locations(folder)
        self.prefetcher = Prefetcher(self.git, self.common_dir)
        self.objects = Objects(self.git, self.prefetcher.fetch)
        self.cache = FileCache(self.private_path("cache"))
        self.resources = ExitStack()  # closed with the repository
        self.resources.callback(self.objects.close)
        self._trees: dict[str, CommitTree] = {}
        if self.head is None and self.branch() is None:
            raise CannotCheck("HEAD names neither a commit nor a branch: look for damage with `git fsck`")

    def _keep_locations(self, folder: str) -> None:
        """Relative locations in the environment must mean the same after moving to the root."""
        for name in _LOCATIONS:
            if name in self.git.env and name != "GIT_INDEX_FILE":  # git reads that one from the root
                self.git.env[name] = os.path.join(folder, self.git.env[name])

    def __enter__(self) -> Repository:
        return self

    def __exit__(self, *_: object) -> None:
        self.resources.close()

    # --- Places ---

    def path(self, name: str) -> str:
        """Where a path of the repository lies on disk."""
        return os.path.join(self.root, *name.split("/"))

    @property
    def index_path(self) -> str:
        return os.path.join(self.root, self.git.env.get("GIT_INDEX_FILE") or os.path.join(self.git_dir, "index"))

    @property
    def revealed_folder(self) -> str:
        """Exists while a run has brought a hidden set into this work tree, or was killed before hiding it."""
        return os.path.join(self.git_dir, "holdout-guard-revealed")

    def private_path(self, *names: str) -> str:
        """A place of ours in the git directory, shared by all linked worktrees."""
        return os.path.join(self.common_dir, "holdout-guard", *names)

    def need_work_tree(self, what: str) -> None:
        if self.bare:
            raise UsageError(f"{what} needs a work tree, and {self.root} is a git directory without one")

    # --- Commits ---

    def tree(self, commit: str | None) -> StoredTree:
        if commit is None:
            return EmptyTree(self)
        if commit not in self._trees:
            self._trees[commit] = CommitTree(self, commit)
        return self._trees[commit]

    def find(self, revision: str) -> str | None:
        """The id of the commit that `revision` names, if this clone has it."""
        status, stdout, stderr = self.git.attempt(
            "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}"
        )
        if status and "@{" not in revision and status != 1:  # git dies on @{upstream} where there is none
            raise GitError(["rev-parse"], stderr)
        return None if status else decode(stdout).strip()

    def resolve(self, revision: str) -> str:
        commit = self.find(revision)
        if commit:
            return commit
        if self.shallow or (len(revision) >= 40 and revision.isalnum()):
            raise CannotCheck(f"this clone has no commit {revision}: fetch it (`git fetch --unshallow` if shallow)")
        raise UsageError(f"{revision!r} names no commit in this repository")

    def is_ancestor(self, older: str, newer: str) -> bool:
        return self.git.optional("merge-base", "--is-ancestor", older, newer) is not None

    def merge_bases(self, one: str, other: str) -> list[str]:
        bases = (self.git.optional("merge-base", "--all", one, other) or "").split()
        if not bases and self.shallow:
            raise CannotCheck("this clone is too shallow to hold the merge base: run `git fetch --unshallow`")
        return bases

    @cached_property
    def shallow(self) -> frozenset[str]:
        """The commits whose parents a shallow clone lacks."""
        return frozenset(_words(os.path.join(self.common_dir, "shallow")))

    def merging(self) -> list[str]:
        """The commits being merged into HEAD. A clean merge names them in its hook's environment alone."""
        named = _words(os.path.join(self.git_dir, "MERGE_HEAD"))
        return named or sorted(name[8:].lower() for name in self.git.env if name.startswith("GITHEAD_"))

    # --- Refs and settings ---

    def branch(self) -> str | None:
        """HEAD's branch as a whole ref name; None when detached."""
        return self.git.optional("symbolic-ref", "--quiet", "HEAD")

    def refs(self, *prefixes: str) -> dict[str, str]:
        lines = self.git.text("for-each-ref", "--format=%(refname) %(objectname)", *prefixes).splitlines()
        return {name: oid for name, _, oid in (line.rpartition(" ") for line in lines)}

    def default_branch(self, remote: str = "origin") -> str | None:
        """The default branch's short name, as far as this clone can tell."""
        if self.bare:
            return (self.branch() or "").removeprefix("refs/heads/") or None
        prefix = f"refs/remotes/{remote}/"
        status, target, _ = self.git.attempt("symbolic-ref", "--quiet", f"{prefix}HEAD")
        refs = self.refs(prefix, "refs/heads/")
        if status == 0 and decode(target).strip() in refs:
            return decode(target).strip().removeprefix(prefix)
        usual = [self.config("init.defaultBranch") or "main", "main", "master", "trunk"]
        return next((name for place in (prefix, "refs/heads/") for name in usual if place + name in refs), None)

    def config(self, key: str) -> str | None:
        return self.git.optional("config", "--get", key)

    def stage(self, paths: Iterable[str]) -> None:
        """Add to the index, past ignore rules and outside a sparse checkout too."""
        wanted = set(paths)
        listed = self.git.records("ls-files", "-z", "-v") if wanted else []
        trusted = [record[2:] for record in listed if record[0] in "hSs" and record[2:] in wanted]
        for flag in ("--no-assume-unchanged", "--no-skip-worktree") if trusted else ():
            self.git.run("update-index", flag, "-z", "--stdin", input=nul_terminated(trusted))
        self.git.run("update-index", "--add", "--remove", "-z", "--stdin", input=nul_terminated(sorted(wanted)))


def _words(path: str) -> list[str]:
    try:
        with open(path, encoding="ascii", errors="replace") as file:
            return file.read().split()
    except FileNotFoundError:
        return []
