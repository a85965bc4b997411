"""Picks the policy, runs the rules, applies waivers and forgives old faults. Every check goes through here."""

from collections.abc import Collection, Iterable, Iterator, Sequence

from holdout_guard.check.shortcuts import run_parts
from holdout_guard.content.file_types import PROGRAMS, language_of
from holdout_guard.content.text import decode_text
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
    """Judges a change by every rule, or by `only` those, and by its own policy unless one is given."""
    context = Context(change, _with_renames(policy or judging_policy(change), change))
    rules = [rule for rule in RULES.values() if not only or rule.name in only]
    outcomes, used = waive(context.policy, [outcome for rule in rules for outcome in _run(rule, context)])
    is_complete = not only and not any(isinstance(outcome, Unchecked) for outcome in outcomes)
    if change.mode.checks_everything and is_complete:
        outcomes += _unused_waivers(context, used | _undecided_waivers(context.policy, outcomes))
    if change.mode.forgives_old_faults:
        outcomes = [_softened(outcome) for outcome in outcomes]
    return Report(outcomes, files=_examined(context, rules), commits=change.history.examined)


def _examined(context: Context, rules: Sequence[Rule]) -> int:
    """Counts the files that the check covers. Rules that scan nothing look only at what the policy names."""
    change, policy = context.change, context.policy
    if not change.mode.checks_everything:
        return len(change.touched)
    if any(rule.scans for rule in rules):
        return len(change.files)
    named = list(policy.records)
    for held_out in policy.sets.values():
        named += [*held_out.paths, *held_out.defined_in, *held_out.system]
    for pool in policy.pools.values():
        named += pool.paths
    return len(change.after.select(PathSet(named)))


# --- The policy ---


def judging_policy(change: Change) -> Policy:
    """Returns the policy as it stands after the change or, if the change removes it, the last one that there was."""
    if policy := read_policy(change.after):
        return policy
    steps = reversed(change.history.steps([POLICY_FILE], past=False))
    earlier = [step.tree() for step in steps if step.files]
    for tree in (*change.parents, *earlier):
        if policy := valid_policy(tree):
            return policy
    raise NoPolicy(f"there is no {POLICY_FILE} here, so nothing was checked: run `holdout-guard init`")


def _with_renames(policy: Policy, change: Change) -> Policy:
    """Lets the policy's waivers follow their files to new names.

    A hook follows a waiver of copies only through a rename of its own, since it forgives what a parent had.
    """

    def is_wanted(waiver: Waiver) -> bool:
        path = waiver.path.patterns[0]
        if not change.mode.is_hook or path in change.touched:
            return True
        if not waiver.covers_references and not waiver.covers_leaks:
            return False
        return change.disk is None or change.disk.size(path) is None  # A file on disk is one that git ignores.

    return following_renames(policy, change.after, change.history, is_wanted)


# --- Running a rule, and forgiving old faults ---


def _run(rule: Rule, context: Context) -> list[Outcome]:
    if rule.needs and not context.policy.uses(rule.needs):
        return []
    outcomes: list[Outcome] = []
    try:
        for outcome in run_parts(rule, context):  # What was found before a failure still counts.
            outcomes.append(outcome)
        if context.mode.forgives_old_faults and not rule.knows_origin:
            return _with_old_faults_marked(rule, context.change, outcomes)
    except (CannotCheck, OSError) as error:
        outcomes.append(Unchecked(rule.name, str(error)))
    return outcomes


def _with_old_faults_marked(rule: Rule, change: Change, outcomes: list[Outcome]) -> list[Outcome]:
    """Runs the rule on each parent, under that parent's policy, and marks the errors that it had too."""
    errors = _errors(outcomes)
    if not errors:
        return outcomes
    old_faults: set[object] = set()
    for parent in change.parents:
        if policy := valid_policy(parent):
            before = Change(parent, [], _NoHistory(), change.mode, change.disk)
            # No short cut may keep the rule from looking at the same files there.
            before.touched = change.affected.union(error.path for error in errors if error.path)
            old_faults.update(error.identity for error in _errors(run_parts(rule, Context(before, policy))))

    def marked(outcome: Outcome) -> Outcome:
        if isinstance(outcome, Finding) and outcome.identity in old_faults:
            return outcome._replace(inherited=True)
        return outcome

    return [marked(outcome) for outcome in outcomes]


def _errors(outcomes: Iterable[Outcome]) -> list[Finding]:
    return [outcome for outcome in outcomes if isinstance(outcome, Finding) and outcome.severity == "error"]


class _NoHistory:
    """The history of a parent, which is judged by its files alone."""

    examined = 0

    def steps(self, paths: Collection[str], *, past: bool) -> Sequence[Step]:
        return ()

    def versions(self) -> Iterator[tuple[str, str, Entry]]:
        return iter(())

    def removals(self, paths: Collection[str]) -> dict[str, tuple[Tree, Tree]]:
        return {}

    def trees(self, commits: Sequence[str]) -> dict[str, Tree]:
        return {}

    def gap(self, *, past: bool) -> None:
        return None


