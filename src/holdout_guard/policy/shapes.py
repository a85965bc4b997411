"""Shapes that YAML nodes are checked against. Each also states itself as JSON Schema."""

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

from holdout_guard.content.formats.yaml_nodes import Node
from holdout_guard.policy import LINE

Problems = list[tuple[int, str]]
_TRUTH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


class Wrong(ValueError):
    """A scalar does not fit; with no text of its own, the shape's `expected` says why."""


class NodeShape(ABC):
    kind = "scalar"
    expected = "text"

    def check(self, node: Node, where: str, problems: Problems) -> Any:
        """Returns the node's value, or None once its faults have been added to `problems`."""
        try:
            if node.kind != self.kind or node.is_null:
                raise Wrong
            return self.convert(node, where, problems)
        except Wrong as wrong:
            fault = str(wrong) or f"must be {self.expected}, not {_shown(node)}"
            problems.append((node.line, f"{where} {fault}"))
            return None

    @abstractmethod
    def convert(self, node: Node, where: str, problems: Problems) -> Any:
        """Returns the value of a node that is of the right kind, or raises Wrong."""

    @abstractmethod
    def schema(self) -> dict[str, Any]: ...


def _shown(node: Node) -> str:
    if node.kind == "list":
        return "a list"
    if node.kind != "scalar":
        return "a mapping"
    if node.is_null:
        return "empty"
    start = repr(node.value[:60])
    return start if node.plain else f"{start} in quotes"


class SomeText(NodeShape):
    def __init__(self, pattern: str | None = None, expected: str = "text") -> None:
        self.pattern = pattern
        self.expected = expected

    def convert(self, node: Node, where: str, problems: Problems) -> Any:
        text = node.value.strip()
        if not text or (self.pattern and not re.fullmatch(self.pattern, text)):
            raise Wrong
        return text

    def schema(self) -> dict[str, Any]:
        return {"type": "string", "pattern": f"^({self.pattern})$" if self.pattern else r"\S"}


class PublicKey(SomeText):
    """An age or SSH key, less its comment. A wrong value is never quoted, since it may be the secret."""

    def __init__(self) -> None:
        super().__init__(r"age1[0-9a-z]+|ssh-(ed25519|rsa) [A-Za-z0-9+/=]+( .*)?")

    def convert(self, node: Node, where: str, problems: Problems) -> Any:
        try:
            return " ".join(super().convert(node, where, problems).split()[:2])
        except Wrong:
            raise Wrong("must be a public key, which starts with age1, ssh-ed25519 or ssh-rsa") from None


class SingleValue(NodeShape):
    """A value to compare with a table's cell, kept as it was written."""

    expected = "a single value"

    def convert(self, node: Node, where: str, problems: Problems) -> Any:
        return node.value

    def schema(self) -> dict[str, Any]:
        return {"type": ["string", "number", "boolean"]}


class Regex(SomeText):
    def convert(self, node: Node, where: str, problems: Problems) -> Any:
        import warnings

        super().convert(node, where, problems)
        counts = [max(int(count), 1) for count in re.findall(r"\{(\d{1,12})", node.value)]
        if math.prod(counts) > 1_000_000:
            raise Wrong("repeats too much: its counts in braces multiply to over a million")
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                re.compile(node.value)
        except (re.error, RecursionError, OverflowError, ValueError) as error:
            raise Wrong(f"is not a regular expression: {error}") from None
        return node.value


class RegexWithGroup(Regex):
    def convert(self, node: Node, where: str, problems: Problems) -> Any:
        pattern = super().convert(node, where, problems)
        if not re.compile(pattern).groups:  # This is in the cache of `re` by now, and so gives no warning.
            raise Wrong(r"needs a group in parentheses around the key, as in '^(P\d+)_'")
        return pattern


class FieldOrFalse(SomeText):
    """A field's name, or `false`. No other word means false, since a column may well be called `No`."""

    def __init__(self) -> None:
        super().__init__(expected="a field's name, or false")

    def convert(self, node: Node, where: str, problems: Problems) -> Any:
        word = node.value.lower() if node.plain else None
        if word == "true":
            raise Wrong
        return False if word == "false" else super().convert(node, where, problems)

    def schema(self) -> dict[str, Any]:
        return {"anyOf": [super().schema(), {"const": False}]}


class RepositoryPath(SomeText):
    def __init__(self, *, one_file: bool = False, root_allowed: bool = False) -> None:
        super().__init__(expected="a path from the repository's root")
        self.one_file = one_file
        self.root_allowed = root_allowed

    def convert(self, node: Node, where: str, problems: Problems) -> Any:
        text = super().convert(node, where, problems).replace("\\", "/")
        names = [name for name in text.split("/") if name not in ("", ".")]
        has_drive = text[1:3] == ":/"
        leads_outside = ".." in names or has_drive or text.startswith("~/")
        if leads_outside or "\0" in text or "\n" in text:
            raise Wrong(f"must stay inside the repository and start from its root, not {text!r}")
        if any(name.lower() == ".git" for name in names):
            raise Wrong(f"cannot be inside .git: {text!r}")
        if not names and not self.root_allowed:
            raise Wrong("cannot be the whole repository")
        if self.one_file and (text.endswith("/") or "*" in text):
            raise Wrong(f"must name one file, not {text!r}")
        path = "/".join(names)
        return f"{path}/" if path and text.endswith("/") else path


class Choice(NodeShape):
    def __init__(self, *choices: str) -> None:
        self.choices = choices
        self.expected = f"one of {', '.join(choices)}"

    def convert(self, node: Node, where: str, problems: Problems) -> Any:
        choice = node.value.strip().lower()
        if choice not in self.choices:
            raise Wrong
        return choice

    def schema(self) -> dict[str, Any]:
        return {"enum": list(self.choices)}


