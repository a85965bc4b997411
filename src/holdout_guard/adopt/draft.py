"""A policy being drafted in memory, and judged against the staged tree, before anything is written."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

from holdout_guard import changes, engine
from holdout_guard.formats.policy import parse_policy
from holdout_guard.formats.text import decode_text, rewritten
from holdout_guard.formats.yaml_edit import Document
from holdout_guard.git.repository import Repository
from holdout_guard.model import POLICY_FILE, Finding, Policy, Tree, Unchecked
from holdout_guard.rules import RULES

_NEW = """\
# What holdout-guard protects here. `holdout-guard explain` lists the rules.
version: 1
"""
_REASONS = {"reference": "was here before the guard", "copy": "held copies of cases before the guard"}


class Draft:
    def __init__(self, repository: Repository, tree: Tree, existing: bytes | None) -> None:
        self.repository, self.tree, self.existing = repository, tree, existing
        self._document = Document(_NEW if existing is None else decode_text(existing), POLICY_FILE)
        self.unchecked: list[Unchecked] = []
        self._original = self._document.text
        if existing is not None:
            parse_policy(existing, tree)  # a faulty policy is the user's to mend, not ours to build on

    @cached_property
    def policy(self) -> Policy:
        return parse_policy(self._document.text.encode(), self.tree)

    @property
    def content(self) -> bytes:
        if self.existing is not None and self._document.text == self._original:
            return self.existing
        return rewritten(self.existing or b"", self._document.text)

    def put(self, keys: Sequence[str], value: Any) -> None:
        self._document.put(keys, value)
        self.__dict__.pop("policy", None)

    def extend(self, keys: Sequence[str], items: Sequence[Any]) -> None:
        self._document.extend(keys, items)
        self.__dict__.pop("policy", None)

    def errors(self, *rules: str) -> list[Finding]:
        report = engine.check(changes.uncommitted(self.repository, self.tree, whole=True), rules, self.policy)
        self.unchecked = report.unchecked
        return report.errors

    def adopt_findings(self, names: Sequence[str], rules: Iterable[str] = _REASONS) -> list[Finding]:
        """Waive, line by line, what these sets' files already do. Waiving a file can expose those that import it."""
        adopted: list[Finding] = []
        rules = [rule for rule in rules if rule in RULES]
        while names and (found := [f for f in self.errors(*rules) if f.set in names and f not in adopted]):
            lines: dict[tuple[str, str, str], list[str]] = {}
            for finding in found:
                lines.setdefault((finding.set or "", finding.rule, finding.path or ""), []).extend(finding.marks)
            for name in names:
                waivers = [
                    {"path": waivable(path), "reason": _REASONS[rule], "lines": marks}
                    for (owner, rule, path), marks in lines.items()
                    if owner == name
                ]
                self.extend(("sets", name, "allow"), waivers)
            adopted += found
        return adopted


def waivable(path: str) -> str:
    """The path as a pattern. `?` stands in for what a policy cannot spell."""
    spelled = "".join(char if char.isprintable() and char != "\\" else "?" for char in path)
    if spelled != path or spelled != spelled.strip():
        return spelled.replace("[", "[[]").replace(" ", "?")
    return path
