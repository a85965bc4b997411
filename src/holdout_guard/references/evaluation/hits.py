"""Judges the strings that an evaluation makes, and records the expressions of the checked file that reach the set."""

import re
from typing import NamedTuple

from holdout_guard.content.file_types import language_of
from holdout_guard.core.paths import folder_of
from holdout_guard.references.evaluation.values import Reach, Site, Slot, String
from holdout_guard.references.hints import Hint, SlotRole, is_unit_test
from holdout_guard.references.matching import PathMatch, PathMatcher
from holdout_guard.references.syntax import Node, Span
from holdout_guard.source.paths import ROOT

_QUERIED_PATH = re.compile(r"\b(?:from|join|copy|read_\w{1,20}\(\[?) ?['\"]([^'\"\n]++)", re.IGNORECASE)


class SiteHit(NamedTuple):
    site: Site
    fact: str
    hint: Hint | None
    source: str | None  # the runner or waived file through which it reaches the set


class Hits:
    def __init__(self, matcher: PathMatcher, file: str = "") -> None:
        """`file` is the checked file. Without one, the set's paths are still marked, but nothing is reported."""
        self.file = file
        self.found: dict[Site, SiteHit] = {}
        self.count = 0  # how often one was added, with repeats
        self.by_calling: set[Site] = set()  # where the file only calls a function of a source that opens the set
        self.uses: dict[str, set[Span]] = {}  # for each source, the lines that import it or use one of its names
        self.is_partly_unparsed = False
        self._matcher = matcher
        self._target = matcher.target
        self._sites: dict[int, Site] = {}
        self._symbols = {name.rpartition(".")[2]: name for name in self._target.held_out.names}

    def site(self, node: Node, slot: Slot) -> Site:
        """Returns the node's one site. It keeps the slot in which it was first met, and fingerprints hold that."""
        if id(node) not in self._sites:
            self._sites[id(node)] = Site(node, slot)
        return self._sites[id(node)]

    def add(self, site: Site, fact: str, hint: Hint | None = None, source: str | None = None) -> None:
        """Records a hit. A site keeps its first one, unless that is a warning and this is an error."""
        self.count += 1
        earlier = self.found.get(site)
        if earlier is None or (earlier.hint and not hint):
            self.found[site] = SiteHit(site, fact, hint, source)

    def note_use(self, file: str, span: Span) -> None:
        self.uses.setdefault(file, set()).add(span)

    def only_handles_data(self, source: str, site: Site) -> bool:
        """Says whether the cases that this site works on came from the source at a place that is already blamed."""
        is_blamed = any(hit.source == source and not hit.hint for hit in self.found.values())
        return is_blamed and site.node.span not in self.uses.get(source, ())

    def check_symbol(self, name: str, node: Node, slot: Slot) -> None:
        """Records a hit if the name is one of the policy's `names`."""
        if not self._symbols:
            return
        for part in re.split(r"[.:]", name):
            symbol = self._symbols.get(part)
            if symbol is not None and symbol in name:
                self.add(self.site(node, slot), f"uses {symbol}, which stands for {self._target.shown}")

    def check_string(self, string: String, file: str, node: Node, slot: Slot) -> String:
        """Returns the string, marked if it is the set's path. `node` made it, in `file`, which may be imported."""
        match = self._match(string.text, file, slot.role)
        if string.reach:  # A path stops being the set's when it is joined to `../train.csv`.
            if match or " " in string.text or self._matcher.as_split(string.text):
                return string
            return string._replace(reach=None)
        if match is None:
            return string

        hint = self._hint(match, slot.role)
        if string.chosen_at:
            there = "" if file == self.file else f" in {file}"
            self.add(string.chosen_at, f"gives a name that the code{there} turns into {match.place}", hint, file)
        elif file == self.file:
            self.add(self.site(node, slot), match.fact, hint)
        if hint:
            return string
        reported_in = self.file if string.chosen_at else file
        return String(string.text, Reach(match.place, reported_in))

    def _hint(self, match: PathMatch, role: SlotRole) -> Hint | None:
        if match.hint:
            return match.hint
        if role is SlotRole.UNOPENED:
            return Hint.UNOPENED
        if match.by_common_name and is_unit_test(self.file):
            return Hint.UNIT_TEST
        return None

    def _match(self, text: str, file: str, role: SlotRole) -> PathMatch | None:
        """Tries the text as a path, as a split's name, as a path in a hosted notebook, and as a query."""
        if not self._target.may_lead_in(text):
            return None
        matcher = self._matcher
        folder = folder_of(file)
        match = matcher.as_path(text.strip(), folder, certain=role is SlotRole.FOLDER)
        if not match and role in (SlotRole.SPLIT, SlotRole.FOLDER):
            match = matcher.as_split(text)
        if match:
            return match

        first, _, rest = text.partition("/")
        may_be_hosted = first.isidentifier() and "/" in rest and language_of(file) == "notebook"
        if may_be_hosted and not self._target.tree.under(first):
            return matcher.as_path(f"{ROOT}/{rest}", "")  # A hosted notebook clones the repository into a folder.
        if " " in text and "select" in text.lower():
            for queried in _QUERIED_PATH.finditer(text):
                if match := matcher.as_path(queried[1], folder):
                    return match
        return None
