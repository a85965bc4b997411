"""A guarded work tree as an agent meets it: which files it must not read, and which it must not change."""

import os
from collections.abc import Iterable
from functools import cached_property

from holdout_guard.core.errors import UsageError
from holdout_guard.core.paths import PathSet, fixed_part, folder_of, glob_matches, is_glob, is_junk_file, join
from holdout_guard.core.policy import AGE, BASELINE_FILE, CLONE_HOOKS, POLICY_FILE, HeldOutSet, Policy
from holdout_guard.git.repository import Repository
from holdout_guard.state.policy.load import parse_policy, valid_policy

_KEPT_ASIDE = PathSet([".git/holdout-guard/withheld/", ".git/holdout-guard/outcomes/"])


class Project:
    """Paths are from its root."""

    def __init__(self, repository: Repository) -> None:
        self.repository, self.disk = repository, repository.disk
        self.tree = repository.index_tree(conflicts_allowed=True)
        try:
            self.policy = parse_policy(self.disk.read(POLICY_FILE) or b"", self.tree, None)
        except UsageError:
            self.policy = valid_policy(repository.head_tree) or Policy()

    def is_live(self, held_out: HeldOutSet) -> bool:
        """A burned set is a dev set."""
        from holdout_guard.state.log import Log

        return not Log.parse(self.disk.read(held_out.log) or self.tree.read(held_out.log)).ended

    def _files(self, paths: PathSet) -> set[str]:
        """Those that git has, which a hidden set does, and those on disk."""
        return {path for path in (*self.tree.select(paths), *self.disk.walk(paths)) if not is_junk_file(path)}

    def secrets_near(self, held_out: HeldOutSet, pattern: str) -> list[str]:
        """The set's files of cases, sources and results that the path, folder or glob covers."""
        places = PathSet([*held_out.paths, *held_out.drawn_from, *held_out.results, *_KEPT_ASIDE])
        if not _may_reach(pattern, places.roots):
            return []
        from holdout_guard.cases.reader import case_paths

        files = self._files(places) - self.policy.records - set(held_out.quoted_in)
        data = {path for path in files if self.policy.is_data(held_out, path)}
        secrets = {*case_paths(held_out, data), *(path for path in files - data if path not in held_out.runners)}
        secrets |= {path.removesuffix(ending) for path in secrets for ending in (".dvc", AGE)}  # for `git show`
        covered = PathSet([pattern])
        return sorted(path for path in secrets if path in covered and not path.endswith(".dvc"))

    def is_aimed_at(self, secrets: list[str], pattern: str) -> bool:
        """Whether a search is of the set's own folder, or at least half of what it covers is the set."""
        fixed = fixed_part(pattern)
        if fixed and any(fixed in (path, folder_of(path)) for path in secrets):
            return True
        covered = {*self.tree.select(PathSet([pattern])), *secrets} - self.policy.records
        return 2 * len(secrets) >= len(covered)

    @cached_property
    def _of_the_guard(self) -> list[str]:
        from holdout_guard.state.agents import AGENTS, HOOK_COMMAND
        from holdout_guard.state.codeowners import LOCATIONS
        from holdout_guard.state.guarded import guarded_workflows

        def holds(path: str, text: str) -> bool:
            return os.path.isfile(self.disk.path(path)) and text.encode() in (self.disk.read(path) or b"")

        agents = [agent.settings for agent in AGENTS.values() if holds(agent.settings, HOOK_COMMAND)]
        local = [".claude/settings.local.json"] * (AGENTS["claude"].settings in agents)  # It can switch hooks off.
        husky = [path for name in CLONE_HOOKS if holds(path := f".husky/{name}", "holdout-guard")]
        hooks = [*(f".git/hooks/{name}" for name in CLONE_HOOKS), *husky, ".git/config", ".git/info/sparse-checkout"]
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


def _may_reach(pattern: str, roots: Iterable[str]) -> bool:
    """Whether the pattern starts inside one of the roots, or above one."""
    fixed = join(fixed_part(pattern), "")
    return any(fixed.startswith(root) or root.startswith(fixed) for root in (join(root, "") for root in roots))
