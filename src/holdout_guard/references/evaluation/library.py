"""What the standard libraries do with paths, strings and containers, under the names that the languages share."""

import re
from collections.abc import Mapping, Sequence
from itertools import islice, product

from holdout_guard.core.wording import word_set
from holdout_guard.references.evaluation.values import (
    ANYTHING,
    MOST_ALTERNATIVES,
    List,
    Record,
    String,
    Unknown,
    Value,
    elements,
    fields_of,
    strings,
    text_of,
    union,
)
from holdout_guard.references.paths import LONGEST_PATH, ROOT, SCRATCH, UNKNOWN, normal

_JOINING = re.compile(r"[jJ]oin(?:path)?|(?:Pure)?(?:Posix|Windows)?Path|Combine|here|resolve")
_FORMATTING = re.compile(r"format|[sS]printf")
_KEEPING = word_set(
    "str fspath absolute abspath realpath normpath expanduser as_posix to_string to_owned as_str into unwrap clone "
    "toString normalize fileURLToPath lower strip list tuple set frozenset sorted iter tqdm glue freeze"
)
_REWRITING = word_set("glob rglob with_name with_suffix replace dirname Dir URL paste0 concat $words")
_CONTAINERS = word_set("items entries keys values enumerate zip dict")
TEMPORARY = re.compile(r"mkdtemp|mkdtempSync|gettempdir|TemporaryDirectory|tmpdir|tempdir|TempDir|mktemp|tmp_path")
# These look at a path, or print it, and do not open it.
INSPECTING = re.compile(r"(?:starts|ends)_?[wW]ith|includes|is_relative_to|samefile|exists(?:Sync)?|mkdir|makedirs")
PRINTING = re.compile(r"[eFf]?[pP]rint(?:ln|f)?|Errorf|panic|stop|(?:console|_?log(?:g\w+)?)\.\w+|ignore_patterns")
RUNNING = re.compile(r"system2?|[pP]open|run|(?:check_)?call|check_output|(?:exec|spawn)(?:File)?(?:Sync)?|Command")
DECLARING_OPTIONS = re.compile(r"add_argument|(?:required|add_)?[oO]ption|DEFINE_string|StringVar|Argument|[fF]ield")
_FIELD = re.compile(r"\{(\w*+)[^{}]{0,20}\}|%[sdv]")


def concatenated(parts: Sequence[Value], glue: str = "") -> Value:
    if not glue and any(isinstance(atom, List) for part in parts for atom in part):
        return (List(item for part in parts for item in elements(part)),)
    if all(isinstance(atom, Unknown) and atom.text == UNKNOWN for part in parts for atom in part):
        return ANYTHING if parts else (String(""),)
    choices = islice(product(*map(strings, parts)), 8 * MOST_ALTERNATIVES)
    return union((_made_from(choice, glue.join(part.text for part in choice)),) for choice in choices)


def _made_from(parts: Sequence[String], text: str) -> String:
    if ROOT in text[1:] and " " not in text:  # A join starts again at an absolute part.
        text = text[text.rindex(ROOT) :]
    reach = next((part.reach for part in parts if part.reach), None)
    chosen_at = next((part.chosen_at for part in parts if part.chosen_at), None)
    return String(text[: 20 * LONGEST_PATH], reach, chosen_at)


def _text(text: str) -> Value:
    return (String(text),)


def parent(path: Value, levels: int = 1) -> Value:
    return concatenated([path, _text("/".join([".."] * levels))], "/")


def attribute(path: String, name: str) -> Value:
    """The properties of a path object, and the `value` of an enumeration's member."""
    last = "".join(normal(path.text)[-1:])
    if name in ("name", "stem"):
        return (String(last if name == "name" else last.rsplit(".", 1)[0], path.reach),)
    if name == "parents":
        return (List(parent((path,), levels) for levels in range(1, 8)),)
    return parent((path,)) if name == "parent" else (path,) if name == "value" else ANYTHING


def builds(name: str) -> bool:
    """Whether the function only makes a value of its arguments, which are then parts and not paths of their own."""
    is_listed = name in _KEEPING or name in _REWRITING or name in _CONTAINERS
    return is_listed or bool(_JOINING.fullmatch(name) or _FORMATTING.fullmatch(name))


