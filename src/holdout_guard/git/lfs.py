"""Git LFS: its local store, and the commands that fill and upload it."""

import os
import subprocess
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property

from holdout_guard.git.process import Git, git_program, identity


class Lfs:
    def __init__(self, git: Git, common_dir: str) -> None:
        self._git = git
        self._common_dir = common_dir

    @cached_property
    def _store(self) -> str:
        storage = self._git.optional("config", "--type=path", "--get", "lfs.storage")
        return os.path.join(self._common_dir, storage or "lfs", "objects")

    def stored(self, oid: str) -> str | None:
        """Returns the file that holds this content, if the store has it."""
        path = os.path.join(self._store, oid[:2], oid[2:4], oid)
        return path if os.path.isfile(path) else None

    @property
    def has_store(self) -> bool:
        """Whether git-lfs has ever worked in this clone."""
        return os.path.isdir(self._store)

    @property
    def is_installed(self) -> bool:
        return self._git.succeeds("lfs", "version")

    def is_used_by(self, commit: str) -> bool:
        """Returns whether the commit gives any file to LFS. A search that fails counts as yes."""
        search = ("grep", "--quiet", "--fixed-strings", "filter=lfs", commit, "--", "*.gitattributes")
        status, _, _ = self._git.attempt(*search, env={"GIT_LITERAL_PATHSPECS": "0"})
        return status != 1

    def upload(self, arguments: Sequence[str], refs: bytes) -> bool:
        """Does the work of git-lfs's pre-push hook. It keeps the user's terminal, for progress and passwords."""
        return subprocess.run([git_program(), "lfs", "pre-push", *arguments], input=refs).returncode == 0

    def install_hooks(self) -> bool:
        return self._git.succeeds("lfs", "update")

    def fetch(self, remote: str, pointers: Collection[str], *, timeout: float, env: Mapping[str, str]) -> None:
        """Fetches the content of these blobs and of no others, through a commit that holds them alone."""
        entries = "".join(f"100644 blob {oid}\t{oid}\n" for oid in sorted(pointers))
        tree = self._git.text("mktree", input=entries.encode())
        commit = self._git.text("commit-tree", "--no-gpg-sign", "-m", "Fetch", tree, env=identity("fetch", "fetch"))
        # The empty filters override those of .lfsconfig, with which a change could leave the set out.
        self._git.run("lfs", "fetch", "--include=", "--exclude=", remote, commit, env=env, timeout=timeout)
