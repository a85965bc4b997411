"""The policy guards something, and is not removed or loosened in silence.

A set whose paths match no file is an error, because a typing mistake there would pass every check. So
is removing a set, or the whole policy, before its log says `retire`, and committing a key that opens an
encrypted set.

Loosening is allowed and always named: a higher budget, a new runner or waiver, a narrower path. That
puts it in front of the reviewer. A waiver that no longer waives anything is named too.

  a set is no longer needed    holdout-guard log retire SET --reason "...", commit, then remove it
"""

from collections.abc import Iterable, Iterator

from holdout_guard.core.finding import Finding, FindingKind, Note, Outcome
from holdout_guard.core.paths import PathSet
from holdout_guard.core.policy import AGE, BASELINE_FILE, POLICY_FILE, HeldOutSet, Policy
from holdout_guard.core.tree import Tree
from holdout_guard.policy.load import valid_policy
from holdout_guard.record.identity import SetIdentity
from holdout_guard.record.log_breaks import LogHistory
from holdout_guard.rules.context import Context


def check(context: Context) -> Iterator[Outcome]:
    present = context.tree.entry(POLICY_FILE) is not None
    if present:
        for held_out in context.live_sets:
            yield from _matches_nothing(context, held_out)
        if context.mode.checks_everything:
            yield from _records_that_dvc_owns(context)
    elif context.policy.pools or context.policy.banned:
        fix = "to stop checking, first commit a policy that says only `version: 1`"
        yield Finding("policy", "the policy is removed, with its pools or bans", fix, path=POLICY_FILE)
    if context.policy.uses("recipients"):
        from holdout_guard.rules.committed_keys import committed_keys

        yield from committed_keys(context)
    yield from _removed_sets(context, present)
    for parent in context.change.parents if present and context.change.touches(POLICY_FILE, BASELINE_FILE) else ():
        if earlier := valid_policy(parent):
            yield from _loosenings(context, earlier, parent)


def _matches_nothing(context: Context, held_out: HeldOutSet) -> Iterator[Outcome]:
    if context.passes_over(held_out):
        return
    data = list(context.policy.data(held_out, context.tree))
    if not data or (context.mode.checks_everything and len(held_out.paths) > 1):
        outside = context.reader(held_out).outside
        data += [*outside.named, *outside.unnamed]
    if not data:
        freeze = context.policy.command("freeze", held_out)
        message, patterns = f'the set "{held_out.name}" matches no file: ', held_out.paths.patterns
        fix = f"correct its paths (letter case counts) or `git add` the data; if git ignores the data, run {freeze}"
        finding = Finding("policy", message + ", ".join(patterns), fix, set=held_out.name, path=POLICY_FILE)
        yield finding._replace(line=held_out.line, evidence=patterns)
    elif context.mode.checks_everything:
        data += [path.removesuffix(AGE) for path in data if held_out.recipients]
        for pattern in held_out.plain_paths:
            if not any(map(PathSet([pattern]).__contains__, data)):
                yield Note(f'{pattern}, a path of the set "{held_out.name}", matches no file')


def _records_that_dvc_owns(context: Context) -> Iterator[Finding]:
    from holdout_guard.content.formats.dvc_outputs import DvcOutputs

    outputs = DvcOutputs(context.tree)
    for held_out in context.policy.sets.values():
        if context.tree.entry(held_out.log) and (folder := outputs.owned_folder(held_out.log)):
            message = f"lies in {folder}, which DVC owns, so `dvc pull` fails and `dvc pull --force` deletes it"
            fix = "move the log and the freeze out, and commit: holdout-guard init"
            yield Finding("policy", message, fix, "warning", held_out.name, held_out.log)


def _removed_sets(context: Context, present: bool) -> Iterator[Finding]:
    if not context.mode.checks_everything and present and not context.earlier_policies:
        return
    timeline = context.timeline(past=context.mode.checks_everything)
    named = context.policy.records if present else frozenset()
    for path, track in LogHistory(context.tree).tracks(timeline).items():
        held_out = track.held_out
        had_data = track.existed or any(context.policy.data(held_out, parent) for parent in context.change.parents)
        if path in named or not had_data or context.log(held_out).ended == "retired":
            continue
        what = f'the set "{held_out.name}" is removed from the policy' if present else "the policy is removed"
        message = f"{what}, and {path} does not say `retire`"
        fix = f'to stop guarding it: holdout-guard log retire {held_out.name} --reason "..."'
        finding = Finding("policy", message, fix, set=held_out.name, path=POLICY_FILE, kind=FindingKind.SET_REMOVED)
        yield finding._replace(inherited=not any(held_out.name in policy.sets for policy in context.earlier_policies))


def _loosenings(context: Context, earlier: Policy, parent: Tree) -> Iterator[Finding]:
    from holdout_guard.policy import loosening

    def warnings(changes: Iterable[str], name: str | None, line: int | None) -> Iterator[Finding]:
        fix = "if that is meant, give the reason in the commit message, for the owners to weigh"
        for change in changes:
            message = f'"{name}" is loosened: {change}' if name else f"the policy is loosened: {change}"
            yield Finding("policy", message, fix, "warning", name, POLICY_FILE, line)

    policy = context.policy
    for old in earlier.sets.values():
        if new := SetIdentity.of(old, parent.read).find_in(policy, context.tree, taken=earlier.records):
            yield from warnings(loosening.of_set(old, new), new.name, new.line)
    for name, pool in earlier.pools.items():
        heir = policy.pools.get(name)
        changes = loosening.of_pool(pool, heir) if heir else ["these pools are removed"]
        yield from warnings(changes, name, heir.line if heir else None)
    yield from warnings(loosening.of_bans(earlier.banned, policy.banned), None, None)
