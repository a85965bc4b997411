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
from holdout_guard.core.policy import MANY_FILES
from holdout_guard.owners.codeowners import LOCATIONS, CodeOwners, pattern_for
from holdout_guard.owners.guarded import Guard, guard_of, guards, ownership_fault
from holdout_guard.rules.context import Context

_MOST_PER_CAUSE = 50


def check(context: Context) -> Iterator[Outcome]:
    change = context.change
    if change.mode.checks_everything:
        ownerless = (held_out.name for held_out in context.live_sets if not held_out.owners)
        yield from (Note(f'approval is not enforced: the set "{name}" has no owners') for name in ownerless)
    codeowners = CodeOwners.in_force(context.tree)
    all_guards = guards(context.policy, context.live_sets, context.tree, codeowners)
    is_quick = not context.thorough and change.affected.isdisjoint(LOCATIONS)
    if is_quick and any(held_out.owners and context.passes_over(held_out) for held_out in context.live_sets):
        paths = [
            path
            for path in sorted(change.affected)
            if context.tree.entry(path) or any(path in g.paths for g in all_guards)
        ]
    else:
        paths = list(dict.fromkeys(path for guard in all_guards for path in guard.files(context.tree)))
        if is_quick and len(paths) > MANY_FILES:
            paths = [path for path in paths if path in change.affected]
    reported: Counter[str] = Counter()
    for path in paths:
        guard = guard_of(path, all_guards)
        if guard and (cause := ownership_fault(codeowners, path, guard)):
            reported[cause] += 1
            if reported[cause] <= _MOST_PER_CAUSE or (change.parents and change.touches(path)):
                yield _finding(codeowners, path, guard, cause)
    for cause, count in reported.items():
        if count > _MOST_PER_CAUSE:
            yield Note(f"owners: {count:,} paths in all have this fault: {cause}")


def _finding(codeowners: CodeOwners, path: str, guard: Guard, cause: str) -> Finding:
    owners = " ".join(guard.owners)
    fix = f"run `holdout-guard init`, or end {codeowners.path or LOCATIONS[0]} with: {pattern_for(path)} {owners}"
    fix = f"save {codeowners.path} as UTF-8, under 3 MB" if codeowners.fault else fix
    message = f"is {guard.what} and must belong to {owners}, but {cause}"
    present = tuple(sorted(owner.lower() for owner in codeowners.owners(path)))
    return Finding("owners", message, fix, set=guard.set, path=path, evidence=present)
