"""The guarded paths, and whose they are."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from holdout_guard.core.agents import hooked_settings
from holdout_guard.core.paths import PathSet, is_junk_file
from holdout_guard.core.policy import BASELINE_FILE, POLICY_FILE, HeldOutSet, Policy
from holdout_guard.core.tree import Tree
from holdout_guard.owners.codeowners import CodeOwners

WORKFLOWS = ".github/workflows"
RELEASE_WORKFLOW = f"{WORKFLOWS}/holdout-guard-release.yml"


class Guard(NamedTuple):
    what: str  # completes "this path is ..."
    owners: tuple[str, ...]
    set: str | None
    patterns: PathSet = PathSet()  # covers the files that match
    paths: tuple[str, ...] = ()  # covers these paths, whether or not they exist

    def covers(self, path: str) -> bool:
        return path in self.paths or (path in self.patterns and not is_junk_file(path))

    def files(self, tree: Tree) -> list[str]:
        return [path for path in dict.fromkeys([*tree.select(self.patterns), *self.paths]) if self.covers(path)]


def guards(policy: Policy, live: Sequence[HeldOutSet], tree: Tree, codeowners: CodeOwners) -> list[Guard]:
    """The guards that have owners."""
    found = [guard for guard in _own_guards(policy, live) if guard.owners]
    if everyone := unique_owners(owner for guard in found for owner in guard.owners):
        shared = (POLICY_FILE, *codeowners.locations, *guarded_workflows(tree), *hooked_settings(tree))
        found.append(Guard("part of the guard itself", everyone, None, PathSet([BASELINE_FILE]), shared))
    return found


def _own_guards(policy: Policy, live: Sequence[HeldOutSet]) -> Iterator[Guard]:
    for s in policy.sets.values():
        what = f'part of the set "{s.name}"'
        if s in live:
            yield Guard(what, s.owners, s.name, PathSet([*s.paths, *s.runners]), (s.log, s.freeze))
        else:
            yield Guard(what, s.owners, s.name, paths=(s.log,))
    for pool in policy.pools.values():
        yield Guard(f'part of the pools "{pool.name}"', pool.owners, pool.name, pool.paths)


def guard_of(path: str, all_guards: Sequence[Guard]) -> Guard | None:
    """A path that several guards cover, such as a shared runner, belongs to the owners of any of them."""
    named = [guard for guard in all_guards if path in guard.paths]
    covering = named or [guard for guard in all_guards if guard.covers(path)]
    if len(covering) < 2:
        return covering[0] if covering else None
    return covering[0]._replace(owners=unique_owners(owner for guard in covering for owner in guard.owners))


def unique_owners(owners: Iterable[str]) -> tuple[str, ...]:
    return tuple({owner.lower(): owner for owner in owners}.values())


def checking_workflows(tree: Tree) -> list[str]:
    """The workflows that run the check, or that re-run it."""
    return [path for path in guarded_workflows(tree) if path != RELEASE_WORKFLOW]


def guarded_workflows(tree: Tree) -> list[str]:
    files = {path: entry for path, entry in tree.under(WORKFLOWS).items() if path.endswith((".yml", ".yaml"))}
    runs = rb"(?m)^[^#\n]*?(?:holdout[-_]guard[\"']? +(?:ci|check)\b|uses:[^#\n]{0,200}holdout-guard)"
    return [
        blob.path
        for blob in tree.blobs(files.items())
        if blob.path.startswith(f"{WORKFLOWS}/holdout-guard")
        or (b"holdout" in (text := blob.read()) and re.search(runs, text))
    ]


def ownership_fault(codeowners: CodeOwners, path: str, guard: Guard) -> str | None:
    line = codeowners.deciding_line(path)
    if line and line.owners and {owner.lower() for owner in line.owners} <= {owner.lower() for owner in guard.owners}:
        return None
    if codeowners.path is None:
        return "there is no CODEOWNERS file"
    if codeowners.fault:
        return f"{codeowners.path} {codeowners.fault}, so GitHub reads none of it"
    if skipped := codeowners.skipped_line(path):
        return f"GitHub skips {codeowners.path}:{skipped.number}, where {skipped.fault}"
    if line is None:
        return f"no line of {codeowners.path} matches it"
    return f"{codeowners.path}:{line.number} gives it to {' '.join(line.owners) or 'nobody'}"
