"""What `init` proposes where the user names nothing: the set, its training files, its runner and its results."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

from holdout_guard.check.draft import Draft
from holdout_guard.core.errors import UsageError
from holdout_guard.core.paths import PathSet
from holdout_guard.core.policy import HeldOutSet
from holdout_guard.setup.init import likely_sets
from holdout_guard.setup.init.inventory import Inventory
from holdout_guard.setup.init.likely_runner import likely_results, likely_runner
from holdout_guard.setup.init.likely_sets import Candidate, Grounds
from holdout_guard.setup.init.options import check_owners

# Takes a question and a suggested answer, and returns the user's answer.
Ask = Callable[[str, list[str]], list[str]]


def take_offer(question: str, offered: list[str]) -> list[str]:
    """Answers where there is nobody to ask."""
    return offered


class NoSet(UsageError):
    """Nothing is surely a held-out set, though any of the `candidates` may be one."""

    def __init__(self, candidates: list[Candidate]) -> None:
        super().__init__("no held-out set was found")
        self.candidates = candidates


class Guesses(NamedTuple):
    sets: dict[str, Grounds]  # by name, those that nobody gave
    runners: list[str]  # the names of the sets whose runner nobody gave
    others: list[Candidate]  # that were not taken


class Proposer:
    def __init__(self, draft: Draft, ask: Ask) -> None:
        self._draft = draft
        self._ask = ask
        self.guesses = Guesses({}, [], [])

    @cached_property
    def _inventory(self) -> Inventory:
        return Inventory(self._draft.repository, self._draft.tree)

    def sets(self, *, as_one: bool) -> list[tuple[list[str], Grounds | None]]:
        """Returns the paths of each set, with the grounds for it unless the user typed them."""
        found = likely_sets.candidates(self._inventory)
        best = likely_sets.chosen(found)
        offered = likely_sets.paths_of(best)
        answer = self._ask("Where is the held-out set (folders, files or globs)?", offered)
        if not answer:
            self.guesses.others.extend(found)
            return []
        if answer != offered:
            return [(answer, None)]
        self.guesses.others.extend(found[len(best) :])
        if as_one:
            return [(offered, best[0].grounds)]
        return [(candidate.paths, candidate.grounds) for candidate in best]

    def training(self, held_out: HeldOutSet) -> list[str]:
        in_any_set = PathSet(path for other in self._draft.policy.sets.values() for path in other.paths)
        found = likely_sets.training_files(self._inventory, list(held_out.paths))
        return [path for path in found if path.rstrip("/") not in in_any_set]

    def runners(self, held_out: HeldOutSet) -> list[str]:
        texts = self._inventory.texts
        references = self._draft.trial().waive_references(held_out.name)
        reaching = {finding.path for finding in references if finding.severity == "error"}
        likely = likely_runner({path: text for path, text in texts.items() if path in reaching})
        offered = [likely] if likely else []
        answer = self._ask(f'Which file scores "{held_out.name}", and so may name it?', offered)
        if answer and answer == offered:
            self.guesses.runners.append(held_out.name)
        return answer

    def owners(self) -> list[str]:
        answer = self._ask("Who must approve changes to it (@user, @org/team; none for a solo project)?", [])
        check_owners(answer)
        return answer

    def results(self, held_out: HeldOutSet) -> list[str]:
        from holdout_guard.references.evaluation.outputs import written_by_runners

        draft = self._draft
        written = written_by_runners(draft.tree, draft.policy, held_out)
        if not written:
            return []
        copies = [finding.path or "" for finding in draft.trial().findings("copy") if finding.set == held_out.name]
        return likely_results(held_out, written, list(draft.tree.under("")), copies)
