"""What `init` found and decided."""

from collections import Counter
from collections.abc import Iterator, Sequence

from holdout_guard.core.wording import listing, plural
from holdout_guard.references.metering import unmetered_runners
from holdout_guard.setup.init.plan import Plan
from holdout_guard.setup.init.proposal import commands

_MOST_SHOWN = 20


def summary(plan: Plan, names: Sequence[str]) -> Iterator[str]:
    for held_out in (plan.policy.sets[name] for name in names):
        yield f'Set "{held_out.name}": {listing(list(held_out.paths), 8)}'
        if evidence := plan.guessed.get(held_out.name):
            yield f"  {evidence.value}"
        if held_out.training:
            yield f"  training: {listing(list(held_out.training), 8)}"
        runners = listing(list(held_out.runners)) or "none; name the script that scores it with --runner"
        yield f"  runner: {runners}{' (a guess)' if held_out.name in plan.proposal.guessed_runners else ''}"
        if held_out.results:
            yield f"  results: {listing(list(held_out.results), 8)}"
        yield f"  owners: {' '.join(held_out.owners) or 'none, so approval is not enforced; add one with --owner'}"
        if unmetered := unmetered_runners(held_out, plan.tree):
            yield f"  unmetered: {listing(unmetered)} can be started with no trace in the log. Have it call"
            yield "    holdout_guard.read(), or stop unless `holdout-guard run` has set HOLDOUT_GUARD_READ."
    if plan.proposal.others:
        yield "If this other data is held out too, guard it as well:"
        yield from commands(plan.proposal.others)
    yield from plan.lines
    references = [finding for finding in plan.adopted if finding.rule == "reference"]
    if files := sorted({f.path for f in references if f.severity == "error" and f.path}):
        yield f"{plural(len(files), 'file')} already reached the set, unmetered. Only those lines are waived:"
        yield from _some(files)
    if doubtful := sorted({f.path for f in references if f.severity == "warning" and f.path} - set(files)):
        yield f"Files that name the set and seem not to open it are waived too: {listing(doubtful)}"
    if copies := sorted({f.path for f in plan.adopted if f.rule == "copy" and f.path}):
        yield f"Contamination: {plural(len(copies), 'file')} outside the set already held its cases."
        counts = Counter(f.path for f in plan.adopted if f.rule == "copy" for _ in f.fingerprints)
        yield from _some([f"{path}: {plural(counts[path], 'distinct case')}" for path in copies])
        yield "  If they were trained or tuned on, those cases are not held out and the set's score is too high."
        yield "  They are waived so that you can commit, and `report` discloses them."
    if banned := sorted({f.path for f in plan.adopted if f.rule == "banned" and f.path}):
        yield f"Banned lines that were already there are waived, and new ones are not: {listing(banned, 20)}"
    yield from plan.advice
    yield from (f"Warning: not checked: {unchecked.reason}" for unchecked in plan.draft.unchecked)


def _some(lines: Sequence[str]) -> Iterator[str]:
    yield from (f"  {line}" for line in lines[:_MOST_SHOWN])
    if lines[_MOST_SHOWN:]:
        yield f"  and {len(lines) - _MOST_SHOWN:,} more"
