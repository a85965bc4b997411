"""A guarded work tree as an agent meets it: which files it must not read, and which it must not change."""

import os
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from functools import cached_property
from unicodedata import normalize

from holdout_guard.agents.calls.folder_tree import FolderTree
from holdout_guard.core.errors import GuardError, UsageError
from holdout_guard.core.paths import PathSet, fixed_part, folder_of, glob_matches, is_glob, is_junk_file, join
from holdout_guard.core.policy import AGE, BASELINE_FILE, CLONE_HOOKS, POLICY_FILE, HeldOutSet, Policy
from holdout_guard.core.tree import Tree
from holdout_guard.git.disk import Folder
from holdout_guard.git.repository import Repository
from holdout_guard.policy.load import parse_policy, valid_policy

_KEPT_ASIDE = PathSet([".git/holdout-guard/withheld/", ".git/holdout-guard/outcomes/", ".git/holdout-guard/results/"])
_GITS_SETTINGS = (".git/config", ".git/info/sparse-checkout", ".git/info/attributes")


class Project:
    """Paths are from its root."""

    def __init__(self, root: str, resources: ExitStack) -> None:
        self.disk = Folder(root)
        self.on_disk = FolderTree(self.disk)
        try:
            repository = resources.enter_context(Repository(root))
            self.tree: Tree = repository.index_tree(conflicts_allowed=True)
            self.common_dir, self.is_hiding = repository.common_dir, os.path.exists(repository.hiding_state)
            committed: Tree | None = repository.head_tree
        except GuardError:  # Git refuses a folder that another user owns. The files on disk are enough to judge by.
            self.tree, committed = self.on_disk, None
            self.common_dir, self.is_hiding = self.disk.path(".git"), True
        try:
            self.policy = parse_policy(self.disk.read(POLICY_FILE) or b"", self.tree, None)
        except UsageError:
            self.policy = (committed and valid_policy(committed)) or Policy()

    def has_folder(self, path: str) -> bool:
        return os.path.isdir(self.disk.path(path))

    def as_on_disk(self, path: str) -> str:
        """In the letter case that its folders and its file have, since macOS and Windows take any."""
        found = ""
        for name in path.split("/"):
            try:
                names = os.listdir(self.disk.path(found))
            except OSError:
                names = []
            if name not in names:
                name = next((other for other in names if _folded(other) == _folded(name)), name)
            found = join(found, name)
        return found

    def keep_cases_out_of_patches(self) -> None:
        from holdout_guard.agents.patches import attribute_lines, keep_cases_out

        live = filter(self.is_live, self.policy.sets.values())
        with suppress(OSError):
            keep_cases_out(self.common_dir, attribute_lines(self.policy, live, self.tree))

    def is_live(self, held_out: HeldOutSet) -> bool:
        """A burned set is a dev set."""
        from holdout_guard.record.log import Log

        return not Log.parse(self.disk.read(held_out.log) or self.tree.read(held_out.log)).ended

    def _files(self, paths: PathSet) -> set[str]:
        """Those that git has, which a hidden set does, and those on disk."""
        return {path for path in (*self.tree.select(paths), *self.disk.walk(paths)) if not is_junk_file(path)}

    def secrets_near(self, held_out: HeldOutSet, pattern: str) -> list[str]:
        """The set's files of cases, sources and results, unless the path, folder or glob leads nowhere near them."""
        places = PathSet([*held_out.paths, *held_out.drawn_from, *held_out.results, *_KEPT_ASIDE])
        if not _may_reach(pattern, [*places.roots, ".git/lfs"]):
            return []
        from holdout_guard.cases.parts import parts_of_cases

        files = self._files(places)
        if self._is_result_to_come(held_out, pattern):
            files.add(pattern)
        files -= {*self.policy.records, *held_out.quoted_in}
        data = {path for path in files if self.policy.is_data(held_out, path)}
        secrets = {path for path in files - data if path not in held_out.runners}
        secrets.update(
            parts_of_cases(held_out, data, self.tree, lambda path: self.disk.read(path) or self.tree.read(path))
        )
        secrets |= {path.removesuffix(ending) for path in secrets for ending in (".dvc", AGE)}  # for `git show`
        return sorted(path for path in secrets if not path.endswith(".dvc"))

    def _is_result_to_come(self, held_out: HeldOutSet, pattern: str) -> bool:
        """The hook is asked before a command runs, and that command may first write what it then reads."""
        return pattern in held_out.results and pattern not in held_out.paths and self.disk.size(pattern) is None

    def is_aimed_at(self, secrets: list[str], pattern: str) -> bool:
        """Whether a search is of the set's own folder, or at least half of what it covers is the set."""
        fixed = fixed_part(pattern)
        if fixed and any(fixed in (path, folder_of(path)) for path in secrets):
            return True
        covered = {*self.tree.select(PathSet([pattern])), *secrets} - self.policy.records
        return 2 * len(secrets) >= len(covered)

    @cached_property
    def _of_the_guard(self) -> list[str]:
        from holdout_guard.core.agents import AGENTS, HOOK_COMMAND
        from holdout_guard.owners.codeowners import LOCATIONS
        from holdout_guard.owners.guarded import guarded_workflows

        def holds(path: str, text: str) -> bool:
            return os.path.isfile(self.disk.path(path)) and text.encode() in (self.disk.read(path) or b"")

        agents = [agent.settings for agent in AGENTS.values() if holds(agent.settings, HOOK_COMMAND)]
        local = [path for agent in AGENTS.values() if agent.settings in agents for path in agent.switches]
        husky = [path for name in CLONE_HOOKS if holds(path := f".husky/{name}", "holdout-guard")]
        hooks = [*(f".git/hooks/{name}" for name in CLONE_HOOKS), *husky, *_GITS_SETTINGS]
        owners = LOCATIONS if self.policy.owner_groups else ()
        return [*self.policy.records, BASELINE_FILE, *owners, *guarded_workflows(self.tree), *agents, *local, *hooks]

    def guarded_in(self, pattern: str, *, recursive: bool) -> str | None:
        """A guarded file that a change to this path or glob would reach."""
        live = (s for s in self.policy.sets.values() if _may_reach(pattern, [*s.paths.roots, *s.runners.roots]))
        paths = PathSet([*(p for s in live if self.is_live(s) for p in (*s.paths, *s.runners)), ".git/holdout-guard/"])
        outputs = PathSet([p for s in self.policy.sets.values() for p in s.results] + [".git/holdout-guard/cache/"])

        def is_data(path: str) -> bool:
            is_own = any(self.policy.is_data(held_out, path) for held_out in self.policy.sets.values())
            return path in paths and not is_junk_file(path) and (is_own or path not in outputs)

        if pattern in self._of_the_guard or (not is_glob(pattern) and is_data(pattern)):
            return pattern
        if not recursive and not is_glob(pattern):
            return None
        existing = (path for path in self._of_the_guard if os.path.exists(self.disk.path(path)))
        covered, skips_dots = PathSet([pattern]), pattern.startswith("*") and not pattern.startswith("**")
        for path in (*existing, *sorted(filter(is_data, self._files(paths)))):
            is_match = path in covered if recursive else glob_matches(pattern, path)
            if is_match and not (skips_dots and path.startswith(".")):  # as a shell's `*` does
                return path
        return None


def _folded(name: str) -> str:
    return normalize("NFC", name).casefold()


def _may_reach(pattern: str, roots: Iterable[str]) -> bool:
    """Whether the pattern starts inside one of the roots, or above one."""
    fixed = join(fixed_part(pattern), "")
    return any(fixed.startswith(root) or root.startswith(fixed) for root in (join(root, "") for root in roots))
