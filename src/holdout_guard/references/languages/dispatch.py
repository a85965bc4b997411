"""Hands a file's text to the reader of its language. Each reader is imported only when a file needs it."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from holdout_guard.content.file_types import PROGRAMS, language_of
from holdout_guard.references.languages.config import read_config, read_text
from holdout_guard.references.syntax import Block, Node

_LARGEST_TREE = 8 << 20  # Larger programs are read as tokens, which takes far less memory.


class Program(NamedTuple):
    body: Node
    text: str  # The nodes' line numbers count the lines of this.
    numbers: list[int] | None = None  # where each of those lines lies in the file, if elsewhere


def parse_file(path: str, text: str, needles: Sequence[str] = ()) -> Program:
    """Of a large JSON file, only the surroundings of the `needles` are read."""
    language = language_of(path, text)
    if language == "notebook":
        from holdout_guard.references.languages.notebooks import read_notebook

        if notebook := read_notebook(path, text):
            ends = pairwise([*notebook.cells, len(notebook.lines)])
            cells = [part for start, end in ends for part in _cell(notebook.lines[start:end], notebook.language, start)]
            return Program(Block((1, 1), cells), "\n".join(notebook.lines), notebook.numbers)
        # A notebook that is cut short or in conflict still has its code in strings.
        return Program(read_text(text.replace('\\"', '"')), text)
    if language in ("yaml", "json", "toml"):
        return Program(read_config(path, text, language, needles=needles), text)
    return Program(parse_code(text, language) if language in PROGRAMS else read_text(text), text)


def parse_code(text: str, language: str, line: int = 1) -> Node:
    try:
        if node := _parsed(text, language, line) if len(text) < _LARGEST_TREE else None:
            return node
    except RecursionError:
        pass
    from holdout_guard.references.languages.code import read_tokens
    from holdout_guard.references.languages.command_lines import read_command_lines

    if language in ("bash", "commands"):
        return read_command_lines(text, line)
    return read_tokens(text, language if language in ("python", "r", "script", "sql") else "c", line)


def _parsed(text: str, language: str, line: int) -> Node | None:
    match language:
        case "python":
            from holdout_guard.references.languages.python import read_python

            return read_python(text, line)
        case "javascript" | "typescript" | "tsx" | "markup":
            from holdout_guard.references.languages.javascript import read_javascript, read_page

            return read_page(text) if language == "markup" else read_javascript(text, language, line)
        case "go":
            from holdout_guard.references.languages.go import read_go

            return read_go(text)
        case "rust":
            from holdout_guard.references.languages.rust import read_rust

            return read_rust(text)
        case "bash":
            from holdout_guard.references.languages.bash import read_bash

            return read_bash(text, line)
    return None


def _cell(lines: list[str], language: str, start: int) -> Iterator[Node]:
    """A notebook's cell is code, with commands for the shell among its lines."""
    code, commands, continued = [], [], False
    for line in lines:
        body = line.lstrip()
        indent = line[: len(line) - len(body)]
        if body.startswith(("%time ", "%timeit ")):
            line, body = indent + body.partition(" ")[2], ""
        magic = continued or body.startswith(("!", "%")) or " = !" in body
        command = body.rpartition(" = !")[2].replace("%run ", "source ").replace("%load ", "source ").lstrip("!%")
        code.append(line if not magic else "" if continued else f"{indent}pass")
        commands.append(command if magic else "")
        continued = magic and body.endswith("\\")
    yield parse_code("\n".join(code), language, start + 1)
    if any(commands):
        yield parse_code(re.sub(r"(?<!\$)\{(\w++)\}", r"${\1}", "\n".join(commands)), "bash", start + 1)
