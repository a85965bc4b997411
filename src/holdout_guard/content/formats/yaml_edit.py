"""Adds to a YAML file in place, so that its comments and layout stay as their author left them."""

import json
import re
from collections.abc import Sequence
from typing import Any

import yaml

from holdout_guard.core.errors import UsageError

_WORDS = {"true", "false", "yes", "no", "on", "off", "null", "y", "n"}


class Block(dict[str, Any]):
    """A mapping to be written a key a line. Any other is written in braces."""


class Document:
    def __init__(self, text: str, path: str) -> None:
        self.text = text if text.endswith("\n") else f"{text}\n"
        self.path = path

    def put(self, keys: Sequence[Any], value: Any) -> None:
        """Set the value at `keys`, making the mappings on the way."""
        self._edit(keys, value, extend=False)

    def extend(self, keys: Sequence[Any], items: Sequence[Any]) -> None:
        if items:
            self._edit(keys, list(items), extend=True)

    def _edit(self, keys: Sequence[Any], value: Any, *, extend: bool) -> None:
        # Through JSON, so that values which an alias shares become separate.
        expected = json.loads(json.dumps(yaml.safe_load(self.text), default=str))
        _apply(expected, keys, json.loads(json.dumps(value)), extend)
        text = self._edited(yaml.compose(self.text), keys, value, extend)
        try:
            right = json.loads(json.dumps(yaml.safe_load(text), default=str)) == expected
        except yaml.YAMLError:
            right = False
        if not right:
            place = ".".join(map(str, keys))
            raise UsageError(
                f"{self.path}: {place} is shared through a YAML anchor, or laid out in a way that cannot be "
                f"edited safely; {'add' if extend else 'set it to'} {flow(value)} by hand"
            )
        self.text = text

    def _edited(self, node: Any, keys: Sequence[Any], value: Any, extend: bool) -> str:
        if isinstance(keys[0], int):
            return self._edited(node.value[keys[0]], keys[1:], value, extend)
        pair = next(((k, v) for k, v in node.value if _same_key(k.value, keys[0], node)), None)
        for key in reversed(keys[1:]) if pair is None or isinstance(pair[1], yaml.ScalarNode) else ():
            value, extend = Block({key: value}) if isinstance(value, Block) else {key: value}, False
        if pair is None:
            return self._added(node, f"{flow(keys[0])}: {flow(value)}", _pair_lines(keys[0], value))
        key, child = pair
        if keys[1:] and not isinstance(child, yaml.ScalarNode):
            return self._edited(child, keys[1:], value, extend)
        if extend and isinstance(child, yaml.SequenceNode):
            return self._added(child, ", ".join(map(flow, value)), [f"- {flow(item)}" for item in value])
        end = max(_end(child), self.text.find(":", key.end_mark.index) + 1)
        return f"{self.text[: key.end_mark.index]}: {flow(value)}{self.text[end:]}"

    def _added(self, node: Any, inline: str, lines: list[str]) -> str:
        if node.flow_style:
            at = _last_end(node) if node.value else node.end_mark.index - 1
            return f"{self.text[:at]}{', ' if node.value else ''}{inline}{self.text[at:]}"
        at = self.text.index("\n", _end(node) - 1) + 1
        if isinstance(node, yaml.MappingNode):
            column = node.value[0][0].start_mark.column
        else:
            dash = self.text.rfind("-", 0, node.value[0].start_mark.index)
            column = dash - self.text.rfind("\n", 0, dash) - 1
        return self.text[:at] + "".join(f"{' ' * column}{line}\n" for line in lines) + self.text[at:]


def _same_key(written: str, wanted: str, node: yaml.Node) -> bool:
    return written == wanted or (written.lower() == wanted and all(key.value != wanted for key, _ in node.value))


def _apply(data: Any, keys: Sequence[Any], value: Any, extend: bool) -> None:
    if isinstance(keys[0], int):
        _apply(data[keys[0]], keys[1:], value, extend)
        return
    key = keys[0] if keys[0] in data else next((name for name in data if name.lower() == keys[0]), keys[0])
    if keys[1:]:
        data[key] = data.get(key) or {}
        _apply(data[key], keys[1:], value, extend)
    else:
        data[key] = [*(data.get(key) or ()), *value] if extend else value


def _end(node: Any) -> int:
    """Where a node's own text ends. A block's end mark lies after the comments that follow it."""
    return int(node.end_mark.index) if isinstance(node, yaml.ScalarNode) or node.flow_style else _last_end(node)


def _last_end(node: Any) -> int:
    last = node.value[-1]
    return max(map(_end, last)) if isinstance(last, tuple) else _end(last)


def _pair_lines(key: str, value: Any) -> list[str]:
    if isinstance(value, Block):
        return [f"{flow(key)}:", *(f"  {line}" for pair in value.items() for line in _pair_lines(*pair))]
    if isinstance(value, list) and value and (isinstance(value[0], dict) or len(flow(value)) > 100):
        return [f"{flow(key)}:", *(f"  - {flow(item)}" for item in value)]
    return [f"{flow(key)}: {flow(value)}"]


def flow(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{flow(key)}: {flow(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(flow, value)) + "]"
    if isinstance(value, float):
        return f"{value:.12f}".rstrip("0").removesuffix(".")
    if not isinstance(value, str):
        return json.dumps(value)
    if re.fullmatch(r"(?:[^\W\d]|\.[a-z]+[-./])[\w./ -]*(?<! )", value) and value.lower() not in _WORDS:
        return value
    return yaml.safe_dump(value, default_style='"', allow_unicode=True, width=1 << 30).strip()
