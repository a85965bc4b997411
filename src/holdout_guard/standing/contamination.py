"""How many of a set's cases are in its training data, or in files that have a waiver."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from holdout_guard.cases.copies import Copy, CopyScanner
from holdout_guard.cases.set_reader import SetReader
from holdout_guard.content.gaps import Gap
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
        return f"{share} {'is' if self.cases == 1 else 'are'} also in {listing(list(self.files), _MOST_LOGGED)}"

    def warnings(self, name: str) -> list[str]:
        found = [f'"{name}" is contaminated, so its score may be too high: {self}'] * bool(self.files)
        return found + [f"training data was not searched for copies: {listing(list(map(str, self.gaps)), 3)}"] * bool(
            self.gaps
        )

    def publishable(self, ledger: Ledger) -> "Contamination":
        """With each file that git does not hold replaced by the policy's path that covers it."""
        patterns = [*ledger.held_out.training, *ledger.held_out.paths]
        patterns += [path for waiver in ledger.held_out.allow for path in waiver.path]

        def name(path: str) -> str:
            return path if ledger.reader.tree.entry(path) else covering_pattern(path, patterns) or "an ignored file"

        files = tuple(dict.fromkeys(map(name, self.files)))
        return self._replace(files=files, gaps=tuple(dict.fromkeys(g._replace(path=name(g.path)) for g in self.gaps)))

    @property
    def for_log(self) -> dict[str, Any] | None:
        unchecked = list(dict.fromkeys(gap.path for gap in self.gaps))[:_MOST_LOGGED]
        fields = {"cases": self.cases, "files": list(self.files[:_MOST_LOGGED]), "unchecked": unchecked}
        return fields if self.files or self.gaps else None


def contamination(ledger: Ledger, *, waived: bool = False, others: Mapping[str, Entry] = {}) -> Contamination:
    """In the `training` files as they are on disk, in `others` and, with `waived`, in every file that has a waiver."""
    held_out = ledger.held_out
    allowed = PathSet(path for waiver in (ledger.waivers if waived else ()) for path in waiver.path)
    if not held_out.training and not allowed and not others:
        return Contamination()
    reader = SetReader(ledger.policy, held_out, ledger.repository.work_tree(), ledger.disk)
    scanner = CopyScanner(reader)
    training, gaps = scanner.training_files()
    named = {**reader.tree.select(allowed), **reader.store.holders(allowed), **training}
    found = list(scanner.scan(named))
    further = list(scanner.scan({path: entry for path, entry in others.items() if path not in named}))
    copies = [copy for copy in (*found, *further) if isinstance(copy, Copy)]
    gaps += [*(gap for gap in found if isinstance(gap, Gap)), *reader.index.unread]
    cases = {case for copy in copies for case in copy.cases}
    files, skipped = sorted({copy.path for copy in copies}), sorted({g.path for g in further if isinstance(g, Gap)})
    return Contamination(len(cases), len(reader.index), tuple(files), tuple(gaps), tuple(skipped))