class TrueOrFalse(NodeShape):
    expected = "true or false"

    def convert(self, node: Node, where: str, problems: Problems) -> Any:
        if not node.plain or node.value.lower() not in _TRUTH:
            raise Wrong
        return _TRUTH[node.value.lower()]

    def schema(self) -> dict[str, Any]:
        return {"type": "boolean"}


class WholeNumber(NodeShape):
    def __init__(self, least: int = 0) -> None:
        self.least = least
        self.expected = f"a whole number from {least} up"

    def convert(self, node: Node, where: str, problems: Problems) -> Any:
        if not node.plain or not re.fullmatch(r"\+?[0-9]{1,15}(\.0*)?", node.value):
            raise Wrong
        number = int(float(node.value))
        if number < self.least:
            raise Wrong
        return number

    def schema(self) -> dict[str, Any]:
        return {"type": "integer", "minimum": self.least}


class Version(WholeNumber):
    def convert(self, node: Node, where: str, problems: Problems) -> Any:
        version = super().convert(node, where, problems)
        if version != 1:
            raise Wrong(f"is {version}, and this holdout-guard reads version 1: upgrade it, or correct the number")
        return version

    def schema(self) -> dict[str, Any]:
        return {"const": 1}


class PositiveNumber(NodeShape):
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


class ListOf(NodeShape):
    kind = "list"
    expected = "a list, as in [one, two]"

    def __init__(self, item: NodeShape, least: int = 0) -> None:
        self.item = item
        self.least = least

    def convert(self, node: Node, where: str, problems: Problems) -> Any:
        if len(node.value) < self.least:
            raise Wrong("cannot be empty")
        return [self.item.check(item, f"{where}[{number}]", problems) for number, item in enumerate(node.value)]

    def schema(self) -> dict[str, Any]:
        schema: dict[str, Any] = {"type": "array", "items": self.item.schema()}
        if self.least:
            schema["minItems"] = self.least
        return schema


class OneOrMore(ListOf):
    """A list, or a single item that stands for a list of one."""

    def check(self, node: Node, where: str, problems: Problems) -> Any:
        if node.kind == "list":
            return super().check(node, where, problems)
        return [self.item.check(node, where, problems)]

    def schema(self) -> dict[str, Any]:
        return {"anyOf": [self.item.schema(), super().schema()]}


class MapOf(NodeShape):
    """A mapping whose keys the user chooses."""

    kind = "map"
    expected = "a mapping of names"

    def __init__(self, key: SomeText, value: NodeShape, least: int = 0) -> None:
        self.key = key
        self.value = value
        self.least = least

    def convert(self, node: Node, where: str, problems: Problems) -> Any:
        if len(node.value) < self.least:
            raise Wrong(f"needs at least {self.least} entries")
        checked = {}
        for key, value in _distinct(node, where, problems, fold=False).values():
            name = self.key.check(key, f"a name in {where}", problems)
            checked[name] = self.value.check(value._replace(line=key.line), f"{where}.{key.value}", problems)
        return checked

    def schema(self) -> dict[str, Any]:
        schema: dict[str, Any] = {
            "type": "object",
            "propertyNames": self.key.schema(),
            "additionalProperties": self.value.schema(),
        }
        if self.least:
            schema["minProperties"] = self.least
        return schema


class FixedKeys(NodeShape):
    """A mapping whose keys we choose, each with its shape and its description.

    It must have all the keys of `required`, and exactly one of the two of `one_of`.
    """

    kind = "map"

    def __init__(
        self,
        fields: Mapping[str, tuple[NodeShape, str]],
        required: tuple[str, ...] = (),
        one_of: tuple[str, str] | None = None,
    ) -> None:
        self.fields = fields
        self.required = required
        self.one_of = one_of
        self.expected = f"a mapping with keys such as {', '.join(list(fields)[:3])}"

    def convert(self, node: Node, where: str, problems: Problems) -> Any:
        checked: dict[str, Any] = {LINE: node.line}
        for name, (key, value) in _distinct(node, where, problems, fold=True).items():
            if name not in self.fields:
                hint = f"the nearest valid key is {self._nearest(name)!r}"
                problems.append((key.line, f"unknown key {key.value!r} in {where or 'the file'}; {hint}"))
            elif not value.is_null:
                shape, _ = self.fields[name]
                checked[name] = shape.check(value, f"{where}.{name}".lstrip("."), problems)
        for name in self.required:
            if name not in checked:
                problems.append((node.line, f"{where or 'the file'} needs the key {name!r}"))
        if self.one_of:
            usual, other = self.one_of
            if usual not in checked and other not in checked:
                problems.append((node.line, f"{where} needs the key {usual!r}, or {other!r} in its place"))
            elif usual in checked and other in checked:
                problems.append((node.line, f"{where} has both {usual!r} and {other!r}; keep one, or make two entries"))
        return checked

    def _nearest(self, name: str) -> str:
        from difflib import get_close_matches

        return get_close_matches(name[:60], self.fields, n=1, cutoff=0)[0]

    def schema(self) -> dict[str, Any]:
        properties = {name: {"description": text, **shape.schema()} for name, (shape, text) in self.fields.items()}
        schema: dict[str, Any] = {"type": "object", "properties": properties}
        if self.required:
            schema["required"] = list(self.required)
        if self.one_of:
            schema["oneOf"] = [{"required": [name]} for name in self.one_of]
        schema["additionalProperties"] = False
        return schema


def _distinct(node: Node, where: str, problems: Problems, *, fold: bool) -> dict[str, tuple[Node, Node]]:
    """Returns a mapping's keys and values by name, and reports each repeated key. `fold` ignores letter case."""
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
