"""Reads commands one line at a time: Makefiles, Dockerfiles, PowerShell, batch files, and shell that does not parse."""

import re
from collections.abc import Iterable

from holdout_guard.references.languages.lexer import without_comments
from holdout_guard.references.languages.shell_words import name_and_default, program_name, without_quotes
from holdout_guard.references.syntax import Assign, Block, Command, Either, Name, Node, Span, Text, interpolated
from holdout_guard.source import budget

_SEPARATORS = frozenset("|&;<>()`")
_WORD_OR_SEPARATOR = re.compile(r"""(?:"[^"]*+"|'[^']*+'|\$[({][^(){}]*+[)}]|[^\s"'|&;<>()`])++|[|&;<>()`]""")
# $(NAME) and ${NAME}; $NAME and $env:NAME; %NAME%; a batch file's own folder; a template's {{ NAME }}
_VARIABLE = re.compile(r"\$++[({]([^(){}]*+)[)}]|\$++(?:env:)?(\w++)|%(\w++)%|%~dp0|\{\{([^{}]*+)\}\}")
_ASSIGNMENT = re.compile(r"\s*+(?:(?i:export|override|set|env|arg) )?\$?(?P<name>\w++)\s*+(?P<kind>[:?+]?)=\s*+(?=\S)")
_DOCKERFILE_LIST = re.compile(r"(?i)(?:cmd|entrypoint|copy|run) +\[")
_CONTINUATIONS = ("\\", " `", " ^")  # of sh, PowerShell and batch files
_INLINE_LANGUAGES = {"python": "python", "node": "javascript", "rscript": "r"}


def program_of(word: str) -> str:
    """Returns the program that a word starts. In a Makefile, it may come after `@`, `+` or `-`."""
    return program_name(word.lstrip("@+-"))


def inline_language(words: Iterable[str]) -> str | None:
    """Returns the language of the code that this command is given inline."""
    for program in map(program_of, words):
        if program in _INLINE_LANGUAGES:
            return _INLINE_LANGUAGES[program]
    return None


def read_command_lines(text: str, first: int = 1) -> Node:
    """Translates a text's commands and assignments. `first` is the number of its first line."""
    reader = _LineReader()
    lines = without_comments(text, "commands").split("\n")
    lines.append("")  # This ends a command that the last line would continue.
    for number, line in enumerate(lines, first):
        budget.current().spend()
        reader.read(line.rstrip(), number)
    return Block((first, first), reader.nodes)


class _LineReader:
    def __init__(self) -> None:
        self.nodes: list[Node] = []
        self._words: list[Node] = []  # of the command that is being read, which may span several lines

    def read(self, line: str, number: int) -> None:
        span = (number, number)
        continues = line.endswith(_CONTINUATIONS)
        if _DOCKERFILE_LIST.match(line):
            line = re.sub(r"[][,]", " ", line)
        assignment = None if self._words else _ASSIGNMENT.match(line)
        start = assignment.end() if assignment else 0
        end = len(line) - 1 if continues else len(line)
        words = _WORD_OR_SEPARATOR.findall(line[start:end])

        if assignment and len(words) == 1 and not continues:
            self.nodes.append(_assignment(span, assignment, words[0]))
            return
        if assignment and words:  # It is for this command alone, so it stays one of its words.
            words[0] = f"{assignment['name']}={words[0]}"
        for word in words:
            budget.current().spend()
            if word in _SEPARATORS:
                self._end_command(number, is_piped=word == "|")
            else:
                self._words.append(read_word(span, word))
        if not continues:
            self._end_command(number, is_piped=False)

    def _end_command(self, last_line: int, *, is_piped: bool) -> None:
        if self._words:
            first_line = self._words[0].span[0]
            self.nodes.append(Command((first_line, last_line), self._words, is_piped))
            self._words = []


def _assignment(span: Span, assignment: re.Match[str], word: str) -> Node:
    name = Name(span, assignment["name"])
    value = read_word(span, word)
    if assignment["kind"] == "?":  # Make's `?=` keeps a value that the variable already has.
        value = Either(span, [name, value])
    return Assign(span, name, value)


def read_word(span: Span, word: str) -> Node:
    """Translates one word, with the variables in it, in whichever of these languages they are written."""
    return interpolated(span, without_quotes(word), _VARIABLE, lambda match: _variable(span, match))


def _variable(span: Span, match: re.Match[str]) -> Node:
    inside = match[1] or match[2] or match[3] or match[4] or ""
    name, default = name_and_default(inside.strip())
    value: Node = Name(span, name)
    if " " in name:  # `$(shell cat FILE)`, or one of Make's other functions
        value = Block(span, [Command(span, [Text(span, word) for word in name.split()], True)])
    if default:
        return Either(span, [value, Text(span, default)])
    return value
