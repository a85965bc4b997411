"""Reads commands one line at a time: Makefiles, Dockerfiles, PowerShell, batch files, and shell that does not parse."""

import re
from collections.abc import Iterable

from holdout_guard.references import budget
from holdout_guard.references.languages.lexer import without_comments
from holdout_guard.references.syntax import Assign, Block, Command, Concat, Either, Name, Node, Span, Text

_WORD = re.compile(r"""(?:"[^"]*+"|'[^']*+'|\$[({][^(){}]*+[)}]|[^\s"'|&;<>()`])++|[|&;<>()`]""")
_QUOTES = re.compile(r""""([^"]*+)"|'([^']*+)'""")
_VARIABLE = re.compile(r"\$++[({]([^(){}]*+)[)}]|\$++(?:env:)?(\w++)|%(\w++)%|%~dp0|\{\{([^{}]*+)\}\}")
_ASSIGNMENT = re.compile(r"\s*+(?:(?i:export|override|set|env|arg) )?\$?(\w++)\s*+([:?+]?)=\s*+(?=\S)")
_INLINE = {"python": "python", "node": "javascript", "rscript": "r"}


def program_of(word: str) -> str:
    return word.lstrip("@+-").rpartition("/")[2].lower().removesuffix(".exe").rstrip("0123456789.")


def inline_language(words: Iterable[str]) -> str | None:
    """The language of the code that this command is given inline."""
    return next((_INLINE[name] for name in map(program_of, words) if name in _INLINE), None)


def read_command_lines(text: str, first: int = 1) -> Node:
    nodes: list[Node] = []
    words: list[Node] = []
    for number, line in enumerate([*without_comments(text, "commands").split("\n"), ""], first):
        budget.current().spend()
        span, line = (number, number), line.rstrip()
        continues = line.endswith(("\\", " `", " ^"))
        if re.match(r"(?i)(?:cmd|entrypoint|copy|run) +\[", line):  # A Dockerfile's list of words.
            line = re.sub(r"[][,]", " ", line)
        assignment = None if words else _ASSIGNMENT.match(line)
        found = _WORD.findall(line[assignment.end() if assignment else 0 : -1 if continues else None])
        if assignment and len(found) == 1 and not continues:
            name, value = Name(span, assignment[1]), read_word(span, found[0])
            nodes.append(Assign(span, name, Either(span, [name, value]) if assignment[2] == "?" else value))
            continue
        if assignment and found:
            found[0] = f"{assignment[1]}={found[0]}"
        for word in [*found, *[";"] * (not continues)]:
            budget.current().spend()
            if word not in "|&;<>()`":
                words.append(read_word(span, word))
            elif words:
                nodes.append(Command((words[0].span[0], number), words, word == "|"))
                words = []
    return Block((first, first), nodes)


def read_word(span: Span, word: str) -> Node:
    text, done = _QUOTES.sub(lambda quoted: quoted[1] or quoted[2] or "", word), 0
    parts: list[Node] = []
    for match in _VARIABLE.finditer(text):
        name, _, default = (match[1] or match[2] or match[3] or match[4] or "").strip().partition(":-")
        variable: Node = Name(span, name)
        if " " in name:  # `$(shell cat FILE)`, or one of Make's other functions
            variable = Block(span, [Command(span, [Text(span, part) for part in name.split()], True)])
        parts += [Text(span, text[done : match.start()]), variable]
        parts[-1] = Either(span, [variable, Text(span, default)]) if default else variable
        done = match.end()
    return Concat(span, [*parts, Text(span, text[done:])]) if parts else Text(span, text)