def built(name: str, receiver: Value | None, arguments: list[Value], keywords: Mapping[str, Value]) -> Value | None:
    """None if the call is not what its name suggests, as with `glob.glob`, which opens what it is given."""
    own = receiver if receiver and any(not isinstance(atom, Unknown) for atom in receiver) else None
    subject, *rest = [own, *arguments] if own else arguments or [receiver or ANYTHING]
    if _JOINING.fullmatch(name):
        return _joined(name, receiver if name == "joinpath" or not arguments else own, arguments)
    if _FORMATTING.fullmatch(name):
        return union(_formatted(template, rest, keywords) for template in strings(subject))
    if name in _KEEPING:
        return subject
    if name in _CONTAINERS:
        return _container(name, subject, rest, keywords)
    if name == "$words":  # The shell's splitting of a list, at spaces or commas.
        texts = (text for argument in arguments for item in elements(argument) for text in strings(item))
        return (List((one._replace(text=word),) for one in texts for word in re.split("[ ,]", one.text, maxsplit=50)),)
    if name in ("dirname", "Dir"):
        return parent(subject)
    if name in ("paste0", "concat"):
        return concatenated([subject, *rest])
    if name == "URL":
        return concatenated([parent(rest[0]), subject], "/") if rest else subject
    if not receiver or not arguments or any(isinstance(atom, Unknown) and atom.keys == ("glob",) for atom in receiver):
        return None
    paths, given = strings(receiver), strings(arguments[-1])
    if name == "replace":
        old = text_of(arguments[0])
        return tuple(_made_from([one, new], one.text.replace(old, new.text)) for one in paths for new in given)
    if name == "with_suffix":
        return concatenated([tuple(one._replace(text=re.sub(r"\.\w+$", "", one.text)) for one in paths), arguments[0]])
    between = {"glob": ".", "rglob": "**", "with_name": ".."}.get(name)
    return concatenated([receiver, _text(between), arguments[0]], "/") if between else None


def _joined(name: str, receiver: Value | None, arguments: list[Value]) -> Value:
    if name == "join" and receiver and len(arguments) == 1:  # a list and a separator, in either order
        glue, items = (arguments[0], receiver) if isinstance(receiver[0], List) else (receiver, arguments[0])
        return concatenated(elements(items), text_of(glue))
    parts = [receiver, *arguments] if receiver else arguments
    if len(parts) == 1 and not receiver:  # Even a bare word is now known to be a path.
        paths = (one._replace(text=f"./{one.text}") if one.text.isalnum() else one for one in strings(parts[0]))
        return tuple(paths)
    return concatenated(parts, "/") if parts else _text(".")


def _formatted(template: String, values: Sequence[Value], named: Mapping[str, Value]) -> Value:
    remaining, done = iter(values), 0
    parts: list[Value] = []
    for field in islice(_FIELD.finditer(template.text), 20):
        if field[1] and field[1].isdigit():
            value = values[int(field[1])] if int(field[1]) < len(values) else ANYTHING
        else:
            value = named.get(field[1], ANYTHING) if field[1] else next(remaining, ANYTHING)
        parts += [_text(template.text[done : field.start()]), tuple(strings(value))]
        done = field.end()
    return concatenated([*parts, (template._replace(text=template.text[done:]),)])


def _container(name: str, subject: Value, rest: Sequence[Value], keywords: Mapping[str, Value]) -> Value:
    fields = fields_of(subject)
    pairs = [(_text(key), value) for key, value in fields.items()]
    if name == "dict":
        return (Record({**fields, **keywords}.items()),)
    if name == "zip":
        columns = [elements(column) for column in (subject, *rest)]
        rows = range(max(map(len, columns)))
        return (List((List(column[row % len(column)] if column else ANYTHING for column in columns),) for row in rows),)
    if name == "enumerate" or not fields:
        pairs = [(ANYTHING, item) for item in elements(subject)]
    return (
        List(key if name == "keys" else value if name == "values" else (List([key, value]),) for key, value in pairs),
    )


def changed(name: str, receiver: Value, arguments: Sequence[Value]) -> Value | None:
    """The methods that fill a list or a dictionary, and `split`. None for any other."""
    match name, receiver, arguments:
        case "append" | "push" | "add" | "extend", [List() as items], [first, *_]:
            items.items += (elements(first) if name == "extend" else arguments)[: 1000 - len(items.items)]
        case "update", [Record() as record], [[Record() as other]]:
            record.fields |= other.fields
        case "split", [String() as text], [[String(separator)]] if separator and not text.reach:
            return (List((text._replace(text=part),) for part in text.text.split(separator, 50)),)
        case _:
            return None
    return ANYTHING


def temporary_folder(name: str) -> Value | None:
    return _text(SCRATCH) if TEMPORARY.fullmatch(name) else None
