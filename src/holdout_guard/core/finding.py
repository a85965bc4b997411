"""What the rules return: findings, and the report that gathers them."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal, NamedTuple

Severity = Literal["error", "warning"]


class Finding(NamedTuple):
    rule: str
    message: str
    fix: str
    severity: Severity = "error"
    set: str | None = None
    path: str | None = None
    line: int | None = None
    commit: str | None = None
    marks: tuple[str, ...] = ()  # what makes it this fault: waivers and comparisons with a parent go by these
    inherited: bool = False  # a parent had it, and the change leaves it alone
    ban: int | None = None  # which of the policy's bans


class Unchecked(NamedTuple):
    rule: str
    reason: str


class Note(NamedTuple):
    text: str


Outcome = Finding | Unchecked | Note


class Report:
    def __init__(self, outcomes: Iterable[Outcome] = (), *, files: int = 0, commits: int = 0) -> None:
        unique = list(dict.fromkeys(outcomes))
        self.findings = [outcome for outcome in unique if isinstance(outcome, Finding)]
        self.unchecked = [outcome for outcome in unique if isinstance(outcome, Unchecked)]
        self.notes = [outcome.text for outcome in unique if isinstance(outcome, Note)]
        self.files = files
        self.commits = commits

    def plus(self, outcomes: Iterable[Outcome]) -> Report:
        own: list[Outcome] = [*self.findings, *self.unchecked, *map(Note, self.notes)]
        return Report([*own, *outcomes], files=self.files, commits=self.commits)

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "error"]

    @property
    def warnings(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "warning"]

    @property
    def exit_code(self) -> int:
        return 1 if self.errors else 3 if self.unchecked else 0
