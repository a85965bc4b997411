"""What `init` proposes where the user names nothing: the set, its training files, its runner and its results."""

import shlex
from collections.abc import Callable
from functools import cached_property

from holdout_guard.check.draft import Draft
from holdout_guard.core.errors import UsageError
from holdout_guard.core.paths import PathSet
from holdout_guard.core.policy import HeldOutSet
from holdout_guard.setup.init import likely_sets
from holdout_guard.setup.init.inventory import Inventory
from holdout_guard.setup.init.likely_runner import likely_results, likely_runner
from holdout_guard.setup.init.likely_sets import Candidate, Evidence

# Takes a question and a suggested answer, and returns the user's answer.
Ask = Callable[[str, list[str]], list[str]]
_MOST_SHOWN = 8


class NoSet(UsageError):
    def __init__(self, candidates: list[Candidate]) -> None:
        self.candidates = candidates
        if candidates:
            lines = [
                "it is not clear which data is held out. Run the command for the one that is:",
                *commands(candidates),
            ]
        else:
            lines = [
                "nothing here looks like a held-out set. Say where it is, or make one from a table:",
                "  holdout-guard init data/test.csv",
                "  holdout-guard init --split data/all.csv",
            ]
        super().__init__("\n".join(lines))


def commands(candidates: list[Candidate]) -> list[str]:
    paths = ([f"./{path}" if path.startswith("-") else path for path in one.paths] for one in candidates[:_MOST_SHOWN])
    more = [f"  and {len(candidates) - _MOST_SHOWN:,} more"] * (len(candidates) > _MOST_SHOWN)
    return [*(f"  holdout-guard init {shlex.join(own)}" for own in paths), *more]


class Proposal:
    def __init__(self, draft: Draft, ask: Ask) -> None:
        self._draft, self._ask = draft, ask
        self.others: list[Candidate] = []  # that were not taken
        self.guessed_runners: list[str] = []  # the sets whose runner nobody named

    @cached_property
    def _inventory(self) -> Inventory:
        return Inventory(self._draft.repository, self._draft.tree)

    def sets(self, *, as_one: bool) -> list[tuple[list[str], Evidence | None]]:
        """The paths of each, with the evidence unless the user typed them. Empty if there are none."""
        found = likely_sets.candidates(self._inventory)
        best = likely_sets.chosen(found)
        self.others = found[len(best) :]
        offered = [path for candidate in best for path in candidate.paths]
        answer = self._ask("Where is the held-out set (folders, files or globs)?", offered)
        if answer != offered:
            self.others = found if not answer else []
            return [(answer, None)] if answer else []
        return [(answer, best[0].evidence)] if as_one and best else [(one.paths, one.evidence) for one in best]

    def training(self, held_out: HeldOutSet) -> list[str]:
        others = PathSet(path for other in self._draft.policy.sets.values() for path in other.paths)
        found = likely_sets.training_files(self._inventory, list(held_out.paths))
        return [path for path in found if path.rstrip("/") not in others]

    def runners(self, held_out: HeldOutSet) -> list[str]:
        found = self._draft.trial().adopt_findings([held_out.name], only="reference")
        texts = self._inventory.texts
        readers = {f.path: texts[f.path] for f in found if f.path and f.path in texts and f.severity == "error"}
        offered = list(filter(None, [likely_runner(readers)]))
        runners = self._ask(f'Which file scores "{held_out.name}", and so may name it?', offered)
        self.guessed_runners += [held_out.name] if runners and runners == offered else []
        return runners

    def results(self, held_out: HeldOutSet) -> list[str]:
        from holdout_guard.references.evaluation.outputs import written_by_runners

        draft = self._draft
        if not (written := written_by_runners(draft.tree, draft.policy, held_out)):
            return []
        copies = (finding.path or "" for finding in draft.trial().findings("copy") if finding.set == held_out.name)
        return likely_results(held_out, written, list(draft.tree.under("")), copies)
