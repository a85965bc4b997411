"""Spells newer and older syntax as Python 3.11 would, so that a verdict does not depend on which Python runs the tool.

Every line stays where it was, and keeps its names and strings.
"""

import re

_TYPE_PARAMETERS = r"\[(?:[^\[\]\n]|\[[^\[\]\n]*\])*\]"
_RESPELLINGS = (
    (r"(?m)^([ \t]*)lazy (?=import |from )", r"\1"),
    (rf"(?m)^([ \t]*)type (\w+)(?:{_TYPE_PARAMETERS})? *=", r"\1\2 ="),
    (rf"(?m)^([ \t]*(?:async def|def|class) \w+){_TYPE_PARAMETERS}", r"\1"),
    (r"(?m)^([ \t]*except\*? )([\w.]+(?:, *[\w.]+)+):", r"\1(\2):"),
    (r"""(?<=[=(\[{,:+] )t(?=["'])|(?<=[=(\[{])t(?=["'])|(?<=return )t(?=["'])""", "f"),  # a template string
    (r"(?<=[\[{(])\*{1,2}(?=[\w.]+(?:\([^()\n]*\))? for )", ""),  # unpacking in a comprehension
)
_FROM_PYTHON_2 = (
    # The statement `print`, as a tuple that starts with the function. So it may go on over any number of lines.
    (r"(?m)(^[ \t]*|[:;] *)print(?: *>>| +(?=[\w\"'\[{-])|(?=[\"']))", r"\1print, "),
    (r"(?m)^([ \t]*raise [\w.]+), *([^\n#]+)$", r"\1(\2)"),
)
_F_STRING = r"""(?<![\w"'])r?fr?(["'])(?:(?!\1)[^{\n]|\{\{|\{[^{}\n]{0,200}\})*+\1"""


def from_python_2(text: str) -> str:
    for pattern, replacement in _FROM_PYTHON_2:
        text = re.sub(pattern, replacement, text)
    return text.expandtabs()


def from_newer_python(text: str) -> str:
    for pattern, replacement in _RESPELLINGS:
        text = re.sub(pattern, replacement, text)
    return re.sub(_F_STRING, _with_other_quotes_inside, text)


def _with_other_quotes_inside(string: re.Match[str]) -> str:
    """Changes the quotes in an f-string's fields, which since 3.12 may be those that the string itself is in."""
    own = string[1]
    other = '"' if own == "'" else "'"
    return re.sub(r"\{[^{}]*\}", lambda field: field[0].replace(own, other), string[0])
