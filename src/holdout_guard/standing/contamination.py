"""How many of a set's cases are in its training data, or in files that have a waiver."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from holdout_guard.cases.copies import Copy, CopyScanner
from holdout_guard.cases.set_reader import SetReader
from holdout_guard.content.gaps import Gap
from holdout_guard.core.notices import Notice, warning
from holdout_guard.core.paths import PathSet
from holdout_guard.core.tree import Entry
from holdout_guard.core.wording import listing, plural
from holdout_guard.ledger.ledger import Ledger
from holdout_guard.record.unnamed import covering_pattern

_MOST_LOGGED = 20  # files


class Contamination(NamedTuple):
    cases: int = 0
    total: int = 0
    files: tuple[str, ...] = ()
    gaps: tuple[Gap, ...] = ()
    skipped: tuple[str, ...] = ()  # files that the policy does not name, and that could not be searched

    def __str__(self) -> str:
        share = f"{self.cases:,} of its {plural(self.total, 'case')}" if self.cases else "some of its files"
        verb = "is" if self.cases == 1 else "are"
        return f"{share} {verb} also in {listing(list(self.files), _MOST_LOGGED)}"

    def warnings(self, name: str) -> list[Notice]:
        warnings = []
        if self.files:
            warnings.append(warning(f'"{name}" is contaminated, so its score may be too high: {self}'))
        if self.gaps:
            gaps = listing([str(gap) for gap in self.gaps], 3)
            warnings.append(warning(f"training data was not searched for copies: {gaps}"))
        return warnings

    def publishable(self, ledger: Ledger) -> "Contamination":
        """Returns a copy in which each file that git does not hold is replaced by the policy's path that covers it."""
        patterns = [*ledger.held_out.training, *ledger.held_out.paths]
        for waiver in ledger.held_out.allow:
            patterns += waiver.path

        def public_name(path: str) -> str:
            if ledger.reader.tree.entry(path):
                return path
            return covering_pattern(path, patterns) or "an ignored file"

        files = dict.fromkeys(public_name(path) for path in self.files)
        gaps = dict.fromkeys(gap._replace(path=public_name(gap.path)) for gap in self.gaps)
        return self._replace(files=tuple(files), gaps=tuple(gaps))

    @property
    def unsearched(self) -> list[str]:
        """The paths of the gaps, each once."""
        return list(dict.fromkeys(gap.path for gap in self.gaps))

    @property
    def for_log(self) -> dict[str, Any] | None:
        if not self.files and not self.gaps:
            return None
        return {
            "cases": self.cases,
            "files": list(self.files[:_MOST_LOGGED]),
            "unchecked": self.unsearched[:_MOST_LOGGED],
        }


def contamination(ledger: Ledger, *, waived: bool = False, others: Mapping[str, Entry] = {}) -> Contamination:
    """Searches the `training` files as they are on disk, `others` and, with `waived`, every file that has a waiver."""
    held_out = ledger.held_out
    waivers = ledger.waivers if waived else ()
    allowed = PathSet(path for waiver in waivers for path in waiver.path)
    if held_out.defined_in or not (held_out.training or allowed or others):
        return Contamination()
    reader = SetReader(ledger.policy, held_out, ledger.repository.work_tree(), ledger.disk)
    scanner = CopyScanner(reader)
    training, gaps = scanner.training_files()
    named = {**reader.tree.select(allowed), **reader.store.holders(allowed), **training}
    in_named = list(scanner.scan(named))
    in_others = list(scanner.scan({path: entry for path, entry in others.items() if path not in named}))

    copies = [found for found in in_named + in_others if isinstance(found, Copy)]
    gaps += [found for found in in_named if isinstance(found, Gap)]
    return Contamination(
        cases=len({case for copy in copies for case in copy.cases}),
        total=len(reader.index),
        files=tuple(sorted({copy.path for copy in copies})),
        gaps=(*gaps, *reader.index.unread),
        skipped=tuple(sorted({found.path for found in in_others if isinstance(found, Gap)})),
    )


def contamination_warnings(ledger: Ledger) -> list[Notice]:
    """Searches the training data, and returns what a command that has just frozen the set must warn of."""
    return contamination(ledger).warnings(ledger.held_out.name)
