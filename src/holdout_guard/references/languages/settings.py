"""Lists the keys and values of JSON, TOML, INI and YAML, with their lines. Broken files and templates are read too."""

import re
from collections.abc import Iterator, Sequence
from textwrap import dedent
from typing import Any, NamedTuple

from holdout_guard.content.formats.yaml_nodes import events
from holdout_guard.references import budget
from holdout_guard.references.languages.lexer import unquoted, without_comments
from holdout_guard.references.syntax import Span
from holdout_guard.references.tools import holds_commands

_STRING = r""""(?:[^"\\\n]++|\\.)*+"?|'[^'\n]*+'?"""
_FLOW = re.compile(rf"""{_STRING}|[][{{}},:=\n]|(?:[^][{{}},:=\s"']|:(?=[^\s"'[{{\d]))++""")
_TOML_KEY = re.compile(rf"""\s*+({_STRING}|[\w.-]++)\s*+[=:]\s*+""")
TEMPLATE = re.compile(r"\$?\{\{[^{}]*+\}\}|\$\{[^{}]*+\}|\$\w++|%\(\w++\)s|\{\w++\}|<rootDir>")
_TAG = re.compile(r"\$?\{\{[^{}\n]*+\}\}|\$\{[^{}\n]*+\}|\{%[^%\n]*+%\}")
# Also the characters that YAML forbids or takes for line ends, and the one that masks a tag.
_NOT_YAML = re.compile(r"(?m)^[ \t]*+\{[{%][^{}\n]*+[%}]?\}[ \t]*+$|[\0-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ue000]")
_DEEPEST = 32
_REACH = 1024  # how many characters on each side of a needle are read
_QUOTE = re.compile(r'\\.|"')


class Scalar(NamedTuple):
    keys: tuple[str, ...]
    text: str
    span: Span
    parent: int  # which mapping or list holds it
    listed: bool = False


def from_json(text: str, outer: tuple[str, ...], line: int) -> Iterator[Scalar]:
    """Reads JSON, and the bracketed values of TOML."""
    stack = [(outer, 0, False)]
    key: tuple[str, ...] = ()
    pending: list[str] = []
    start = line
    for match in _FLOW.finditer(text + "\n"):
        budget.current().spend()
        token = match[0]
        keys, parent, listed = stack[-1]
        if token in ":=" and not key and not listed:
            key, pending = (" ".join(pending),), []
        elif token in "[]{},\n":
            if pending:
                yield Scalar(keys + key, " ".join(pending).replace(" = ", "="), (start, start), parent, listed)
            if token in "[{":
                stack.append(((keys + key)[-_DEEPEST:], -(line << 32) - match.start(), token == "["))
            elif token in "]}" and len(stack) > 1:
                stack.pop()
            key, pending = key if token == "\n" and not pending else (), []
            line += token == "\n"
        else:
            start = line
            pending.append(_scalar(token))


def _scalar(text: str) -> str:
    return unquoted(text) if text[:1] in ("'", '"') else text


def near(needles: Sequence[str], text: str) -> Iterator[tuple[str, int]]:
    """The parts of a JSON text around the needles, each with its first line. None starts inside a string."""
    lowered = text.encode("ascii", "replace").lower()
    places: list[int] = []
    for needle in needles:
        places += (match.start() for match in re.finditer(re.escape(needle.encode("ascii", "replace")), lowered))
    windows: list[list[int]] = []
    for place in sorted(places):
        budget.current().spend()
        if windows and place - _REACH < windows[-1][1]:
            windows[-1][1] = place + _REACH
            continue
        # A needle lies in a string, so the quotes before it are by turns one that opens and one that closes.
        quotes = [quote.start() for quote in _QUOTE.finditer(text, max(0, place - _REACH), place) if quote[0] == '"']
        if quotes:
            windows.append([quotes[(len(quotes) - 1) % 2], place + _REACH])
    line, done = 1, 0
    for start, end in windows:
        line, done = line + text.count("\n", done, start), start
        yield text[start:end], line


