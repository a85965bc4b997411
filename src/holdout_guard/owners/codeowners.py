"""CODEOWNERS, read the way GitHub reads it."""

import re
from typing import NamedTuple, Self

from holdout_guard.content.text import decode_text
from holdout_guard.core.paths import glob_matches
from holdout_guard.core.policy import OWNER_PATTERN
from holdout_guard.core.tree import Tree

LOCATIONS = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS")  # the first that exists is the only one read
MAX_BYTES = 3_000_000


class Pattern:
    def __init__(self, text: str) -> None:
        # Brackets are ordinary characters here, and a backslash makes the next character one.
        glob = re.sub(r"\\(.)|(\[)", lambda m: f"[{c}]" if (c := m[1] or m[2]) in "*?[" else c, text)
        names = [name for name in glob.split("/") if name]
        self._reaches_down = names[-1:] != ["*"] or glob.endswith("/")
        if len(names) == 1 and not glob.startswith("/"):
            names.insert(0, "**")
        self._glob = "/".join([*names, "**"] if glob.endswith("/") else names) if names else None
        self._needs = max((name for name in names if not re.search(r"[*?[]", name)), key=len, default="")

    def matches(self, path: str) -> bool:
        if self._glob is None or self._needs not in path:
            return False
        return glob_matches(self._glob, path, inside=self._reaches_down)


class Line(NamedTuple):
    number: int
    pattern: Pattern
    owners: tuple[str, ...]
    fault: str | None  # why GitHub skips the line


class CodeOwners:
    def __init__(self, path: str | None, raw: bytes = b"") -> None:
        self.path = path
        self.fault: str | None = None  # why GitHub reads none of it
        if len(raw) >= MAX_BYTES:
            self.fault = "is 3 MB or more"
        elif b"\0" in raw[:64]:
            self.fault = "is not saved as UTF-8"
        texts = () if self.fault else decode_text(raw).split("\n")
        self.lines = [line for number, text in enumerate(texts, 1) if (line := _parse(number, text))]

    @classmethod
    def in_force(cls, tree: Tree) -> Self:
        path = next((path for path in LOCATIONS if tree.entry(path)), None)
        return cls(path, tree.read(path) or b"") if path else cls(None)

    @property
    def locations(self) -> tuple[str, ...]:
        """The file in force, and each place where a new file would replace it."""
        return LOCATIONS[: LOCATIONS.index(self.path) + 1] if self.path else LOCATIONS[:1]

    def deciding_line(self, path: str) -> Line | None:
        return next((line for line in reversed(self.lines) if not line.fault and line.pattern.matches(path)), None)

    def skipped_line(self, path: str) -> Line | None:
        """A faulty line that would otherwise have decided."""
        last = next((line for line in reversed(self.lines) if line.pattern.matches(path)), None)
        return last if last and last.fault else None

    def owners(self, path: str) -> tuple[str, ...]:
        line = self.deciding_line(path)
        return line.owners if line else ()


def _parse(number: int, text: str) -> Line | None:
    match = re.match(r"\s*((?:\\.|[^\s\\])++)([^#]*)", text)
    if not match or match[1].startswith("#"):
        return None
    pattern, owners = match[1], tuple(match[2].split())
    fault = None
    if pattern.startswith(("!", "\\#")) or "***" in pattern:
        fault = "its pattern is not one that CODEOWNERS supports"
    elif stray := [owner for owner in owners if not re.fullmatch(OWNER_PATTERN, owner)]:
        fault = f"{stray[0][:60]!r} is not an @user, an @org/team or an e-mail address"
    return Line(number, Pattern(pattern), owners, fault)


def pattern_for(path: str) -> str:
    """A pattern for exactly this file or folder. `?` stands in for what CODEOWNERS cannot spell."""
    return "/" + re.sub(r"[^\S ]|[#\\\[\]*]", "?", path).replace(" ", "\\ ")
