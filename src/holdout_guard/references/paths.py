"""Paths that a program spells only in part."""

import re
from collections.abc import Iterator

# Stand-ins for the parts of a string that are not written out.
UNKNOWN = "\0"
ELSEWHERE = "\1"  # a folder for scratch or output, or a value that has been reported already
ROOT = "\2"  # the repository's root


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
    for spelling in pending:
        braces = re.search(r"\{([^{},]*+,[^{}]*+)\}", spelling) if "{" in spelling and len(pending) < 32 else None
        if braces:
            pending += [spelling[: braces.start()] + one + spelling[braces.end() :] for one in braces[1].split(",")]
        else:
            yield spelling
