"""One forgiving lexer, for the languages that have no parser here. Time is linear in the input."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from holdout_guard.references import budget


class Token(NamedTuple):
    kind: str  # comment, string, name, newline or mark
    text: str
    line: int
    start: int


def _quoted(quote: str) -> str:
    """A string that is never closed ends with its line."""
    return rf"{quote}(?:[^{quote}\\\n]++|\\.)*+{quote}?"


class _Syntax(NamedTuple):
    comments: str
    strings: str
    block_comments: tuple[tuple[str, str], ...] = ()  # as openers and closers
    long_quotes: tuple[str, ...] = ()  # of strings that may span lines


_HASH, _SLASHES, _WORD_HASH = r"#[^\n]*+", r"(?<!:)//[^\n]*+", r"(?<![^\s;])#[^\n]*+"
_STARS, _MARKUP, _TRIPLE = (r"/\*", r"\*/"), ("<!--", "-->"), ('"""', "'''")
_STRING = "|".join(map(_quoted, "\"'"))
_AFTER_SPACE = rf"(?<!\w)(?:{_STRING})"  # An apostrophe inside a word opens nothing.
_SYNTAX = {
    "python": _Syntax(_HASH, _STRING, (), _TRIPLE),
    "r": _Syntax(_HASH, _STRING, (), ('"', "'")),
    "c": _Syntax(_SLASHES, f"{_STRING}|{_quoted('`')}", (_STARS,), _TRIPLE),
    "script": _Syntax(_HASH, _STRING, (), _TRIPLE),
    "sql": _Syntax(r"--[^\n]*+", _STRING, (_STARS,)),
    "markup": _Syntax(r"^[ \t]*+//[^\n]*+", _AFTER_SPACE, (_MARKUP,)),
    "commands": _Syntax(rf"{_WORD_HASH}|@#[^\n]*+|^(?:@?(?i:rem) |::)[^\n]*+", _STRING, (("<#", "#>"),)),
    "yaml": _Syntax(_WORD_HASH, _AFTER_SPACE),
    "toml": _Syntax(rf"{_WORD_HASH}|^;[^\n]*+", _AFTER_SPACE, (), _TRIPLE),
    "json": _Syntax(_SLASHES, _STRING, (_STARS,)),
    "text": _Syntax(rf"{_WORD_HASH}|(?<!\S)//[^\n]*+|^[ \t]*+(?:%|;|-- )[^\n]*+", _AFTER_SPACE, (_MARKUP,)),
}
_NAME = r"(?![rRbBfFuU]{1,2}[\"'])[\w$]++(?:(?:\??\.|::)[\w$]++)*+"
_MARK = r"[=!]==?|<-|:=|=>|/=|\S"
_ENDS_STATEMENT = re.compile(r"[ \t]*+(?:[\n#]|\Z)")


@cache
def _lexer(language: str, *, spans_lines: bool) -> re.Pattern[str]:
    comments, strings, blocks, quotes = _SYNTAX.get(language, _SYNTAX["text"])
    blocks, quotes = (blocks, quotes) if spans_lines else ((), ())
    prefix = "[rRbBfFuU]{0,2}"
    kinds = {
        "block_comment": "|".join(f"{opener}.*?{closer}" for opener, closer in blocks),
        "long_string": "|".join(rf"{prefix}{q}(?:[^{q[0]}\\]++|\\.|(?!{q}){q[0]})*+{q}" for q in quotes),
        "unclosed": "|".join([*(opener for opener, _ in blocks), *(prefix + quote for quote in quotes)]),
        "comment": comments,
        "string": f"{prefix}(?:{strings})",
        "name": _NAME,
        "newline": r"\n",
        "mark": _MARK,
    }
    return re.compile("|".join(f"(?P<{kind}>{form})" for kind, form in kinds.items() if form), re.DOTALL | re.MULTILINE)


def _matches(text: str, language: str) -> Iterator[re.Match[str]]:
    """If a token is never closed, nobody can tell where the others end, so then none may span lines."""
    lexer = _lexer(language, spans_lines=True)
    if "unclosed" in lexer.groupindex and any(match.lastgroup == "unclosed" for match in lexer.finditer(text)):
        lexer = _lexer(language, spans_lines=False)
    return lexer.finditer(text)


def tokens(text: str, language: str, line: int = 1) -> Iterator[Token]:
    """A Python string that stands alone as a statement is given as a comment."""
    depth, opens_statement, allowed = 0, True, budget.current()
    for match in _matches(text, language):
        allowed.spend()
        kind, found = (match.lastgroup or "mark").rpartition("_")[2], match[0]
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


def without_comments(text: str, language: str) -> str:
    """The same lines and columns, with spaces where the comments were."""
    if language in ("table", "jsonl"):
        return text
    pieces, done = [], 0
    for token in tokens(text, language):
        if token.kind == "comment":
            pieces += [text[done : token.start], re.sub(r"[^\n]", " ", token.text)]
            done = token.start + len(token.text)
    return "".join([*pieces, text[done:]])


def unquoted(literal: str) -> str:
    body = literal.lstrip("rRbBfFuU")
    quote = body[:3] if body[:3] in _TRIPLE else body[:1]
    return unescaped(body[len(quote) :].removesuffix(quote))


def unescaped(body: str) -> str:
    """A lone backslash is kept, since it may separate folders."""
    if "\\" not in body:
        return body
    body = re.sub(r"\\u([0-9a-fA-F]{4})", lambda match: chr(int(match[1], 16)), body.replace("\\\\", "/"))
    body = body.replace("\\/", "/").replace('\\"', '"').replace("\\'", "'")
    return body.removesuffix("\\n") + " " if body.endswith("\\n") else body
