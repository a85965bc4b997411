"""YAML, JSON, TOML, INI and tables. They are read loosely, so templates and broken files are read too."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from holdout_guard.core.wording import word_set
from holdout_guard.references.facts import FileFacts, Value
from holdout_guard.references.hints import hash_subject, is_output_json, is_sentence, role_of
from holdout_guard.references.languages.lexer import unquoted, without_comments
from holdout_guard.references.languages.shell import is_command, read_command
from holdout_guard.references.paths import UNKNOWN

_STRING = r""""(?:[^"\\\n]++|\\.)*+"?|'[^'\n]*+'?"""
_FLOW = re.compile(rf"""{_STRING}|[][{{}},:=\n]|(?:[^][{{}},:=\s"']|:(?=[^\s"'[{{\d]))++""")
_YAML_KEY = re.compile(rf"""({_STRING}|[^\s"'[{{](?:[^:]++|:(?=\S))*+)\s*+:(?:\s++|$)""")
_TOML_KEY = re.compile(rf"""\s*+({_STRING}|[\w.-]++)\s*+[=:]\s*+""")
_TEMPLATE = re.compile(r"\$?\{\{[^{}]*+\}\}|\$\{[^{}]*+\}|\$\w++|%\(\w++\)s|\{\w++\}|<rootDir>")
_HASH = re.compile(r"(?:sha\d{1,3}[:-])?[0-9a-fA-F]{32,128}")
_COMMANDS = word_set("run script scripts command commands cmd entry entrypoint args shell cmds tasks")
# Where GitHub Actions and GitLab CI list the paths that trigger a job.
_FILTERS = (
    ("on", "paths"),
    ("with", "filters"),
    ("with", "sparse-checkout"),
    ("rules", "changes"),
    ("only", "changes"),
)
_TOOLS = ("tsconfig", "jsconfig", ".pre-commit-config", "codecov", ".codecov", "renovate", "biome", ".coderabbit")
_DEEPEST = 32


class Setting(NamedTuple):
    keys: tuple[str, ...]
    value: Value
    parent: int  # which mapping or list holds it
    listed: bool = False


def read_config(facts: FileFacts, text: str, language: str, line: int = 1) -> dict[int, str]:
    """Gives what stands for each offending line's content where one line holds a whole document."""
    if language in ("json", "jsonl"):
        settings = list(_flow(without_comments(text, "json") if "//" in text or "/*" in text else text, (), line))
    else:
        settings = list((_yaml if language == "yaml" else _toml)(without_comments(text, language)))
    name = facts.path.rpartition("/")[2].lower()
    if language in ("json", "jsonl") and is_output_json(facts.path, ((s.keys, s.value.text) for s in settings)):
        return {}
    hashes = {(s.parent, hash_subject(s.keys[-1])) for s in settings if s.keys and _HASH.fullmatch(s.value.text)}
    lists: dict[int, list[Value]] = {}
    values: dict[int, list[str]] = {}
    for keys, value, parent, listed in settings:
        key = keys[-1] if keys else ""
        if _lists_paths(name, keys) or (not listed and {(parent, ""), (parent, hash_subject(key))} & hashes):
            continue
        known = facts.hits.pop(value.line, None)
        if _COMMANDS.isdisjoint(keys[-2:]) and not key.endswith("_script"):
            role = role_of(keys[-2] if key in ("name", "default", "value") and len(keys) > 1 else key)
            spelled = value._replace(text=_TEMPLATE.sub(_stand_in, value.text))
            if listed and (parent in lists or value.text.startswith("--")):
                lists.setdefault(parent, []).append(spelled)
            elif "\n" in value.text:
                for offset, part in enumerate(spelled.text.split("\n")):
                    facts.value(Value(part.strip(), value.line + offset, value.line + offset), role)
            else:
                facts.value(spelled, role)
            if "/" in key and not _HASH.fullmatch(value.text) and (parent, "") not in hashes:
                facts.value(value._replace(text=key), "exclusion" if value.text in ("true", "false") else "")
        elif listed and " " not in value.text:
            lists.setdefault(parent, []).append(value)
        else:
            facts.read_nested(value.text, "shell", value.line, value.end)
        if value.line in facts.hits:
            values.setdefault(value.line, []).append(f"{key}: {value.text}")
        if known:
            facts.hits[value.line] = known
    for words in lists.values():
        if is_command(words):
            read_command(facts, words)
        else:
            for word in words:
                facts.value(word)
    one_line = language == "json" and "\n" not in text.strip()
    return {number: "\n".join(found) for number, found in values.items()} if one_line else {}


def read_text(facts: FileFacts, line: str, number: int, *, table: bool) -> None:
    """A line of a file in no known language. In a table or a list, only a whole field counts."""
    if _HASH.search(line) or line.lstrip().startswith(("#", "//", ";", "%", "<!--", "-- ")):
        return
    words = line.split()
    if not table and is_sentence(words):
        return
    fields = re.split(r"[,\t;|]", line) if table and len(words) > 2 else re.split(r"""[\s,;|"'=()<>\[\]]""", line)
    if table and len(words) > 2 and is_sentence(words) and '"' not in line and "\t" not in line:
        return
    for field in fields:
        if "/" in field or "\\" in field or "." in field:
            text = _TEMPLATE.sub(_stand_in, field.strip("\"' \r"))
            facts.hit(number, number, facts.target.as_path(text, facts.folder))


