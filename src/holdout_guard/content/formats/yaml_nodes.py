"""YAML as a tree of plain nodes that know their place.

Scalars stay text, so that the schema, not YAML's guess, decides whether `no` or `1.10` is a word.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from holdout_guard.core.errors import FormatError

MAX_DEPTH = 32
MAX_NODES = 500_000


class Node(NamedTuple):
    kind: str  # scalar, list or map
    value: Any  # text; a list of nodes; a list of (key node, value node)
    line: int
    plain: bool = False  # an unquoted scalar
    size: int = 1  # nodes, with aliases written out
    depth: int = 0

    @property
    def is_null(self) -> bool:
        return self.plain and self.value.lower() in ("", "~", "null")


def parse(text: str, path: str) -> Node:
    found = documents(text, path, MAX_NODES)
    if len(found) > 1:
        raise FormatError(path, found[1].line, "a second YAML document starts here; there may be only one")
    return found[0] if found else Node("map", [], 1)


def events(text: str) -> Iterator[Any]:
    import yaml

    yield from yaml.parse(text, Loader=getattr(yaml, "CSafeLoader", yaml.SafeLoader))


def documents(text: str, path: str, most: int) -> list[Node]:
    import yaml

    anchors: dict[str, Node] = {}
    top: list[Node] = []
    # The collections that are still open: kind, line, anchor, children.
    stack: list[tuple[str, int, str | None, list[Node]]] = [("list", 1, None, top)]
    try:
        for event in events(text):
            line, anchor = event.start_mark.line + 1 if event.start_mark else 1, getattr(event, "anchor", None)
            if isinstance(event, yaml.CollectionStartEvent):
                if len(stack) > MAX_DEPTH:
                    raise FormatError(path, line, f"nested more than {MAX_DEPTH} levels deep")
                stack.append(("map" if isinstance(event, yaml.MappingStartEvent) else "list", line, anchor, []))
                continue
            if isinstance(event, yaml.CollectionEndEvent):
                kind, line, anchor, children = stack.pop()
                node = _collection(kind, line, children, path, most)
            elif isinstance(event, yaml.ScalarEvent):
                node = Node("scalar", event.value, line, plain=not event.style)
            elif isinstance(event, yaml.AliasEvent):
                if anchor not in anchors:
                    raise FormatError(
                        path, line, "this alias names no anchor; put a value that starts with * in quotes"
                    )
                node = anchors[anchor]
            else:
                continue
            if node.size > 1 and len(stack) + node.depth > MAX_DEPTH + 1:
                raise FormatError(path, line, f"nested more than {MAX_DEPTH} levels deep")
            if anchor:
                anchors[anchor] = node
            stack[-1][3].append(node)
    except yaml.YAMLError as error:
        raise explained(error, text, path) from None
    _collection("list", 1, top, path, most)
    return [node for node in top if not node.is_null]


def _collection(kind: str, line: int, children: list[Node], path: str, most: int) -> Node:
    size = 1 + sum(child.size for child in children)
    if size > most:
        raise FormatError(path, line, f"more than {most:,} values, counting what aliases repeat")
    depth = 1 + max((child.depth for child in children), default=0)
    if kind == "list":
        return Node(kind, children, line, size=size, depth=depth)
    pairs, inherited = [], []
    for key, value in zip(children[::2], children[1::2], strict=True):
        sources = value.value if value.kind == "list" else [value]
        if key.kind != "scalar":
            raise FormatError(path, key.line, "a key must be a plain word")
        if key.value == "<<" and all(source.kind == "map" for source in sources):
            inherited += [pair for source in sources for pair in source.value]
        else:
            pairs.append((key, value))
    present = {key.value for key, _ in pairs}
    for key, value in inherited:
        if key.value not in present:
            present.add(key.value)
            pairs.append((key, value))
    return Node(kind, pairs, line, size=size, depth=depth)


def explained(error: Exception, text: str, path: str) -> FormatError:
    mark = getattr(error, "problem_mark", None)
    if mark is None:
        position = getattr(error, "position", 0)
        line = text.encode()[:position].count(b"\n") + 1
        return FormatError(path, line, f"not valid YAML: {getattr(error, 'reason', 'unreadable character')}")
    lines = text.split("\n")
    source = lines[min(mark.line, len(lines) - 1)]
    cause = f"not valid YAML: {getattr(error, 'problem', '')}"
    opened = getattr(error, "context_mark", None)
    if "\t" in source[: mark.column + 1]:
        cause += "; indent with spaces, not tabs"
    elif (stray := text.find("\xa0")) >= 0:
        cause += f"; line {text.count(chr(10), 0, stray) + 1} has a no-break space, which is not a space to YAML"
    elif source.startswith("```"):
        cause += "; remove the Markdown fence"
    elif source[mark.column : mark.column + 1] in ("@", "*") or "alias" in str(getattr(error, "context", "")):
        cause += '; put a value that starts with @ or * in quotes, as in "@owner"'
    elif opened and opened.line != mark.line:
        cause += f" (in what starts on line {opened.line + 1})"
    return FormatError(path, mark.line + 1, cause)
