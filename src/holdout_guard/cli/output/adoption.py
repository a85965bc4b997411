"""What `init` found and decided."""

import shlex
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from holdout_guard.core.finding import Finding
from holdout_guard.core.notices import Notice, info, warning
from holdout_guard.core.policy import HeldOutSet
from holdout_guard.core.wording import listing, plural
from holdout_guard.setup.init.guarding import GuardedRepository, NewSet
from holdout_guard.setup.init.likely_sets import Candidate, Grounds
from holdout_guard.setup.init.splitting import Split

_MOST_FILES = 20
_MOST_COMMANDS = 8
_SURENESS = {
    Grounds.NAMED: "sure: it is named like a held-out set",
    Grounds.BESIDE_TRAINING: "sure: it lies beside training or dev data",
    Grounds.NAMED_AND_LOADED: "fairly sure: it is named like evaluation data, and your code loads it",
    Grounds.LOADED: "a guess: it is the data that your evaluation script loads",
    Grounds.POSSIBLE: "unsure",
}


def summary(guarded: GuardedRepository) -> Iterator[Notice]:
    for new_set in guarded.new_sets:
        yield _about_set(new_set, guarded)
    if guarded.guesses.others:
        yield info("If this other data is held out too, guard it as well:", *_commands(guarded.guesses.others))
    if guarded.split:
        yield _about_split(guarded.split)
    yield from guarded.notices
    yield from _waived_references([finding for finding in guarded.adopted if finding.rule == "reference"])
    yield from _waived_copies([finding for finding in guarded.adopted if finding.rule == "copy"])
    if banned := _paths_of(finding for finding in guarded.adopted if finding.rule == "banned"):
        yield info(
            f"Banned lines that were already there are waived, and new ones are not: {listing(banned, _MOST_FILES)}"
        )
    yield from guarded.workflow_notices
    for unchecked in guarded.unchecked:
        yield warning(f"not checked: {unchecked.reason}")


def no_set_message(candidates: Sequence[Candidate]) -> str:
    if candidates:
        fact = "it is not clear which data is held out. Run the command for the one that is:"
        commands = _commands(candidates)
    else:
        fact = "nothing here looks like a held-out set. Say where it is, or make one from a table:"
        commands = ["holdout-guard init data/test.csv", "holdout-guard init --split data/all.csv"]
    return "\n  ".join([fact, *commands])


def about_files(held_out: HeldOutSet) -> Notice:
    return info(
        f'Set "{held_out.name}": {listing(list(held_out.paths), 8)}',
        f"runner: {listing(list(held_out.runners)) or 'none'}",
    )


def _about_set(new_set: NewSet, guarded: GuardedRepository) -> Notice:
    held_out = guarded.policy.sets[new_set.name]
    details = []
    if grounds := guarded.guesses.sets.get(held_out.name):
        details.append(_SURENESS[grounds])
    if held_out.training:
        details.append(f"training: {listing(list(held_out.training), 8)}")
    runners = listing(list(held_out.runners)) or "none; name the script that scores it with --runner"
    guess = " (a guess)" if held_out.name in guarded.guesses.runners else ""
    details.append(f"runner: {runners}{guess}")
    if held_out.results:
        details.append(f"results: {listing(list(held_out.results), 8)}")
    owners = " ".join(held_out.owners) or "none, so approval is not enforced; add one with --owner"
    details.append(f"owners: {owners}")
    if new_set.unmetered_runners:
        details += [
            f"unmetered: {listing(new_set.unmetered_runners)} can be started with no trace in the log. Have it call",
            "  holdout_guard.read(), or stop unless `holdout-guard run` has set HOLDOUT_GUARD_READ.",
        ]
    return info(f'Set "{held_out.name}": {listing(list(held_out.paths), 8)}', *details)


def _about_split(split: Split) -> Notice:
    options = split.options
    details = [f"{part.path}: {plural(part.rows, 'row')}" for part in (split.train, split.holdout)]
    if split.rules_file and split.rules_file.endswith(".gitignore"):
        details.append(f"Git ignores both, as it does not hold the table. Staged {split.rules_file} for that.")
    elif split.rules_file:
        details.append(f"Git stores both as it stores the table. Staged {split.rules_file} for that.")
    if split.unseen_classes:
        lacking = plural(split.unseen_classes, "rare value")
        details.append(f"Warning: the held-out rows lack {lacking} of `{options.stratify}`.")
    return info(f"Split {options.table} with seed {options.seed}, and left it as it was:", *details)


def _waived_references(references: Sequence[Finding]) -> Iterator[Notice]:
    reaching = _paths_of(finding for finding in references if finding.severity == "error")
    if reaching:
        fact = f"{plural(len(reaching), 'file')} already reached the set, unmetered. Only those lines are waived:"
        yield info(fact, *_at_most(_MOST_FILES, reaching))
    if naming := [path for path in _paths_of(references) if path not in reaching]:
        yield info(f"Files that name the set and seem not to open it are waived too: {listing(naming)}")


def _waived_copies(copies: Sequence[Finding]) -> Iterator[Notice]:
    paths = _paths_of(copies)
    if not paths:
        return
    cases: Counter[str | None] = Counter()
    for finding in copies:
        cases[finding.path] += len(finding.fingerprints)
    yield info(
        f"Contamination: {plural(len(paths), 'file')} outside the set already held its cases.",
        *_at_most(_MOST_FILES, [f"{path}: {plural(cases[path], 'distinct case')}" for path in paths]),
        "If they were trained or tuned on, those cases are not held out and the set's score is too high.",
        "They are waived so that you can commit, and `report` discloses them.",
    )


def _paths_of(findings: Iterable[Finding]) -> list[str]:
    return sorted({finding.path for finding in findings if finding.path})


def _commands(candidates: Sequence[Candidate]) -> list[str]:
    """Returns the command that would guard each candidate."""
    commands = []
    for candidate in candidates:
        arguments = [f"./{path}" if path.startswith("-") else path for path in candidate.paths]
        commands.append(f"holdout-guard init {shlex.join(arguments)}")
    return _at_most(_MOST_COMMANDS, commands)


def _at_most(most: int, lines: list[str]) -> list[str]:
    if len(lines) <= most:
        return lines
    return [*lines[:most], f"and {len(lines) - most:,} more"]
