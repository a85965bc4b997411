"""A temporary clone that is only read. It checks nothing out, and fetches a file's content only when that is wanted."""

import os
from collections.abc import Mapping, Sequence
from typing import Self

from holdout_guard.core.errors import CannotCheck
from holdout_guard.core.tree import Entry
from holdout_guard.git.process import QUIET_FETCH, Git
from holdout_guard.git.repository import Repository
from holdout_guard.git.trees import StoredTree, new_entry

SMALL = 1 << 20  # bytes
_SETTINGS = (f"core.hooksPath={os.devnull}", "core.fsmonitor=false", "gc.auto=0", "maintenance.auto=false")


class Snapshot(Repository):
    """The default branch's tip stands for the index and the work tree too."""

    @classmethod
    def clone(
        cls, url: str, folder: str, env: Mapping[str, str], branch: str | None, *, small_files: bool = False
    ) -> Self:
        """From a path, it borrows all objects. From a URL, it starts with the newest commit's list of files."""
        options = ["--depth=1", f"--filter=blob:limit={SMALL}" if small_files else "--filter=blob:none"]
        if os.path.isdir(url):  # A checkout knows the shared branch of reads as one of its remote's.
            options = ["--shared", "--config=remote.origin.fetch=+refs/remotes/*:refs/remotes/theirs/*"]
        options += [f"--config={setting}" for setting in _SETTINGS] + [f"--branch={branch}"] * bool(branch)
        plain = ("--quiet", "--template=", "--origin=origin", "--no-tags", "--no-checkout")
        Git(os.path.dirname(folder), env).run("clone", *plain, *options, "--", url, folder)
        snapshot = cls(folder, env)
        if snapshot.head is None and snapshot._git.text("ls-remote", "--heads", "origin"):
            raise CannotCheck("its HEAD names no branch that exists, so it has no default branch")
        return snapshot

    @property
    def is_partial(self) -> bool:
        return self._prefetcher.is_partial

    def index_tree(self, *, conflicts_allowed: bool = False) -> StoredTree:
        return self.head_tree

    def work_tree(self) -> StoredTree:
        return self.head_tree

    def small_files(self) -> dict[str, Entry]:
        """Those of the tip, in a clone that was made with them."""
        tree = self.head_tree
        here = [(path, entry) for path, entry in tree.under("").items() if not self._prefetcher.lacks(entry.oid)]
        return dict(file for file, size in zip(here, tree.sizes(here), strict=True) if size < SMALL)

    def deepen(self) -> None:
        """Fetches the commits of every branch, still without their files' content."""
        if self.shallow:
            filtered = ["--filter=blob:none"] * self.is_partial
            self._git.run(*QUIET_FETCH, *filtered, "--unshallow", "origin", "+refs/heads/*:refs/remotes/origin/*")
            del self.shallow
            self._prefetcher.forget()

    def fetch_blobs(self, oids: Sequence[str], *, every_version_of: Sequence[str] = ()) -> None:
        """In one request. Otherwise git would make one for each blob as it is read."""
        if not self.is_partial:
            return
        if every_version_of:
            raw = ("--format=", "--raw", "-z", "--no-abbrev", "--no-renames", "--root", "--diff-merges=separate")
            changes = self._git.records("log", "--all", "--full-history", *raw, "--", *every_version_of)
            oids = [*oids, *(entry.oid for header in changes[::2] if (entry := new_entry(header.lstrip())))]
        self._prefetcher.fetch(oids, least=1)
