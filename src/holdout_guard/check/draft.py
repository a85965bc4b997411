"""A policy being drafted in memory, and judged against the staged tree, before anything is written."""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from typing import Any

from holdout_guard.check import adopted_waivers as waivers
from holdout_guard.check import changes, engine
from holdout_guard.content.formats.yaml_edit import Document
from holdout_guard.content.text import decode_text, rewritten
from holdout_guard.core.change import Mode
from holdout_guard.core.errors import UsageError
from holdout_guard.core.finding import Finding, Unchecked
from holdout_guard.core.policy import POLICY_FILE, Policy, Waiver
from holdout_guard.core.tree import Tree
from holdout_guard.git.repository import Repository
from holdout_guard.policy.baseline_file import BulkWaivers, as_fields, baseline_content, parse_baseline
from holdout_guard.policy.load import parse_policy
from holdout_guard.record.unnamed import covering_pattern

_NEW = """\
# What holdout-guard protects here. `holdout-guard explain` lists the rules.
version: 1
"""


class Draft:
    def __init__(self, repository: Repository, tree: Tree, existing: bytes | None, baseline: bytes | None) -> None:
        self.repository, self.tree, self.existing = repository, tree, existing
        self.baseline = baseline  # the baseline file's content
        self._document = Document(_NEW if existing is None else decode_text(existing), POLICY_FILE)
        self.unchecked: list[Unchecked] = []
        self._original = self._document.text
        if existing is not None:
            parse_policy(existing, tree, baseline)  # Raises if the policy is invalid, since we must not build on one.

    def trial(self) -> "Draft":
        """A copy that may be changed and thrown away."""
        return Draft(self.repository, self.tree, self.content, self.baseline)

    @cached_property
    def policy(self) -> Policy:
        return parse_policy(self._document.text.encode(), self.tree, self.baseline)

    @property
    def content(self) -> bytes:
        if self.existing is not None and self._document.text == self._original:
            return self.existing
        return rewritten(self.existing or b"", self._document.text)

    def put(self, keys: Sequence[str | int], value: Any) -> None:
        self._document.put(keys, value)
        self.__dict__.pop("policy", None)

    def extend(self, keys: Sequence[str | int], items: Sequence[Any]) -> None:
        self._document.extend(keys, items)
        self.__dict__.pop("policy", None)

    def findings(self, *rules: str) -> list[Finding]:
        """Those that a waiver could cover."""
        report = engine.check(changes.uncommitted(self.repository, self.tree, Mode.WORK_TREE), rules, self.policy)
        self.unchecked = list(dict.fromkeys([*self.unchecked, *report.unchecked]))
        return list(filter(waivers.is_waivable, report.findings))

    def adopt_findings(
        self, names: Sequence[str], bans: Collection[int] = (), only: str | None = None
    ) -> list[Finding]:
        """Waive, line by line, what is already there against these sets and bans."""
        adopted: list[Finding] = []
        rules = [only] if only else [*["reference", "copy"] * bool(names), *["banned"] * bool(bans)]
        before = self.baseline
        while rules and (found := [f for f in self.findings(*rules) if f.set in names or f.ban in bans]):
            if not set(adopted).isdisjoint(found):
                raise UsageError(f"{found[0].path} cannot be waived under that name: rename it")
            adopted += found
            self._add_to_baseline(waivers.waivers_for(map(self._without_ignored_name, found)))
            # Waiving a file can expose those that import it.
            rules = ["reference"] if names else []
        new = waivers.waivers_for(map(self._without_ignored_name, adopted))
        if before is None and waivers.fit_on_a_page(len(self.content), new):
            self.baseline = None
            for owner, own in new.items():
                keys = ("banned" if isinstance(owner, int) else "sets", owner, "allow")
                self.extend(keys, list(map(as_fields, own)))
        return adopted

    def _without_ignored_name(self, finding: Finding) -> Finding:
        """The policy is committed, so an ignored training file is waived under the path that `training` has for it."""
        if finding.set is None or finding.path is None or self.tree.entry(finding.path):
            return finding
        pattern = covering_pattern(finding.path, self.policy.sets[finding.set].training)
        return finding._replace(path=pattern or finding.path)

    def _add_to_baseline(self, new: Mapping[waivers.Owner, Sequence[Waiver]]) -> None:
        sets, banned = map(dict, parse_baseline(self.baseline))
        for owner, own in new.items():
            part, name = (banned, self.policy.banned[owner].subject) if isinstance(owner, int) else (sets, owner)
            part[name] = waivers.merged([*part.get(name, ()), *own])
        self.baseline = baseline_content(BulkWaivers(sets, banned))
        self.__dict__.pop("policy", None)
