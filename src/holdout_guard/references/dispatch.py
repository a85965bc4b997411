"""Hands a file's text to the reader of its language."""

import json
import re
from typing import NamedTuple

from holdout_guard.content.file_types import PROGRAMS, language_of
from holdout_guard.references.facts import FileFacts, Import
from holdout_guard.references.languages.config import read_config, read_line, read_text
from holdout_guard.references.languages.shell import read_shell
from holdout_guard.references.targets import Target


class ParsedFile(NamedTuple):
    facts: FileFacts
    lines: list[str]  # The facts' line numbers count these.
    numbers: list[int] | None = None  # where each lies in the file, if elsewhere


def parse_file(target: Target, path: str, text: str) -> ParsedFile:
    facts, language, numbers = FileFacts(target, path, _read_nested), language_of(path, text), None
    if language == "notebook":
        from holdout_guard.references.languages.notebooks import read_notebook

        notebook = read_notebook(path, text)
        if notebook:
            language, numbers = notebook.language, notebook.numbers
            _read_program(facts, _without_magics(facts, notebook.lines), language)
            return ParsedFile(facts, notebook.lines, numbers)
        # A notebook that is cut short or in conflict still has its code in strings.
        _read_program(facts, text.replace('\\"', '" "').replace('" "', '"'), "text")
        return ParsedFile(facts, text.split("\n"))
    lines = text.split("\n")
    if language in ("yaml", "json", "toml"):
        for number, values in read_config(facts, text, language).items():
            lines[number - 1] = values
    else:
        _read_program(facts, text, language)
    return ParsedFile(facts, lines)


def parse_row(target: Target, path: str, row: str, number: int) -> FileFacts:
    """One line of a table or of JSON Lines."""
    facts = FileFacts(target, path, _read_nested)
    if language_of(path) == "jsonl":
        read_config(facts, row.replace("\n", " "), "jsonl", number)
    else:
        read_line(facts, row, number, table=True)
    return facts


def _read_nested(facts: FileFacts, text: str, language: str, line: int, last: int | None) -> None:
    if language == "shell":
        read_shell(facts, text, line, last)
    else:
        from holdout_guard.references.languages.code import read_code

        read_code(facts, text, language, line)


def _read_program(facts: FileFacts, text: str, language: str) -> None:
    if language == "python":
        from holdout_guard.references.languages.python import read_python

        if read_python(facts, text):
            return
    if language == "shell":
        facts.read_nested(text, "shell")
    elif language in PROGRAMS:
        if language == "go":  # this comment is an instruction to the compiler
            text = re.sub(r"(?m)^//go:embed (.*)", lambda m: f"embed({', '.join(map(json.dumps, m[1].split()))})", text)
        _read_nested(facts, text, language, 1, None)
    else:
        read_text(facts, text)


def _without_magics(facts: FileFacts, lines: list[str]) -> str:
    """Judge a notebook's shell lines, and give the rest."""
    code, commands, continued = [], [], False
    for number, line in enumerate(lines, 1):
        body = line.lstrip()
        indent = line[: len(line) - len(body)]
        if body.startswith(("%time ", "%timeit ")):
            line, body = indent + body.partition(" ")[2], ""
        magic = continued or body.startswith(("!", "%")) or " = !" in body
        if body.startswith(("%run ", "%load ")):
            facts.imports.append(Import(number, "path", body.split()[-1], "*", ""))
        code.append(line if not magic else "" if continued else f"{indent}pass")
        commands.append(body.rpartition(" = !")[2].lstrip("!%") if magic else "")
        continued = magic and body.endswith("\\")
    facts.read_nested("\n".join(commands), "shell")
    return "\n".join(code)