def _softened(outcome: Outcome) -> Outcome:
    if isinstance(outcome, Finding) and outcome.inherited and outcome.severity == "error":
        return outcome._replace(severity="warning", message=f"{outcome.message} (from before this change)")
    return outcome


# --- Waivers ---


def waive(policy: Policy, outcomes: Sequence[Outcome]) -> tuple[list[Outcome], set[Waiver]]:
    """Returns what is left after the waivers, and the waivers that were needed."""
    index = _WaiverIndex(policy)
    kept: list[Outcome] = []
    used: set[Waiver] = set()
    for outcome in outcomes:
        if isinstance(outcome, Finding) and (waivers := index.matching(outcome)):
            used.update(waivers)
            if _cover_all(waivers, outcome.fingerprints):
                continue
        kept.append(outcome)
    return kept, used


def _cover_all(waivers: Sequence[Waiver], fingerprints: Sequence[str]) -> bool:
    left = set(fingerprints)
    for waiver in waivers:
        if waiver.lines is None:
            return True
        left -= waiver.lines
    return not left


def _applies(waiver: Waiver, finding: Finding) -> bool:
    if waiver.lines is None:
        return finding.rule != "leak" or waiver.covers_leaks
    return not waiver.lines.isdisjoint(finding.fingerprints)


class _WaiverIndex:
    """Holds each set's and each ban's waivers by their files and folders, because `init` can write thousands."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._indexes: dict[str | int, dict[str, list[Waiver]]] = {}  # by a set's name, or a ban's number

    def matching(self, finding: Finding) -> list[Waiver]:
        """Returns the waivers of the finding's whole file, and those of any of its fingerprints."""
        if not finding.path:
            return []
        if finding.ban is not None:
            by_root = self._indexed(finding.ban, self._policy.banned[finding.ban].allow)
        elif finding.set and finding.fingerprints:
            by_root = self._indexed(finding.set, self._policy.sets[finding.set].allow)
        else:
            return []
        names = finding.path.split("/")
        roots = ["/".join(names[:depth]) for depth in range(len(names) + 1)]
        nearby = [waiver for root in roots for waiver in by_root.get(root, ())]
        of_file = [waiver for waiver in nearby if finding.path in waiver.path]
        return [waiver for waiver in of_file if _applies(waiver, finding)]

    def _indexed(self, owner: str | int, waivers: Sequence[Waiver]) -> dict[str, list[Waiver]]:
        if owner not in self._indexes:
            by_root = self._indexes[owner] = {}
            for waiver in waivers:
                for root in waiver.path.roots:
                    by_root.setdefault(root, []).append(waiver)
        return self._indexes[owner]


def _undecided_waivers(policy: Policy, outcomes: Sequence[Outcome]) -> set[Waiver]:
    """Returns the waivers that a clone with the key, or with all the data, may still need."""
    undecided: set[Waiver] = set()
    for outcome in outcomes:
        if isinstance(outcome, Finding) and outcome.set and outcome.kind is FindingKind.COPIES_NOT_SOUGHT:
            undecided.update(waiver for waiver in policy.sets[outcome.set].allow if waiver.covers_copies)
    return undecided


def _unused_waivers(context: Context, used: set[Waiver]) -> Iterator[Finding]:
    for held_out in context.live_sets:
        for waiver in held_out.allow:
            if waiver not in used and not _vouches_for_a_program(waiver, context.tree):
                yield _unused(waiver, held_out.name)
    for ban in context.policy.banned:
        yield from (_unused(waiver, None) for waiver in ban.allow if waiver not in used)


def _vouches_for_a_program(waiver: Waiver, tree: Tree) -> bool:
    """Tells whether it calls a program sound that `leak` does not read, and so gives no finding for."""
    if not waiver.harmless or waiver.lines is not None:
        return False
    files = tree.select(waiver.path)
    return any(_language(path, entry, tree) in PROGRAMS - {"python"} for path, entry in files.items())


def _language(path: str, entry: Entry, tree: Tree) -> str:
    """Reads the file only if its name leaves that open, as that of a notebook or a script with no suffix does."""
    from holdout_guard.source.notebooks import read_notebook

    language = language_of(path)
    if language == "notebook":
        notebook = read_notebook(path, decode_text(tree.content(path, entry)))
        return notebook.language if notebook else language
    if language == "text":
        for blob in tree.blobs([(path, entry)]):
            language = language_of(path, decode_text(next(blob.chunks, b"")[:200]))
    return language


def _unused(waiver: Waiver, set_name: str | None) -> Finding:
    message = f"the waiver for {waiver.path.patterns[0]} is unused"
    fix = "remove it, so that it cannot let something new through"
    file = POLICY_FILE if waiver.line else BASELINE_FILE
    return Finding("policy", message, fix, "warning", set_name, file, waiver.line or None)