def _bracketed(lines: list[str], at: int, first: str) -> tuple[str, int]:
    """A value that opens a bracket, to where it closes, and the place of the next line."""
    taken, depth = [first], 0
    while True:
        budget.current().spend()
        depth += sum((token in "[{") - (token in "]}") for token in _FLOW.findall(taken[-1]))
        if depth <= 0 or at >= len(lines):
            return "\n".join(taken), at
        taken.append(lines[at])
        at += 1


def from_toml(text: str) -> Iterator[Scalar]:
    lines, at = text.split("\n"), 0
    table: tuple[str, ...] = ()
    keys, parent = table, 0
    while at < len(lines):
        budget.current().spend()
        rest = lines[at].strip()
        at += 1
        number = at
        if rest.startswith("[") and rest.endswith("]") and "," not in rest:
            keys = table = tuple(rest.strip("[]").split(".")[-_DEEPEST:])
            parent = number
            continue
        if keyed := _TOML_KEY.match(rest):
            keys, rest = (*table, _scalar(keyed[1])), rest[keyed.end() :]
        if rest.startswith(('"""', "'''")):
            taken = [rest[3:]]
            while rest[:3] not in taken[-1] and at < len(lines):
                taken.append(lines[at])
                at += 1
            yield Scalar(keys, "\n".join(taken).partition(rest[:3])[0], (number, at), parent)
        elif rest.startswith(("[", "{")) and not TEMPLATE.match(rest):
            flow, at = _bracketed(lines, at, rest)
            yield from from_json(flow, keys, number)
        elif rest:
            yield Scalar(keys, _scalar(rest), (number, number), parent)


def from_yaml(text: str) -> tuple[list[Scalar], int | None]:
    """Also gives the line from which the parser could not go on, if there is one."""
    import yaml

    # Helm's and Jinja's tags are not YAML. A line that holds only one is dropped, and the others are masked.
    tags: dict[str, str] = {}
    masked = _TAG.sub(lambda tag: tags.setdefault(tag[0], f"\ue000{len(tags)}\ue000"), _NOT_YAML.sub(" ", text))
    originals, lines = list(tags), masked.split("\n")

    def unmasked(value: str) -> str:
        return re.sub(r"\ue000(\d+)\ue000", lambda mask: originals[int(mask[1])], value) if tags else value

    settings: list[Scalar] = []
    # Each open collection: its keys, its number, and whether it is a list.
    stack: list[tuple[tuple[str, ...], int, bool]] = []
    key, reached = None, 1
    try:
        for number, event in enumerate(events(masked)):
            budget.current().spend()
            reached = event.start_mark.line + 1
            outer, parent, listed = stack[-1] if stack else ((), 0, True)
            keys = outer if key is None else (*outer, key)
            if isinstance(event, yaml.CollectionEndEvent):
                stack.pop()
            elif isinstance(event, yaml.CollectionStartEvent):
                stack.append((keys, number, isinstance(event, yaml.SequenceStartEvent)))
                if len(stack) > _DEEPEST:  # The parser's time grows with the square of the depth.
                    return settings, reached
            elif isinstance(event, yaml.NodeEvent) and key is None and not listed:
                key = unmasked(getattr(event, "value", ""))
                continue
            elif isinstance(event, yaml.ScalarEvent) and event.value:
                value, span = _yaml_value(event, lines, is_command=holds_commands(keys))
                settings.append(Scalar(keys, unmasked(value), span, parent, listed))
            key = None
    except yaml.YAMLError:
        return settings, reached
    return settings, None


def _yaml_value(scalar: Any, lines: list[str], *, is_command: bool) -> tuple[str, Span]:
    """A value that spans lines is taken as it was written, so that a finding names the line that it is on."""
    start, end = scalar.start_mark, scalar.end_mark
    if start.line == end.line:
        return scalar.value, (start.line + 1, start.line + 1)
    first, *rest = [*lines[start.line : end.line], "".join(lines[end.line : end.line + 1])[: end.column]]
    if scalar.style in ("|", ">"):
        parts, line = without_comments("\n".join(rest), "yaml").split("\n"), start.line + 2
    else:
        parts, line = "\n".join([first[start.column :], *rest]).strip(scalar.style or None).split("\n"), start.line + 1
    return dedent((" \\\n" if is_command and scalar.style != "|" else "\n").join(parts)), (line, end.line + 1)
