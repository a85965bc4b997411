"""Translates the values of configuration files, the fields of tables, and plain text."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from holdout_guard.references import budget, syntax
from holdout_guard.references.languages.lexer import without_comments
from holdout_guard.references.languages.settings import TEMPLATE, Scalar, from_json, from_toml, from_yaml, near
from holdout_guard.references.syntax import Block, Node, Setting, Span, Text
from holdout_guard.references.tools import holds_commands, only_lists_paths

_HASH = re.compile(r"(?:sha\d{1,3}[:-])?[0-9a-fA-F]{32,128}")
_ABOUT_A_FILE = re.compile(r"(?i)sha-?\d*|md5|hash|checksum|digest|oid|path|file|[\W_]")
_LARGE_JSON = 1 << 17


def read_config(path: str, text: str, language: str, line: int = 1, needles: Sequence[str] = ()) -> Node:
    unparsed: list[Node] = []
    if language == "yaml":
        scalars, rejected = from_yaml(text)
        unparsed = [read_text(text.split("\n", rejected - 1)[-1], rejected)] if rejected else []
    elif language == "toml":
        scalars = list(from_toml(without_comments(text, language)))
    else:
        scalars = []
        for part, first in near(needles, text) if needles and len(text) > _LARGE_JSON else [(text, line)]:
            scalars += from_json(without_comments(part, "json") if "//" in part or "/*" in part else part, (), first)
    return Block((line, line), [*_settings(path, scalars), *unparsed])


def _settings(path: str, scalars: list[Scalar]) -> Iterator[Node]:
    """A path beside its hash is a record of the file, and does not lead to it."""
    hashed = {(one.parent, _subject(one.keys[-1])) for one in scalars if one.keys and _HASH.fullmatch(one.text)}
    for (parent, listed), group in groupby(scalars, lambda one: (one.parent, one.listed)):
        budget.current().spend()
        members = [one for one in group if not only_lists_paths(path, one.keys)]
        if listed:
            yield from _list(members)
            continue
        for one in members:
            budget.current().spend()
            key = one.keys[-1] if one.keys else ""
            if hashed and {(parent, ""), (parent, _subject(key))} & hashed:
                continue
            yield _command(one) if holds_commands(one.keys) else Setting(one.span, one.keys, _value(one))
            if "/" in key and not _HASH.fullmatch(one.text) and one.text not in ("true", "false"):
                yield Setting(one.span, one.keys[:-1], Text(one.span, key))


def _subject(key: str) -> str:
    """`labels_sha256` and `labels_path` are about the same thing; a bare `sha256` is about its whole object."""
    return _ABOUT_A_FILE.sub("", key).lower()


def _list(members: list[Scalar]) -> Iterator[Node]:
    if not members:
        return
    keys, span = members[0].keys, (members[0].span[0], members[-1].span[1])
    if not holds_commands(keys):
        yield Setting(span, keys, syntax.Items(span, list(map(_value, members))))
        return
    if words := [_value(one) for one in members if " " not in one.text]:
        yield syntax.Command(span, words)
    yield from (_command(one) for one in members if " " in one.text)


def _command(scalar: Scalar) -> Node:
    """A template's fields become the shell's variables, so that `${{ matrix.split }}` is the setting `split`."""
    fields = r"\$?\{\{[^{}]*?(\w*+)\W{0,9}?\}\}|\$\{(?:\w++\.)++(\w++)\}"
    return syntax.Code(scalar.span, "bash", re.sub(fields, lambda m: f"${{{m[1] or m[2] or '_'}}}", scalar.text))


def _value(scalar: Scalar) -> Node:
    if "\n" not in scalar.text:
        return _template(scalar.span, scalar.text)
    lines = enumerate(scalar.text.split("\n"), scalar.span[0])
    return Block(scalar.span, [_template((number, number), line.strip()) for number, line in lines])


def _template(span: Span, text: str) -> Node:
    """`${DATA:-evals/holdout}` and `${oc.env:DATA,evals/holdout}` may be their defaults."""
    budget.current().spend()
    parts: list[Node] = []
    done = 0
    for field in TEMPLATE.finditer(text):
        inside, *default = re.split(":-|,", field[0].strip("${}% "), maxsplit=1)
        name = syntax.Name(span, re.split("[.:]", inside)[-1])
        parts += [Text(span, text[done : field.start()]), syntax.Either(span, [name, *_texts(span, default)])]
        done = field.end()
    return syntax.Concat(span, [*parts, Text(span, text[done:])]) if parts else Text(span, text)


def _texts(span: Span, texts: Iterable[str]) -> list[Node]:
    return [Text(span, text.strip()) for text in texts]


def read_text(text: str, first: int = 1) -> Node:
    """Text in no known language is searched for paths alone."""
    lines = enumerate(without_comments(text, "text").split("\n"), first)
    return Block((first, first), [read_line(line.replace('\\"', '"'), number, table=False) for number, line in lines])


def read_line(line: str, number: int, *, table: bool) -> Node:
    """In a table only a whole field counts, and in a sentence only what is in quotes."""
    budget.current().spend()
    span, words = (number, number), line.split()
    if _HASH.search(line) or line.lstrip().startswith(("#", "//", ";", "%", "<!--", "-- ")):
        return Block(span)
    if sum(word.rstrip(".,:;").isalpha() for word in words) > 3:
        fields = re.split(r"[,\t;|]", line) if table and re.search(r'["\t]|\S[,;|]\S', line) else line.split('"')[1::2]
    elif table and len(words) > 2:
        fields = re.split(r"[,\t;|]", line)
    else:
        fields = re.split(r"""[\s,;|"'=()<>\[\]]""", line)
    return Block(span, [_template(span, field.strip("\"' \r")) for field in fields if re.search(r"[/\\.]", field)])


def keys_and_values(body: Node) -> Iterator[tuple[str, str]]:
    for part in body.parts if isinstance(body, Block) else ():
        if isinstance(part, Setting) and isinstance(part.value, Text):
            yield "".join(part.keys[-1:]), part.value.text
