"""Judges the strings that an evaluation makes, and decides which expression of the checked file is to blame."""

import re
from typing import NamedTuple

from holdout_guard.content.file_types import language_of
from holdout_guard.core.paths import folder_of
from holdout_guard.references.evaluation.values import Reach, Site, Slot, String
from holdout_guard.references.hints import Hint, Role, is_unit_test
from holdout_guard.references.matching import Match, PathMatcher
from holdout_guard.references.paths import ROOT
from holdout_guard.references.syntax import Node, Span

_QUERY = re.compile(r"\b(?:from|join|copy|read_\w{1,20}\(\[?) ?['\"]([^'\"\n]++)", re.IGNORECASE)


class Hit(NamedTuple):
    site: Site
    fact: str
    hint: Hint | None
    source: str | None  # the runner or waived file through which it reaches the set


class Hits:
    def __init__(self, matcher: PathMatcher, file: str) -> None:
        self.matcher, self.file = matcher, file
        self.found: dict[Site, Hit] = {}
        self.by_calling: set[Site] = set()  # where the file only calls a function of a source that opens the set
        self.is_partly_unparsed = False
        self.count = 0  # how often one was added, with repeats
        self.uses: dict[str, set[Span]] = {}  # For each source, the lines that import it or use one of its names.
        self._sites: dict[int, Site] = {}
        self._symbols = {name.rpartition(".")[2]: name for name in matcher.target.held_out.names}

    def site(self, node: Node, slot: Slot) -> Site:
        if id(node) not in self._sites:
            self._sites[id(node)] = Site(node, slot)
        return self._sites[id(node)]

    def add(self, site: Site, fact: str, hint: Hint | None = None, source: str | None = None) -> None:
        self.count += 1
        if site not in self.found or (self.found[site].hint and not hint):
            self.found[site] = Hit(site, fact, hint, source)

    def only_handles_data(self, source: str, site: Site) -> bool:
        """Whether the cases that this site works on came from the source at a place which has been blamed already."""
        is_blamed = any(hit.source == source and not hit.hint for hit in self.found.values())
        return is_blamed and site.node.span not in self.uses.get(source, ())

    def symbol(self, name: str, node: Node, slot: Slot) -> None:
        """A hit if the name is one of the policy's `names`."""
        for part in re.split(r"[.:]", name) if self._symbols else ():
            if part in self._symbols and self._symbols[part] in name:
                fact = f"uses {self._symbols[part]}, which stands for {self.matcher.target.shown}"
                self.add(self.site(node, slot), fact)

    def judged(self, string: String, file: str, node: Node, slot: Slot) -> String:
        """The string, marked if it is the set's path. `node` made it, in `file`, which may be an imported one."""
        match = self._match(string.text, file, slot.role) if self.matcher.target.may_lead_in(string.text) else None
        if string.reach:  # A path stops being the set's when it is joined to `../train.csv`.
            is_still = match or " " in string.text or self.matcher.as_split(string.text)
            return string if is_still else string._replace(reach=None)
        if match is None:
            return string
        hint = match.hint or (Hint.UNOPENED if slot.role is Role.UNOPENED else None)
        hint = hint or (Hint.UNIT_TEST if match.by_common_name and is_unit_test(self.file) else None)
        if string.chosen_at:
            there = "" if file == self.file else f" in {file}"
            self.add(string.chosen_at, f"gives a name that the code{there} turns into {match.place}", hint, file)
        elif file == self.file:
            self.add(self.site(node, slot), match.fact, hint)
        return string if hint else String(string.text, Reach(match.place, self.file if string.chosen_at else file))

    def _match(self, text: str, file: str, role: Role) -> Match | None:
        matcher, folder = self.matcher, folder_of(file)
        match = matcher.as_path(text.strip(), folder, certain=role is Role.FOLDER)
        if not match and role in (Role.SPLIT, Role.FOLDER):
            match = matcher.as_split(text)
        first, _, rest = text.partition("/")
        is_hosted = not match and first.isidentifier() and "/" in rest and language_of(file) == "notebook"
        if is_hosted and not matcher.target.tree.under(first):
            return matcher.as_path(f"{ROOT}/{rest}", "")  # A hosted notebook clones the repository into a folder.
        if not match and " " in text and "select" in text.lower():
            return next(filter(None, (matcher.as_path(found[1], folder) for found in _QUERY.finditer(text))), None)
        return match
