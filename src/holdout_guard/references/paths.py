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
    """Returns the path's segments, without each `.`, and without each `..` that follows a folder that is known."""
    segments: list[str] = []
    for name in path.split("/"):
        if name == ".." and segments and _is_known_folder(segments[-1]):
            segments.pop()
        elif name == ".." and segments == [ROOT]:
            segments = [UNKNOWN]
        elif name not in ("", "."):
            segments.append(name)
    return segments


def _is_known_folder(segment: str) -> bool:
    return segment not in ("..", ROOT) and UNKNOWN not in segment


def alternatives(value: str) -> Iterator[str]:
    """Yields each path that a value may stand for, such as both of `evals/{dev,holdout}/x`."""
    for reading in _readings(value):
        if "{" in reading:
            from holdout_guard.references.languages.shell_words import expand_braces

            yield from expand_braces(reading)
        else:
            yield reading


def _readings(value: str) -> list[str]:
    """Reads a path with and without a folder that was guessed, and a mount `./evals:/data` as its source too."""
    if GUESSED in value:
        return [value.replace(GUESSED, ""), re.sub(f"/[^/]*{GUESSED}", "", value)]
    source, separator, target = value.partition(":/")
    is_url = target.startswith("/")
    if separator and "/" in source and not is_url:
        return [value, source]
    return [value]
