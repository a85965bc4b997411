"""The index, and how the work tree differs from it. A root of "" means the whole tree."""

import os
from collections.abc import Iterable, Sequence

from holdout_guard.core.files import decode
from holdout_guard.git.process import Git, GitError, nul_terminated, split_records

_AS_THEY_ARE = ("-c", "core.bigFileThreshold=1m", "-c", "core.compression=0", "-c", "core.sparseCheckout=false")
# The tags that `ls-files -v` gives to files marked assume-unchanged, skip-worktree or both.
_UNWATCHED_TAGS = "hSs"


class Index:
    def __init__(self, git: Git, git_dir: str) -> None:
        self._git = git
        self._git_dir = git_dir
        self.path = os.path.join(git.folder, git.env.get("GIT_INDEX_FILE") or os.path.join(git_dir, "index"))

    def stamp(self) -> object:
        """Returns a value that changes whenever the index does."""
        if not os.path.exists(self.path):
            return None
        status = os.stat(self.path)
        return status.st_mtime_ns, status.st_size, status.st_ino

    def tracked(self, *roots: str) -> list[str]:
        return self._list(roots, "ls-files", "--cached")

    def untracked(self, *roots: str) -> list[str]:
        """Returns the untracked files that git does not ignore."""
        return self._list(roots, "ls-files", "--others", "--exclude-standard")

    def ignored(self, *roots: str) -> list[str]:
        return self._list(roots, "ls-files", "--others", "--ignored", "--exclude-standard")

    def all_files(self, *roots: str) -> list[str]:
        """Returns tracked, untracked and ignored files."""
        return self._list(roots, "ls-files", "--cached", "--others")

    def uncommitted(self, *roots: str) -> list[str]:
        """Returns the files with staged or unstaged changes, and untracked ones."""
        records = self._list(roots, "status", "--porcelain", "--no-renames", "-uall")
        return [record[len("XY ") :] for record in records]

    def unstaged(self) -> list[str]:
        return self._list([""], "diff", "--name-only", "--no-renames", "--no-relative", "--ignore-submodules=dirty")

    def conflicts(self) -> dict[str, dict[int, str]]:
        """Returns, for each path in conflict, the blob of each stage: 1 is the base, 2 is ours and 3 is theirs."""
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
        """Returns all the attributes that the file has, as `.gitattributes` would spell them."""
        fields = self._git.records("check-attr", "-z", "--all", "--stdin", input=nul_terminated([path]))
        pairs = zip(fields[1::3], fields[2::3], strict=True)
        return [_spelled_attribute(name, value) for name, value in pairs]

    def would_ignore(self, paths: Iterable[str]) -> list[str]:
        """Returns the paths that `git add` would pass over. They need not exist."""
        # `check-ignore` refuses literal pathspecs, so `./` keeps a leading colon from being read as magic.
        names = nul_terminated(f"./{path}" for path in paths)
        env = {"GIT_LITERAL_PATHSPECS": "0"}
        status, found, stderr = self._git.attempt("check-ignore", "-z", "--stdin", input=names, env=env)
        if status > 1:
            raise GitError(["check-ignore"], stderr)
        return [path.removeprefix("./") for path in split_records(decode(found))]

    def stage(self, paths: Iterable[str], source: str | None = None) -> None:
        """Adds to the index, past ignore rules and outside a sparse checkout too.

        With `source`, the files are ciphertexts under that folder. They are streamed, and not compressed.
        """
        wanted = set(paths)
        if wanted:
            self._watch_again(wanted)
        names = nul_terminated(sorted(wanted))
        update = ("update-index", "--add", "--remove", "-z", "--stdin")
        if source:
            locations = {"GIT_DIR": self._git_dir, "GIT_WORK_TREE": source, "GIT_INDEX_FILE": self.path}
            Git(source, self._git.env | locations).run(*_AS_THEY_ARE, *update, input=names)
        else:
            self._git.run(*update, input=names)

    def _watch_again(self, paths: set[str]) -> None:
        records = self._git.records("ls-files", "-z", "-v")  # Each is `TAG PATH`.
        unwatched = [record[2:] for record in records if record[0] in _UNWATCHED_TAGS]
        clear_marks(self._git, [path for path in unwatched if path in paths])

    def unstage(self, paths: Iterable[str]) -> None:
        """Removes from the index, whatever is on disk."""
        self._git.run("update-index", "--force-remove", "-z", "--stdin", input=nul_terminated(paths))

    def refresh(self) -> None:
        """Notes that files are unchanged, so that later commands need not hash them again."""
        self._git.attempt(*_AS_THEY_ARE, "update-index", "-q", "--refresh")

    def _list(self, roots: Iterable[str], command: str, *options: str) -> list[str]:
        pathspecs = [root or "." for root in roots]
        return self._git.records(command, "-z", *options, "--", *pathspecs) if pathspecs else []


def clear_marks(git: Git, paths: Sequence[str], *settings: str) -> None:
    """Clears assume-unchanged and skip-worktree, either of which keeps git from looking at a file on disk."""
    if not paths:
        return
    for flag in ("--no-assume-unchanged", "--no-skip-worktree"):
        git.run(*settings, "update-index", flag, "-z", "--stdin", input=nul_terminated(paths))


def _spelled_attribute(name: str, value: str) -> str:
    if value == "set":
        return name
    if value == "unset":
        return f"-{name}"
    return f"{name}={value}"
