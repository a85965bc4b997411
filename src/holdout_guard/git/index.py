"""The index, and how the work tree differs from it. A root of "" means the whole tree."""

import os
from collections.abc import Iterable

from holdout_guard.core.files import decode
from holdout_guard.git.process import Git, GitError, nul_terminated

_AS_THEY_ARE = ("-c", "core.bigFileThreshold=1m", "-c", "core.compression=0", "-c", "core.sparseCheckout=false")


class Index:
    def __init__(self, git: Git, git_dir: str) -> None:
        self._git, self._git_dir = git, git_dir
        self.path = os.path.join(git.folder, git.env.get("GIT_INDEX_FILE") or os.path.join(git_dir, "index"))

    def stamp(self) -> object:
        """Changes whenever the index does."""
        status = os.stat(self.path) if os.path.exists(self.path) else None
        return status and (status.st_mtime_ns, status.st_size, status.st_ino)

    def tracked(self, *roots: str) -> list[str]:
        return self._list(roots, "ls-files", "--cached")

    def untracked(self, *roots: str) -> list[str]:
        """Leaves out what git ignores."""
        return self._list(roots, "ls-files", "--others", "--exclude-standard")

    def ignored(self, *roots: str) -> list[str]:
        return self._list(roots, "ls-files", "--others", "--ignored", "--exclude-standard")

    def all_files(self, *roots: str) -> list[str]:
        """Tracked, untracked and ignored."""
        return self._list(roots, "ls-files", "--cached", "--others")

    def uncommitted(self, *roots: str) -> list[str]:
        """Staged, unstaged and untracked."""
        return [record[3:] for record in self._list(roots, "status", "--porcelain", "--no-renames", "-uall")]

    def unstaged(self) -> list[str]:
        return self._list([""], "diff", "--name-only", "--no-renames", "--no-relative", "--ignore-submodules=dirty")

    def conflicts(self) -> dict[str, dict[int, str]]:
        """For each path in conflict, the blob of each stage: 1 is the base, 2 is ours and 3 is theirs."""
        stages: dict[str, dict[int, str]] = {}
        for record in self._list([""], "ls-files", "--unmerged"):
            facts, _, path = record.partition("\t")
            _, oid, stage = facts.split()
            stages.setdefault(path, {})[int(stage)] = oid
        return stages

    def attribute(self, name: str, paths: Iterable[str]) -> dict[str, str]:
        fields = self._git.records("check-attr", "-z", "--stdin", name, input=nul_terminated(paths))
        return dict(zip(fields[::3], fields[2::3], strict=True))

    def attributes(self, path: str) -> list[str]:
        """All that the file has, as `.gitattributes` would spell them."""
        fields = self._git.records("check-attr", "-z", "--all", "--stdin", input=nul_terminated([path]))
        pairs = zip(fields[1::3], fields[2::3], strict=True)
        return [{"set": name, "unset": f"-{name}"}.get(value, f"{name}={value}") for name, value in pairs]

    def would_ignore(self, paths: Iterable[str]) -> list[str]:
        """Those that `git add` would pass over. They need not exist."""
        names, env = nul_terminated(f"./{path}" for path in paths), {"GIT_LITERAL_PATHSPECS": "0"}
        status, found, stderr = self._git.attempt("check-ignore", "-z", "--stdin", input=names, env=env)
        if status > 1:
            raise GitError(["check-ignore"], stderr)
        return [path.removeprefix("./") for path in decode(found).split("\0")[:-1]]

    def stage(self, paths: Iterable[str], source: str | None = None) -> None:
        """Add to the index, past ignore rules and outside a sparse checkout too.

        With `source`, the files are ciphertexts under that folder. They are streamed, and not compressed.
        """
        wanted = set(paths)
        listed = self._git.records("ls-files", "-z", "-v") if wanted else []
        trusted = [record[2:] for record in listed if record[0] in "hSs" and record[2:] in wanted]
        for flag in ("--no-assume-unchanged", "--no-skip-worktree") if trusted else ():
            self._git.run("update-index", flag, "-z", "--stdin", input=nul_terminated(trusted))
        git, options = self._git, _AS_THEY_ARE if source else ()
        if source:
            git = Git(
                source, git.env | {"GIT_DIR": self._git_dir, "GIT_WORK_TREE": source, "GIT_INDEX_FILE": self.path}
            )
        git.run(*options, "update-index", "--add", "--remove", "-z", "--stdin", input=nul_terminated(sorted(wanted)))

    def unstage(self, paths: Iterable[str]) -> None:
        """Remove from the index, whatever is on disk."""
        self._git.run("update-index", "--force-remove", "-z", "--stdin", input=nul_terminated(paths))

    def refresh(self) -> None:
        """Notes that files are unchanged, so that later commands need not hash them again."""
        self._git.attempt(*_AS_THEY_ARE, "update-index", "-q", "--refresh")

    def _list(self, roots: Iterable[str], command: str, *options: str) -> list[str]:
        pathspecs = [root or "." for root in roots]
        return self._git.records(command, "-z", *options, "--", *pathspecs) if pathspecs else []
