"""No code may learn from the set, or choose with its help.

A score on held-out rows is honest only if nothing about the model was decided with those rows. This rule
follows them through Python and notebooks, across functions and files, and in runners and waived files too.

  fit          A model learns from them: it is fitted on them, they are joined to the training rows, or
               rows are oversampled before the split.
  preprocess   They help to fit a scaler, an imputer, a vectoriser or a column's mean, whose output is
               trained on. Fit it on the training rows, and only apply it to the others.
  selection    They decide something: when to stop, or which checkpoint, model, setting or threshold is
               the best. Choose on a validation split, and score the set once, at the end.
  repeat       A warning. They score several candidates or every epoch, and you may choose by eye.

A leak that was there has already done its harm: mend the code, and then train or choose again.
If a finding is wrong, `holdout-guard check --format json` gives its fingerprint. Add that to the set in
.holdout-guard.yaml:

  allow: [{path: train.py, lines: [leak-...], harmless: true, reason: "..."}]
"""

from collections.abc import Iterable, Iterator

from holdout_guard.core.change import Change
from holdout_guard.core.finding import Finding, Outcome
from holdout_guard.core.policy import HeldOutSet
from holdout_guard.core.tree import Tree
from holdout_guard.flow.entries import Entries
from holdout_guard.rules.context import Context
from holdout_guard.rules.reference import referring_files


def check(context: Context, held_out: HeldOutSet) -> Iterator[Outcome]:
    change = context.change
    referring = referring_files(context, held_out)
    entries = Entries(context.tree, held_out, referring)
    changed = None if change.mode.checks_everything else change.affected
    if changed is not None and not entries.are_linked_to(changed):
        return
    outcomes = _search(context.tree, held_out, entries, changed)
    if not change.parents or change.mode.reports_old_lines or not outcomes:
        yield from outcomes
        return
    old: set[object] = set()
    former = [change.former_name(path) for path in entries.programs]
    for parent in change.parents:
        earlier = Entries(parent, held_out, [path for path in [*former, *referring] if parent.entry(path)])
        old.update(map(_identity, _search(parent, held_out, earlier, None if changed is None else [*changed, *former])))
    yield from _attributed(change, outcomes, old)


def _search(tree: Tree, held_out: HeldOutSet, entries: Entries, changed: Iterable[str] | None) -> list[Outcome]:
    from holdout_guard.rules.leak_findings import outcomes_of

    return outcomes_of(tree, held_out, entries, None if changed is None else set(changed))


def _attributed(change: Change, outcomes: list[Outcome], old: set[object]) -> Iterator[Outcome]:
    """Marks what a parent had as inherited, and leaves it out unless the whole tree is being checked."""
    for outcome in outcomes:
        if isinstance(outcome, Finding):
            is_old = _identity(outcome._replace(path=change.former_name(outcome.path or ""))) in old
        else:
            is_old = outcome in old
        if not is_old:
            yield outcome
        elif change.mode.checks_everything:
            yield outcome._replace(inherited=True) if isinstance(outcome, Finding) else outcome


def _identity(outcome: Outcome) -> object:
    return (outcome.path, outcome.fingerprints) if isinstance(outcome, Finding) else outcome
