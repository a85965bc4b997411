"""One forgiving lexer for many languages. Every expression is possessive, so time is linear in the input."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple


class Token(NamedTuple):
    kind: str  # comment, string, name, newline or mark
    text: str
    line: int
    start: int


def _quoted(quote: str, *, lines: bool = False) -> str:
    """A string that is never closed ends with its line, or with the file if it may span lines."""
    return rf"{quote}(?:[^{quote}\\{'' if lines else chr(10)}]++|\\.)*+{quote}?"


def _block(opener: str, closer: str) -> str:
    return rf"{opener}.*?(?:{closer}|\Z)"


_HASH, _SLASHES, _STARS = r"#[^\n]*+", r"//[^\n]*+", _block(r"/\*", r"\*/")
_WORD_HASH = r"(?<![^\s;])#[^\n]*+"
_DOUBLE, _SINGLE = _quoted('"'), _quoted("'")
_TRIPLE = "|".join(rf"{q * 3}(?:[^{q}\\]++|\\.|{q}(?!{q}{q}))*+(?:{q * 3})?" for q in "\"'")
_AFTER_SPACE = rf"(?<!\w)(?:{_DOUBLE}|{_SINGLE})"  # an apostrophe inside a word opens nothing
_REGEX = r"(?:(?<=[(,=:!&|])|(?<=[(,=:!&|] ))/(?:[^/\\\n]++|\\[^\n])++/?"

# language: (comments, strings)
_SYNTAX = {
    "python": (_HASH, rf"[rRbBfFuU]{{0,2}}(?:{_TRIPLE}|{_DOUBLE}|{_SINGLE})"),
    "javascript": (
        rf"(?<!:){_SLASHES}|{_STARS}|{_block('<!--', '-->')}|\A#![^\n]*+",
        rf"{_DOUBLE}|{_SINGLE}|{_quoted('`', lines=True)}",
    ),
    "rust": (
        rf"{_SLASHES}|{_STARS}",
        "|".join(
            [
                _block('b?r##"', '"##'),
                _block('b?r#"', '"#'),
                r'b?r"[^"]*+"?',
                _quoted('"', lines=True),
                r"'(?:[^'\\\n]|\\.)'",
            ]
        ),
    ),
    "go": (rf"{_SLASHES}|{_STARS}", rf"{_DOUBLE}|{_SINGLE}|`[^`]*+`?"),
    "r": (_HASH, "|".join(_quoted(quote, lines=True) for quote in "\"'")),
    "c": (rf"{_SLASHES}|{_STARS}", rf"{_TRIPLE}|{_DOUBLE}|{_SINGLE}"),
    "script": (_HASH, rf"{_TRIPLE}|{_DOUBLE}|{_SINGLE}"),
    "sql": (rf"--[^\n]*+|{_STARS}", rf"{_DOUBLE}|{_SINGLE}"),
    "shell": (rf"{_block('<#', '#>')}|{_WORD_HASH}|@#[^\n]*+|^(?:@?(?i:rem) |::)[^\n]*+", rf"{_DOUBLE}|{_SINGLE}"),
    "yaml": (_WORD_HASH, _AFTER_SPACE),
    "toml": (rf"{_WORD_HASH}|^;[^\n]*+", rf"{_TRIPLE}|{_AFTER_SPACE}"),
    "json": (rf"{_SLASHES}|{_STARS}", rf"{_DOUBLE}|{_SINGLE}"),
    "text": (rf"{_WORD_HASH}|(?<!\S){_SLASHES}|^[ \t]*+(?:%|;|-- )[^\n]*+|{_block('<!--', '-->')}", _AFTER_SPACE),
}
_NAME = r"[\w$]++(?:(?:\??\.|::)[\w$]++)*+"
_MARK = r"[=!]==?|<-|:=|=>|[<>]=|\|\||\?\?|\.\.\.|\S"


@cache
def _lexer(language: str) -> re.Pattern[str]:
    comments, strings = _SYNTAX.get(language, _SYNTAX["text"])
    marks = f"{_REGEX}|{_MARK}" if language == "javascript" else _MARK
    kinds = {"comment": comments, "string": strings, "name": _NAME, "newline": r"\n", "mark": marks}
    return re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in kinds.items()), re.DOTALL | re.MULTILINE)


def tokens(text: str, language: str, line: int = 1) -> Iterator[Token]:
    """A Python string that stands alone as a statement is given as a comment."""
    depth, opens_statement = 0, True
    for match in _lexer(language).finditer(text):
        kind, found = match.lastgroup or "mark", match[0]
        if language == "python":
            if kind == "string" and opens_statement and _ENDS_STATEMENT.match(text, match.end()):
                kind = "comment"
            elif kind == "mark":
                depth = max(0, depth + (found in "([{") - (found in ")]}"))
            elif found in ("def", "class"):
                depth = 0  # recover from a bracket left open
            opens_statement = kind == "newline" and not depth and text[match.start() - 1] != "\\"
        yield Token(kind, found, line, match.start())
        line += found.count("\n")


_ENDS_STATEMENT = re.compile(r"[ \t]*+(?:[\n#]|\Z)")


def without_comments(text: str, language: str) -> str:
    """The same lines and columns, with spaces where the comments were."""
    if language in ("table", "jsonl"):
        return text
    pieces, done = [], 0
    for token in tokens(text, language):
        if token.kind == "comment":
            pieces += [text[done : token.start], "\n".join(" " * len(line) for line in token.text.split("\n"))]
            done = token.start + len(token.text)
    return "".join([*pieces, text[done:]])


def unquoted(literal: str) -> str:
    """A string token's content. A lone backslash is kept, since it may separate folders."""
    body = literal.lstrip("rRbBfFuU")
    if body.startswith("#"):
        body = body.strip("#")
    quote = body[:3] if body[:3] in ('"""', "'''") else body[:1]
    body = body[len(quote) :].removesuffix(quote)
    if "\\" in body:
        body = body.replace("\\\\", "/").replace("\\/", "/").replace('\\"', '"').replace("\\'", "'")
        body = body.removesuffix("\\n") + " " if body.endswith("\\n") else body
    return body
