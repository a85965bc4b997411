"""A Python file without its functions' bodies, which most checks never need and which take most of the time to parse.

A wrong cut leaves a bracket or a quote open, so the outline does not parse, and the caller takes the whole text.
"""

import re


def _string(quote: str) -> str:
    long = rf"{quote}{{3}}(?:[^{quote}\\]++|\\.|{quote}(?!{quote}{quote}))*+{quote}{{3}}"
    short = rf"{quote}(?:[^{quote}\\\n]++|\\.)*+{quote}"
    return f"{long}|{short}"


_ASIDE = "|".join([_string("'"), _string('"'), r"#[^\n]*+"])  # a string or a comment
_LINE = rf"""(?:[^\n'"#\\]++|{_ASIDE}|\\.)*+(?=\n)"""
_NO_CODE = r"[ \t]*+(?:#[^\n]*+)?(?=\n)"


def _brackets(depth: int) -> str:
    """Returns the pattern of parentheses that hold at most this many levels of others."""
    inner = f"|{_brackets(depth - 1)}" if depth else ""
    return rf"""\((?:[^()'"#]++|{_ASIDE}{inner})*+\)"""


_HEAD = rf"""(?:async )?def \w++{_brackets(2)}[^\n:'"#]*+:{_NO_CODE}"""
_BODY = rf"(?:(?:\n{_NO_CODE})*+\n(?P=indent)[ \t]{_LINE})++"
# Strings and comments are matched too, so that a `def` inside one is passed over.
_FUNCTION = rf"(?s)(?P<head>\n(?P<indent>[ \t]*+){_HEAD})(?P<body>{_BODY})|{_ASIDE}"


def outline(text: str) -> str:
    """Returns the text with `pass` for each function's body. Each function still ends on the line that it did."""

    def cut(match: re.Match[str]) -> str:
        body = match["body"]
        if body is None:
            return match[0]
        return match["head"] + "\n" * body.count("\n") + f"{match['indent']} pass"

    return re.sub(_FUNCTION, cut, f"\n{text}\n")[1:]
