"""A Python file without its functions' bodies, which most checks never need and which take most of the time to parse.

A wrong cut leaves a bracket or a quote open, so the outline does not parse, and the caller takes the whole text.
"""

import re

_STRING = "|".join(
    rf"{q}{{3}}(?:[^{q}\\]++|\\.|{q}(?!{q}{q}))*+{q}{{3}}|{q}(?:[^{q}\\\n]++|\\.)*+{q}" for q in ("'", '"')
)
_ASIDE = rf"{_STRING}|#[^\n]*+"
_LINE = rf"""(?:[^\n'"#\\]++|{_ASIDE}|\\.)*+(?=\n)"""
_NO_CODE = r"[ \t]*+(?:#[^\n]*+)?(?=\n)"


def _brackets(depth: int) -> str:
    inner = f"|{_brackets(depth - 1)}" if depth else ""
    return rf"""\((?:[^()'"#]++|{_ASIDE}{inner})*+\)"""


_HEAD = rf"""(?:async )?def \w++{_brackets(2)}[^\n:'"#]*+:{_NO_CODE}"""
_BODY = rf"(?:(?:\n{_NO_CODE})*+\n(?P=indent)[ \t]{_LINE})++"
# Strings and comments are matched too, so that a `def` inside one is passed over.
_FUNCTION = rf"(?s)(?P<head>\n(?P<indent>[ \t]*+){_HEAD})(?P<body>{_BODY})|{_ASIDE}"


def outline(text: str) -> str:
    """Each function still ends on the line that it did."""

    def cut(match: re.Match[str]) -> str:
        if (body := match["body"]) is None:
            return match[0]
        return match["head"] + "\n" * body.count("\n") + f"{match['indent']} pass"

    return re.sub(_FUNCTION, cut, f"\n{text}\n")[1:]
