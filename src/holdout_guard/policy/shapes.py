"""Shapes that YAML nodes are checked against. Each also states itself as JSON Schema."""

import math
import re
from collections.abc import Mapping
from typing import Any

from holdout_guard.content.formats.yaml_nodes import Node
from holdout_guard.policy import LINE

Problems = list[tuple[int, str]]
_TRUTH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


class Wrong(ValueError):
    """A scalar does not fit; with no text of its own, the shape's `expected` says why."""


class Shape:
    kind = "scalar"
    expected = "text"

    def check(self, node: Node, where: str, problems: Problems) -> Any:
        """The node's value, or None once its faults have been added to `problems`."""
        try:
            if node.kind != self.kind or node.is_null:
                raise Wrong
            return self.convert(node, where, problems)
        except Wrong as wrong:
            problems.append((node.line, f"{where} {str(wrong) or f'must be {self.expected}, not {_shown(node)}'}"))
            return None

    def convert(self, node: Node, where: str, problems: Problems) -> Any:
        raise NotImplementedError

    def schema(self) -> dict[str, Any]:
        raise NotImplementedError


def _shown(node: Node) -> str:
    if node.kind != "scalar":
        return "a list" if node.kind == "list" else "a mapping"
    return "empty" if node.is_null else repr(node.value[:60]) + ("" if node.plain else " in quotes")


class Text(Shape):
    def __init__(self, pattern: str | None = None, expected: str = "text") -> None:
        self.pattern, self.expected = pattern, expected

    def convert(self, node: Node, where: str, problems: Problems) -> Any:
        text = node.value.strip()
        if not text or (self.pattern and not re.fullmatch(self.pattern, text)):
            raise Wrong
        return text

    def schema(self) -> dict[str, Any]:
        return {"type": "string", "pattern": f"^({self.pattern})$" if self.pattern else r"\S"}


class PublicKey(Text):
    """A wrong value is never quoted, since it may be the secret."""

    def __init__(self) -> None:
        super().__init__(r"age1[0-9a-z]+|ssh-(ed25519|rsa) [A-Za-z0-9+/=]+( .*)?")

    def convert(self, node: Node, where: str, problems: Problems) -> Any:
        try:
            return " ".join(super().convert(node, where, problems).split()[:2])
        except Wrong:
            raise Wrong("must be a public key, which starts with age1, ssh-ed25519 or ssh-rsa") from None


class Scalar(Shape):
    """A value to compare with a table's cell, kept as it was written."""

    expected = "a single value"

    def convert(self, node: Node, where: str, problems: Problems) -> Any:
        return node.value

    def schema(self) -> dict[str, Any]:
        return {"type": ["string", "number", "boolean"]}


class Regex(Text):
    def convert(self, node: Node, where: str, problems: Problems) -> Any:
        import warnings

        super().convert(node, where, problems)
        if math.prod(int(count) or 1 for count in re.findall(r"\{(\d{1,12})", node.value)) > 1_000_000:
            raise Wrong("repeats too much: its counts in braces multiply to over a million")
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                re.compile(node.value)
        except (re.error, RecursionError, OverflowError, ValueError) as error:
            raise Wrong(f"is not a regular expression: {error}") from None
        return node.value


class RepositoryPath(Text):
    def __init__(self, *, one_file: bool = False, root_allowed: bool = False) -> None:
        super().__init__(expected="a path from the repository's root")
        self.one_file, self.root_allowed = one_file, root_allowed

    def convert(self, node: Node, where: str, problems: Problems) -> Any:
        text = super().convert(node, where, problems).replace("\\", "/")
        names = [name for name in text.split("/") if name not in ("", ".")]
        if ".." in names or text[1:3] == ":/" or text.startswith("~/") or "\0" in text or "\n" in text:
            raise Wrong(f"must stay inside the repository and start from its root, not {text!r}")
        if any(name.lower() == ".git" for name in names):
            raise Wrong(f"cannot be inside .git: {text!r}")
        if not names and not self.root_allowed:
            raise Wrong("cannot be the whole repository")
        if self.one_file and (text.endswith("/") or "*" in text):
            raise Wrong(f"must name one file, not {text!r}")
        return "/".join(names) + ("/" if names and text.endswith("/") else "")


class Choice(Shape):
    def __init__(self, *choices: str) -> None:
        self.choices, self.expected = choices, f"one of {', '.join(choices)}"

    def convert(self, node: Node, where: str, problems: Problems) -> Any:
        if node.value.strip().lower() not in self.choices:
            raise Wrong
        return node.value.strip().lower()

    def schema(self) -> dict[str, Any]:
        return {"enum": list(self.choices)}


class Flag(Shape):
    expected = "true or false"

    def convert(self, node: Node, where: str, problems: Problems) -> Any:
        if not node.plain or node.value.lower() not in _TRUTH:
            raise Wrong
        return _TRUTH[node.value.lower()]

    def schema(self) -> dict[str, Any]:
        return {"type": "boolean"}


