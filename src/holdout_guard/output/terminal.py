"""Printing text that came from users, and colour where a person is watching."""

import os
import sys
from typing import TextIO

from holdout_guard.formats.text import printable

_COLOURS = {"bold": "1", "dim": "2", "red": "1;31", "green": "32", "yellow": "1;33"}


def paint(text: str, colour: str, stream: TextIO | None = None) -> str:
    wanted = (stream or sys.stdout).isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    return f"\033[{_COLOURS[colour]}m{text}\033[0m" if wanted else text


def inert(line: str) -> str:
    """A CI runner obeys a log line that starts with `::` or holds `##[`, even one that is only a file's name."""
    return ("./" + line if line.lstrip().startswith("::") else line).replace("##[", "##\\[")


def say(*lines: str, stream: TextIO | None = None) -> None:
    for line in "\n".join(lines).split("\n") if lines else ():
        print(inert(printable(line)), file=stream or sys.stdout, flush=True)


def table(rows: list[list[str]]) -> list[str]:
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]
