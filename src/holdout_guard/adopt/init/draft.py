"""A policy being drafted in memory, and judged against the staged tree, before anything is written."""

from collections.abc import Collection, Sequence
from functools import cached_property
from typing import Any

from holdout_guard.check import changes, engine
from holdout_guard.content.text import decode_text, rewritten
from holdout_guard.content.yaml_edit import Document
from holdout_guard.core.change import Mode
from holdout_guard.core.errors import UsageError
from holdout_guard.core.finding import Finding, Unchecked
from holdout_guard.core.policy import POLICY_FILE, Policy
from holdout_guard.core.tree import Tree
from holdout_guard.git.repository import Repository
from holdout_guard.state.policy.load import parse_policy

_NEW = """\
# What holdout-guard protects here. `holdout-guard explain` lists the rules.
version: 1
"""
_REASONS = {
    "reference": "was here before the guard",
    "copy": "held copies of cases before the guard",
    "banned": "was here before the ban",
}


class Draft:
    def __init__(self, repository: Repository, tree: Tree, existing: bytes | None) -> None:
        self.repository, self.tree, self.existing = repository, tree, existing
        self._document = Document(_NEW if existing is None else decode_text(existing), POLICY_FILE)
        self.unchecked: list[Unchecked] = []
        self._original = self._document.text
        if existing is not None:
            parse_policy(existing, tree)  # Raises if the policy is invalid, since we must not build on one.

    @cached_property
    def policy(self) -> Policy:
        return parse_policy(self._document.text.encode(), self.tree)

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

    def errors(self, *rules: str) -> list[Finding]:
        report = engine.check(changes.uncommitted(self.repository, self.tree, Mode.WORK_TREE), rules, self.policy)
        self.unchecked = list(dict.fromkeys([*self.unchecked, *report.unchecked]))
        return report.errors

    def adopt_findings(
        self, names: Sequence[str], bans: Collection[int] = (), only: str | None = None
    ) -> list[Finding]:
        """Waive, line by line, what is already there against these sets and bans."""
        adopted: list[Finding] = []
        rules = [only] if only else [*["reference", "copy"] * bool(names), *["banned"] * bool(bans)]
        while rules and (found := [f for f in self.errors(*rules) if f.set in names or f.ban in bans]):
            fingerprints: dict[tuple[str | int, ...], dict[tuple[str, str], list[str]]] = {}
            for finding in found:
                owner = ("sets", finding.set or "") if finding.ban is None else ("banned", finding.ban)
                fingerprints.setdefault(owner, {}).setdefault((finding.rule, finding.path or ""), []).extend(
                    finding.fingerprints
                )
            for keys, files in fingerprints.items():
                waivers = [
                    {"path": waivable(p), "reason": _REASONS[rule], "lines": m} for (rule, p), m in files.items()
                ]
                self.extend((*keys, "allow"), waivers)
            if not set(adopted).isdisjoint(found):
                raise UsageError(f"{found[0].path} cannot be waived under that name: rename it")
            adopted += found
            # Waiving a file can expose those that import it.
            rules = ["reference"] if names else []
        return adopted


def waivable(path: str) -> str:
    """The path as a pattern. `?` stands in for what a policy cannot spell."""
    spelled = "".join(char if char.isprintable() and char != "\\" else "?" for char in path)
    if spelled != path or spelled != spelled.strip():
        return spelled.replace("[", "[[]").replace(" ", "?")
    return path