class Count(Shape):
    def __init__(self, least: int = 0) -> None:
        self.least, self.expected = least, f"a whole number from {least} up"

    def convert(self, node: Node, where: str, problems: Problems) -> Any:
        if not node.plain or not re.fullmatch(r"\+?[0-9]{1,15}(\.0*)?", node.value) or float(node.value) < self.least:
            raise Wrong
        return int(float(node.value))

    def schema(self) -> dict[str, Any]:
        return {"type": "integer", "minimum": self.least}


class Version(Count):
    def convert(self, node: Node, where: str, problems: Problems) -> Any:
        if (version := super().convert(node, where, problems)) != 1:
            raise Wrong(f"is {version}, and this holdout-guard reads version 1: upgrade it, or correct the number")
        return version

    def schema(self) -> dict[str, Any]:
        return {"const": 1}


class Positive(Shape):
    expected = "a number above 0"

    def convert(self, node: Node, where: str, problems: Problems) -> Any:
        try:
            number = float(node.value)
        except ValueError:
            raise Wrong from None
        if not node.plain or not 0 < number < float("inf"):
            raise Wrong
        return number

    def schema(self) -> dict[str, Any]:
        return {"type": "number", "exclusiveMinimum": 0}


class ListOf(Shape):
    kind, expected = "list", "a list, as in [one, two]"

    def __init__(self, item: Shape, least: int = 0) -> None:
        self.item, self.least = item, least

    def convert(self, node: Node, where: str, problems: Problems) -> Any:
        if len(node.value) < self.least:
            raise Wrong("cannot be empty")
        return [self.item.check(item, f"{where}[{number}]", problems) for number, item in enumerate(node.value)]

    def schema(self) -> dict[str, Any]:
        return {"type": "array", "items": self.item.schema(), **({"minItems": self.least} if self.least else {})}


class OneOrMore(ListOf):
    def check(self, node: Node, where: str, problems: Problems) -> Any:
        if node.kind == "list":
            return super().check(node, where, problems)
        return [self.item.check(node, where, problems)]

    def schema(self) -> dict[str, Any]:
        return {"anyOf": [self.item.schema(), super().schema()]}


class MapOf(Shape):
    """Keys that the user chooses."""

    kind, expected = "map", "a mapping of names"

    def __init__(self, key: Text, value: Shape, least: int = 0) -> None:
        self.key, self.value, self.least = key, value, least

    def convert(self, node: Node, where: str, problems: Problems) -> Any:
        if len(node.value) < self.least:
            raise Wrong(f"needs at least {self.least} entries")
        checked = {}
        for key, value in _distinct(node, where, problems, fold=False).values():
            name = self.key.check(key, f"a name in {where}", problems)
            checked[name] = self.value.check(value._replace(line=key.line), f"{where}.{key.value}", problems)
        return checked

    def schema(self) -> dict[str, Any]:
        least = {"minProperties": self.least} if self.least else {}
        names = self.key.schema()
        return {"type": "object", "propertyNames": names, "additionalProperties": self.value.schema(), **least}


class Record(Shape):
    """Keys that we choose, each with its shape and its description."""

    kind = "map"

    def __init__(self, fields: Mapping[str, tuple[Shape, str]], required: tuple[str, ...] = ()) -> None:
        self.fields, self.required = fields, required
        self.expected = f"a mapping with keys such as {', '.join(list(fields)[:3])}"

    def convert(self, node: Node, where: str, problems: Problems) -> Any:
        checked: dict[str, Any] = {LINE: node.line}
        for name, (key, value) in _distinct(node, where, problems, fold=True).items():
            if name not in self.fields:
                hint = f"the nearest valid key is {self._nearest(name)!r}"
                problems.append((key.line, f"unknown key {key.value!r} in {where or 'the file'}; {hint}"))
            elif not value.is_null:
                checked[name] = self.fields[name][0].check(value, f"{where}.{name}".lstrip("."), problems)
        missing = (name for name in self.required if name not in checked)
        problems.extend((node.line, f"{where or 'the file'} needs the key {name!r}") for name in missing)
        return checked

    def _nearest(self, name: str) -> str:
        from difflib import get_close_matches

        return get_close_matches(name[:60], self.fields, n=1, cutoff=0)[0]

    def schema(self) -> dict[str, Any]:
        properties = {name: {"description": text, **shape.schema()} for name, (shape, text) in self.fields.items()}
        required = {"required": list(self.required)} if self.required else {}
        return {"type": "object", "properties": properties, **required, "additionalProperties": False}


def _distinct(node: Node, where: str, problems: Problems, *, fold: bool) -> dict[str, tuple[Node, Node]]:
    pairs: dict[str, tuple[Node, Node]] = {}
    for key, value in node.value:
        name = key.value.strip().lower() if fold else key.value.strip()
        if name in pairs:
            first = pairs[name][0].line
            problems.append(
                (key.line, f"duplicate key {name!r} in {where or 'the file'}; the first is on line {first}")
            )
        else:
            pairs[name] = key, value
    return pairs
