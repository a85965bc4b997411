"""What `init` found and decided."""

from collections.abc import Iterator, Sequence

from holdout_guard.adopt.init.plan import Plan
from holdout_guard.core.wording import listing, plural
from holdout_guard.ledger.standing import unmetered_runners


def summary(plan: Plan, names: Sequence[str]) -> Iterator[str]:
    for held_out in (plan.policy.sets[name] for name in names):
        guess = " (a guess from its name)" if held_out.name in plan.guessed else ""
        yield f'Set "{held_out.name}": {listing(list(held_out.paths))}{guess}'
        runners = listing(list(held_out.runners)) or "none; name the script that scores it with --runner"
        yield f"  runner: {runners}{' (a guess)' if held_out.name in plan.guessed_runners else ''}"
        yield f"  owners: {' '.join(held_out.owners) or 'none, so approval is not enforced; add one with --owner'}"
        if unmetered := unmetered_runners(held_out, plan.tree):
            yield f"  unmetered: {listing(unmetered)} can be started with no trace in the log. Have it call"
            yield "    holdout_guard.read(), or stop unless `holdout-guard run` has set HOLDOUT_GUARD_READ."
    yield from plan.lines
    if files := sorted({f.path for f in plan.adopted if f.rule == "reference" and f.path}):
        yield f"{plural(len(files), 'file')} already reached the set, unmetered. Only those lines are waived:"
        yield from (f"  {path}" for path in files)
    if copies := sorted({f.path for f in plan.adopted if f.rule == "copy" and f.path}):
        yield f"Contamination: {plural(len(copies), 'file')} outside the set already held its cases."
        for path in copies:
            count = sum(len(f.fingerprints) for f in plan.adopted if (f.rule, f.path) == ("copy", path))
            yield f"  {path}: {plural(count, 'distinct case')}"
        yield "  If they were trained or tuned on, those cases are not held out and the set's score is too high."
        yield "  They are waived so that you can commit, and `report` discloses them."
    if banned := sorted({f.path for f in plan.adopted if f.rule == "banned" and f.path}):
        yield f"Banned lines that were already there are waived, and new ones are not: {listing(banned, 20)}"
    yield from plan.advice
    yield from (f"Warning: not checked: {unchecked.reason}" for unchecked in plan.draft.unchecked)