def _stand_in(match: re.Match[str]) -> str:
    """`${DATA:-evals/holdout}` and `${oc.env:DATA,evals/holdout}` stand for their defaults."""
    default = re.search(r"(?::-|,)([^,{}]++)\}$", match[0][-300:])
    return default[1].strip() if default else UNKNOWN


def _lists_paths(name: str, keys: tuple[str, ...]) -> bool:
    if any(role_of(key) == "exclusion" for key in keys):
        return True
    if name.startswith(_TOOLS):
        return _COMMANDS.isdisjoint(keys)
    return any(outer in keys and inner in keys for outer, inner in _FILTERS)


def _flow(text: str, outer: tuple[str, ...], line: int) -> Iterator[Setting]:
    """JSON, and the bracketed values of YAML and TOML."""
    stack = [(outer, 0, False)]
    key: tuple[str, ...] = ()
    pending: list[str] = []
    start = line
    for match in _FLOW.finditer(text + "\n"):
        token = match[0]
        keys, parent, listed = stack[-1]
        if token in ":=" and not key and not listed:
            key, pending = (" ".join(pending),), []
        elif token in "[]{},\n":
            if pending:
                yield Setting(keys + key, Value(" ".join(pending).replace(" = ", "="), start, start), parent, listed)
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
    if text[:1] not in ("'", '"'):
        return text
    if "\\u" in text:
        text = re.sub(r"\\u([0-9a-fA-F]{4})", lambda match: chr(int(match[1], 16)), text)
    return unquoted(text)


def _bracketed(lines: list[str], at: int, first: str) -> tuple[str, int]:
    """A value that opens a bracket, to where it closes, and the place of the next line."""
    taken, depth = [first], 0
    while True:
        depth += sum((token in "[{") - (token in "]}") for token in _FLOW.findall(taken[-1]))
        if depth <= 0 or at >= len(lines):
            return "\n".join(taken), at
        taken.append(lines[at])
        at += 1


def _indented(lines: list[str], at: int, indent: int) -> tuple[list[str], int]:
    end = at
    while end < len(lines) and (not lines[end].strip() or len(lines[end]) - len(lines[end].lstrip()) > indent):
        end += 1
    return lines[at:end], end


def _yaml(text: str) -> Iterator[Setting]:
    lines, at = text.split("\n"), 0
    stack: list[tuple[int, tuple[str, ...], int]] = [(-1, (), 0)]  # indent, keys and identity of each open parent
    while at < len(lines):
        line = lines[at].rstrip()
        at += 1
        number, rest = at, line.lstrip()
        if not rest:
            continue
        indent, listed = len(line) - len(rest), rest.startswith("- ") or rest == "-"
        while stack[-1][0] >= indent + listed:
            stack.pop()
        if listed:
            rest = rest[1:].lstrip()
        keyed = _YAML_KEY.match(rest)
        if listed and (keyed or not rest):
            stack.append((indent + 1, stack[-1][1], number))
            indent, listed = indent + 2, False
        _, keys, parent = stack[-1]
        if keyed:
            keys, rest = (*keys[-_DEEPEST:], _scalar(keyed[1].strip())), rest[keyed.end() :]
        if rest.startswith(("&", "!")):  # an anchor or a tag
            rest = rest.partition(" ")[2].lstrip()
        if not rest:
            if keyed:
                stack.append((indent, keys, number))
        elif rest[0] in "[{" and not rest.startswith("{{"):
            flow, at = _bracketed(lines, at, rest)
            yield from _flow(_TEMPLATE.sub(_stand_in, flow), keys, number)
        elif rest[0] in "|>":
            block, at = _indented(lines, at, indent)
            folded = rest[0] == ">" and not _COMMANDS.isdisjoint(keys[-1:])
            yield Setting(keys, Value((" \\\n" if folded else "\n").join(block), number + 1, at), parent)
        else:
            quoted = rest[0] in "\"'" and rest.count(rest[0]) == 2 and rest[-1] == rest[0]
            yield Setting(keys, Value(_scalar(rest) if quoted else rest, number, number), parent, listed)


def _toml(text: str) -> Iterator[Setting]:
    lines, at = text.split("\n"), 0
    table: tuple[str, ...] = ()
    keys, parent = table, 0
    while at < len(lines):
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
            yield Setting(keys, Value("\n".join(taken).partition(rest[:3])[0], number, at), parent)
        elif rest.startswith(("[", "{")) and not _TEMPLATE.match(rest):
            flow, at = _bracketed(lines, at, rest)
            yield from _flow(flow, keys, number)
        elif rest:
            yield Setting(keys, Value(_scalar(rest), number, number), parent)
