"""Picks the policy, runs the rules, applies waivers and forgives old faults. Every check goes through here."""

from collections.abc import Collection, Iterator, Sequence

from holdout_guard.core.change import Change, Step
from holdout_guard.core.errors import CannotCheck, NoPolicy
from holdout_guard.core.finding import Finding, FindingKind, Outcome, Report, Unchecked
from holdout_guard.core.paths import PathSet
from holdout_guard.core.policy import BASELINE_FILE, POLICY_FILE, Policy, Waiver
from holdout_guard.core.tree import Entry, Tree
from holdout_guard.policy.load import read_policy, valid_policy
from holdout_guard.policy.renamed import following_renames
from holdout_guard.rules import RULES, Rule
from holdout_guard.rules.context import Context


def check(change: Change, only: Collection[str] = (), policy: Policy | None = None) -> Report:
    context = Context(change, _with_renames(policy or judging_policy(change), change))
    rules = [rule for rule in RULES.values() if not only or rule.name in only]
    outcomes, used = waive(context.policy, [outcome for rule in rules for outcome in _run(rule, context)])
    if change.mode.checks_everything and not only and not any(isinstance(outcome, Unchecked) for outcome in outcomes):
        outcomes += _unused_waivers(context, used | _undecided(context.policy, outcomes))
    if change.mode.forgives_old_faults:
        outcomes = [_softened(outcome) for outcome in outcomes]
    return Report(outcomes, files=_examined(context, rules), commits=change.history.examined)


def _with_renames(policy: Policy, change: Change) -> Policy:
    """A hook follows a waiver of copies only through a rename of its own, since it forgives what a parent had."""

    def is_wanted(waiver: Waiver) -> bool:
        path = waiver.path.patterns[0]
        if change.mode.is_hook and path not in change.touched:  # A file on disk is one that git ignores.
            return waiver.covers_references and not (change.disk and change.disk.size(path) is not None)
        return True

    return following_renames(policy, change.after, change.history, is_wanted)


def _examined(context: Context, rules: Sequence[Rule]) -> int:
    """Rules that scan nothing look only at what the policy names."""
    change, policy = context.change, context.policy
    if not change.mode.checks_everything:
        return len(change.touched)
    if any(rule.scans for rule in rules):
        return len(change.files)
    named = [*policy.records, *(path for s in policy.sets.values() for path in (*s.paths, *s.system))]
    named += [path for pool in policy.pools.values() for path in pool.paths]
    return len(change.after.select(PathSet(named)))


def judging_policy(change: Change) -> Policy:
    """The policy as it stands after the change. If the change removes it, the last one that there was."""
    if policy := read_policy(change.after):
        return policy
    steps = reversed(change.history.steps([POLICY_FILE], past=False))
    for tree in (*change.parents, *(step.tree() for step in steps if step.files)):
        if policy := valid_policy(tree):
            return policy
    raise NoPolicy(f"there is no {POLICY_FILE} here, so nothing was checked: run `holdout-guard init`")


def _run(rule: Rule, context: Context) -> list[Outcome]:
    outcomes: list[Outcome] = []
    if rule.needs and not context.policy.uses(rule.needs):
        return outcomes
    try:
        for outcome in rule.module.check(context):  # what was found before a failure still counts
            outcomes.append(outcome)
        if context.mode.forgives_old_faults and not rule.knows_origin:
            return _compared_with_parents(rule, context, outcomes)
    except (CannotCheck, OSError) as error:
        outcomes.append(Unchecked(rule.name, str(error)))
    return outcomes


class _NoHistory:
    examined = 0

    def steps(self, paths: Collection[str], *, past: bool) -> Sequence[Step]:
        return ()

    def versions(self) -> Iterator[tuple[str, str, Entry]]:
        return iter(())

    def removal(self, path: str) -> None:
        return None

    def trees(self, commits: Sequence[str]) -> dict[str, Tree]:
        return {}

    def gap(self, *, past: bool) -> None:
        return None


def _compared_with_parents(rule: Rule, context: Context, outcomes: list[Outcome]) -> list[Outcome]:
    """Runs the rule on each parent, under that parent's policy, and marks the errors that it had too."""
    change = context.change
    errors = [outcome for outcome in outcomes if isinstance(outcome, Finding) and outcome.severity == "error"]
    had = set()
    for parent in change.parents if errors else ():
        if policy := valid_policy(parent):
            before = Change(parent, [], _NoHistory(), change.mode, change.disk)
            before.touched = change.affected.union(error.path for error in errors if error.path)
            earlier = rule.module.check(Context(before, policy))
            had |= {o.identity for o in earlier if isinstance(o, Finding) and o.severity == "error"}
    return [o._replace(inherited=True) if isinstance(o, Finding) and o.identity in had else o for o in outcomes]


def _softened(outcome: Outcome) -> Outcome:
    if isinstance(outcome, Finding) and outcome.inherited and outcome.severity == "error":
        return outcome._replace(severity="warning", message=f"{outcome.message} (from before this change)")
    return outcome


def waive(policy: Policy, outcomes: Sequence[Outcome]) -> tuple[list[Outcome], set[Waiver]]:
    """What is left after the waivers, and the waivers that were needed."""
    kept, used = [], set()
    by_root: dict[int, dict[str, list[Waiver]]] = {}  # Indexed by folder, because `init` can write thousands.
    for outcome in outcomes:
        if isinstance(outcome, Finding) and outcome.path and (allowed := _waivers(policy, outcome)):
            if id(allowed) not in by_root:
                by_root[id(allowed)] = {}
                for waiver in allowed:
                    for root in waiver.path.roots:
                        by_root[id(allowed)].setdefault(root, []).append(waiver)
            names = outcome.path.split("/")
            near = (w for depth in range(len(names) + 1) for w in by_root[id(allowed)].get("/".join(names[:depth]), ()))
            waivers = [
                w for w in near if outcome.path in w.path and (w.lines is None or w.lines & {*outcome.fingerprints})
            ]
            used.update(waivers)
            if waivers and all(
                any(w.lines is None or fingerprint in w.lines for w in waivers) for fingerprint in outcome.fingerprints
            ):
                continue
        kept.append(outcome)
    return kept, used


def _waivers(policy: Policy, finding: Finding) -> Sequence[Waiver]:
    if finding.ban is not None:
        return policy.banned[finding.ban].allow
    return policy.sets[finding.set].allow if finding.set and finding.fingerprints else ()


def _undecided(policy: Policy, outcomes: Sequence[Outcome]) -> set[Waiver]:
    """The waivers that a clone with the key, or with all the data, may still need."""
    findings = (outcome for outcome in outcomes if isinstance(outcome, Finding))
    names = {finding.set or "" for finding in findings if finding.kind is FindingKind.COPIES_NOT_SOUGHT}
    return {waiver for name in names for waiver in policy.sets[name].allow if waiver.covers_copies}


def _unused_waivers(context: Context, used: set[Waiver]) -> Iterator[Finding]:
    groups = [*((s.name, s.allow) for s in context.live_sets), *((None, ban.allow) for ban in context.policy.banned)]
    for name, waivers in groups:
        for waiver in (waiver for waiver in waivers if waiver not in used):
            message = f"the waiver for {waiver.path.patterns[0]} is unused"
            fix = "remove it, so that it cannot let something new through"
            file = POLICY_FILE if waiver.line else BASELINE_FILE
            yield Finding("policy", message, fix, "warning", name, file, waiver.line or None)
