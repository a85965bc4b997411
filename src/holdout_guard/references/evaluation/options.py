"""Evaluates the declaration of a program's option, as with argparse, click, commander or a data class's `field`."""

from holdout_guard.references import syntax
from holdout_guard.references.evaluation.choices import judged_choice
from holdout_guard.references.evaluation.functions import apply
from holdout_guard.references.evaluation.settings import POSITIONAL
from holdout_guard.references.evaluation.state import Evaluation
from holdout_guard.references.evaluation.values import (
    Closure,
    Site,
    Slot,
    String,
    Unknown,
    Value,
    atoms_of,
    elements,
    text_of,
    union,
)
from holdout_guard.references.hints import role_of
from holdout_guard.references.syntax import Call, Node

_GIVING_VALUES = ("default", "choices", "const", "type", "default_factory")


def declare_option(state: Evaluation, node: Call, outer: Slot) -> Value:
    """Records an option, and returns what it may be: what a command gives it, its default, or one of its choices."""
    keywords = _keywords(node)
    texts = [part.text for part in node.arguments if isinstance(part, syntax.Text)]
    flags = _flags(texts)
    # With no flag, as in `split = Argument("test")`, the first argument is the default of the variable.
    starts_with_name = bool(flags) or not outer.label

    names = [text_of(state.value(part)) for key, part in keywords if key == "dest"]
    if flags:
        names += sorted(flags, key=len, reverse=True)
    elif starts_with_name and texts:
        names.append(texts[0])

    by_position = node.arguments[1:] if starts_with_name else node.arguments
    parts = [part for key, part in keywords if key in _GIVING_VALUES]
    parts += [part for part in by_position if not isinstance(part, syntax.Pairs)]
    slot = outer.inside(names[0], role_of(names[0])) if names else outer
    defaults = _defaults(state, node, parts, slot)

    given = union(state.given.get((name,)) for name in names)
    if not given and not flags:
        given = state.given.get(POSITIONAL)
    if names:
        defaults = _record(state, names[0], defaults, given)
    return given or (*defaults, Unknown())


def _keywords(node: Call) -> list[tuple[str, Node]]:
    """Returns the call's keywords, and the fields of an object that stands for them, as in JavaScript."""
    keywords = list(node.keywords)
    for part in node.arguments:
        if isinstance(part, syntax.Pairs):
            for key, value in zip(part.keys, part.values, strict=True):
                keywords.append(("".join(syntax.spelling(key)), value))
    return keywords


def _flags(texts: list[str]) -> list[str]:
    """Returns the flags in texts such as `--split` and `-s, --split <name>`."""
    flags = []
    for text in texts:
        first_words = text.replace(",", " ").split()[:2]
        flags += [word for word in first_words if word.startswith("-")]
    return flags


def _defaults(state: Evaluation, node: Call, parts: list[Node], slot: Slot) -> Value:
    """Evaluates the defaults and the choices. A function among them is called, since it makes the default."""
    found: list[Value] = []
    for atom in union(judged_choice(state, part, slot) for part in parts if not _is_help_or_flag(part)):
        if isinstance(atom, Closure):
            found.append(apply(state, atom, [], {}, Site(node, slot)))
        else:
            found.append((atom,))
    return union(found)


def _is_help_or_flag(node: Node) -> bool:
    return isinstance(node, syntax.Text) and (" " in node.text or node.text.startswith("-"))


def _record(state: Evaluation, name: str, defaults: Value, given: Value) -> Value:
    """Stores an option's values under the name by which the code reads it, and returns its defaults' strings."""
    texts = tuple(atom for atom in atoms_of(elements(defaults)) if isinstance(atom, String))
    if any(state.keeps_default(atom.text) for atom in texts):
        state.options.add((name,), texts)
    if given:
        state.given.add((name,), given)
    return texts
