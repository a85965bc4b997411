"""Paths that a program spells only in part."""

import re
from collections.abc import Iterator

# Stand-ins for the parts of a string that are not written out. They are private characters, which parsers accept.
UNKNOWN = "\uf8f0"
ELSEWHERE = "\uf8f1"  # unknown, under a name that suggests results or other data
OUTPUT = "\uf8f4"  # unknown, under a name that says only that it is written to
GUESSED = "\uf8f5"  # follows a folder that was guessed from a variable's name
SCRATCH = "\uf8f2"  # a temporary folder that the system made
ROOT = "\uf8f3"  # the repository's root
LONGEST_PATH = 1024


def has_hole(text: str) -> bool:
    return UNKNOWN in text or ELSEWHERE in text or OUTPUT in text


def normal(path: str) -> list[str]:
    segments: list[str] = []
    for name in path.split("/"):
        if name == ".." and segments and segments[-1] not in ("..", ROOT) and UNKNOWN not in segments[-1]:
            segments.pop()
        elif name == ".." and segments == [ROOT]:
            segments = [UNKNOWN]
        elif name not in ("", "."):
            segments.append(name)
    return segments


def alternatives(value: str) -> Iterator[str]:
    """`evals/{dev,holdout}/x` as the paths that it stands for, and a mount `./evals/holdout:/data` as its source."""
    source, mounted, target = value.partition(":/")
    pending = [value, source] if mounted and "/" in source and not target.startswith("/") else [value]
    if GUESSED in value:
        pending = [value.replace(GUESSED, ""), re.sub(f"/[^/]*{GUESSED}", "", value)]
    for spelling in pending:
        braces = re.search(r"\{([^{},]*+,[^{}]*+)\}", spelling) if "{" in spelling and len(pending) < 32 else None
        if braces:
            pending += [spelling[: braces.start()] + one + spelling[braces.end() :] for one in braces[1].split(",")]
        else:
            yield spelling
