"""CODEOWNERS gives every guarded path to the set's owners, and to nobody else.

Guarded paths are the set, its log, its freeze and its runners; and also the policy, CODEOWNERS itself,
the workflow that runs the check and the settings that start a coding agent's hook, since whoever can
change those can switch the rest off.

GitHub reads only the first of .github/CODEOWNERS, CODEOWNERS and docs/CODEOWNERS, and in it only the
last line that matches a path. So a broad line near the end, such as `*.jsonl @data-team`, takes a set
away from its owners. Keep the set's lines last; `holdout-guard init` adds any that are missing.

A set with no `owners` is a solo project, and this rule leaves it alone.
"""

from collections import Counter
from collections.abc import Iterator

from holdout_guard.core.finding import Finding, Note, Outcome
from holdout_guard.owners.codeowners import LOCATIONS, CodeOwners, pattern_for
from holdout_guard.owners.guarded import Guard, guard_of, ownership_fault
from holdout_guard.rules.context import Context, Focus

_MOST_PER_CAUSE = 50


def check(context: Context, focus: Focus) -> Iterator[Outcome]:
    change = context.change
    if change.mode.checks_everything:
        for held_out in context.live_sets:
            if not held_out.owners:
                yield Note(f'approval is not enforced: the set "{held_out.name}" has no owners')
    faults: Counter[str] = Counter()
    for path in _paths(context, focus):
        guard = guard_of(path, context.guards)
        if guard and (cause := ownership_fault(context.codeowners, path, guard)):
            faults[cause] += 1
            if faults[cause] <= _MOST_PER_CAUSE or (change.parents and change.touches(path)):
                yield _finding(context.codeowners, path, guard, cause)
    for cause, count in faults.items():
        if count > _MOST_PER_CAUSE:
            yield Note(f"owners: {count:,} paths in all have this fault: {cause}")


def _paths(context: Context, focus: Focus) -> list[str]:
    """Returns the paths to look at. A path that a guard names, such as a log's, needs owners even if it is absent."""
    if focus is None:
        return context.guarded_files
    named = {path for guard in context.guards for path in guard.paths}
    return [path for path in sorted(focus) if path in named or context.tree.entry(path)]


def _finding(codeowners: CodeOwners, path: str, guard: Guard, cause: str) -> Finding:
    owners = " ".join(guard.owners)
    message = f"is {guard.what} and must belong to {owners}, but {cause}"
    if codeowners.fault:
        fix = f"save {codeowners.path} as UTF-8, under 3 MB"
    else:
        fix = f"run `holdout-guard init`, or end {codeowners.path or LOCATIONS[0]} with: {pattern_for(path)} {owners}"
    present = tuple(sorted(owner.lower() for owner in codeowners.owners(path)))
    return Finding("owners", message, fix, set=guard.set, path=path, evidence=present)
