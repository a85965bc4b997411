"""Works out the tests by which code picks among the names of a listing, such as `name.endswith(".csv")`."""

import posixpath
import re
from collections.abc import Callable, Iterable
from fnmatch import fnmatchcase
from typing import TypeGuard

from holdout_guard.content.file_types import PROGRAMS, is_media, language_of
from holdout_guard.core.errors import CannotCheck
from holdout_guard.core.patterns import TimedPattern
from holdout_guard.core.wording import word_set
from holdout_guard.references.evaluation.listings import LibraryCall
from holdout_guard.references.evaluation.values import (
    ANYTHING,
    Atom,
    Dictionary,
    List,
    Listed,
    String,
    Value,
    atoms_of,
    elements,
    fields_of,
    listed_in,
    union,
)
from holdout_guard.source.paths import UNKNOWN, has_hole, normal

Test = Callable[[str, str], bool]  # takes a listed name and what it is tested against, both in lower case

TRUE = "True"
_SAME = word_set("stat lstat statsync lstatsync upper casefold tolowercase rstrip relpath relativeto")
_PICKING = word_set("sample choice choices reversed natsorted array asarray permutation islice next dataframe series")
_KINDS = {"isdir": True, "isdirectory": True, "isfile": False}
_LONGEST_SLICE = 12


def verdict(holds: bool, listed: Listed) -> Value:
    return (String(TRUE if holds else "", listed=listed),)


def decided(value: Value) -> bool | None:
    """Returns whether a value that depends on a listed name is true, or None if that is not known."""
    if value and all(isinstance(atom, String) and atom.listed for atom in value):
        return any(string.text for string in listed_in(value))
    return None


def equal(left: Value, right: Value) -> Value | None:
    """Compares two values, or one with the items of the other. Returns None unless one of them is a listed name."""
    if _is_listed(left):
        return _tested(left, right, str.__eq__)
    if _is_listed(right):
        return _tested(right, left, str.__eq__)
    return None


def parts(owner: Value, key: str) -> Value:
    return union(_part(atom, key) or () for atom in owner if isinstance(atom, String) and atom.listed)


def _part(string: String, key: str) -> Value | None:
    """Returns a property of a listed path. A slice, whose bounds are not kept, may be either end of its name."""
    name = _name_of(string)
    if key in ("path", "suffix", "suffixes"):
        return (string._replace(text=string.text if key == "path" else _split_suffix(name)[1]),)
    if key == "parts":
        return (List((string._replace(text=segment),) for segment in normal(string.text)),)
    if key == UNKNOWN or key.isdigit():
        lengths = range(1, min(len(name), _LONGEST_SLICE))
        return tuple(string._replace(text=end) for length in lengths for end in (name[:length], name[-length:]))
    return None


def applied(call: LibraryCall) -> Value | None:
    """Evaluates a call that tests, cuts up or picks listed names. Returns None for any other."""
    name = call.name.lower().replace("_", "")
    # A method has its subject for a receiver, and a module's function has it for its first argument.
    is_method = any(isinstance(atom, String | List | Dictionary) for atom in call.receiver)
    subject, *others = [call.receiver, *call.arguments] if is_method else (call.arguments or [()])
    other = others[0] if others else ()
    if not any(listed_in((*subject, *other))):
        return None
    if name in _PICKING:
        return subject
    if name in ("any", "all"):
        return any_or_all(elements(subject), needs_all=name == "all")
    if name in ("includes", "contains", "has"):
        found = _contains(subject, other)
        return negated(found) if found and "negated" in call.keywords else found
    if name in ("match", "search", "fullmatch") and _is_listed(other):
        pattern = fields_of(subject).get("pattern", subject)
        return matches(other, pattern, start=r"\A" * (name != "search"), end=r"\Z" * (name == "fullmatch"))
    if name == "filter" and any(isinstance(atom, String) for atom in other):  # that of `fnmatch`
        return kept(subject, lambda item: _tested(item, other, fnmatchcase))
    if name in ("remove", "discard"):
        keep_only(subject, kept(subject, lambda item: negated(equal(item, other) or ANYTHING)))
        return ANYTHING
    return _of_one_name(name, subject, other) if _is_listed(subject) else None


def _of_one_name(function: str, subject: Value, other: Value) -> Value | None:
    string = next(listed_in(subject))
    match function:
        case "startswith":
            return _tested(subject, other, str.startswith)
        case "endswith":
            return _tested(subject, other, str.endswith)
        case "fnmatch" | "fnmatchcase" | "match":
            return _tested(subject, other, lambda name, glob: fnmatchcase(f"/{name}", f"*/{glob}"))
        case "test":  # JavaScript's regular expressions are not read.
            return _tested(subject, (), str.__eq__)
        case "basename":
            return (string._replace(text=_name_of(string)),)
        case "extname":
            return _part(string, "suffix")
        case "splitext":
            return (List((string._replace(text=piece),) for piece in _split_suffix(string.text)),)
        case "split" | "rsplit" | "partition" | "rpartition":
            separator = next((atom.text for atom in other if isinstance(atom, String) and atom.text), "/")
            return (List((string._replace(text=piece),) for piece in string.text.split(separator)),)
    if function in _KINDS and string.listed:
        is_folder = string.listed.is_folder
        return ANYTHING if is_folder is None else verdict(is_folder == _KINDS[function], string.listed)
    return subject if function in _SAME else None


def matches(subject: Value, pattern: Value, start: str = "", end: str = "") -> Value:
    """Tests a listed name against a regular expression."""

    def is_match(name: str, expression: str) -> bool:
        return TimedPattern(f"(?i){start}(?:{expression}){end}").is_in(name, "a name")

    try:
        return _tested(subject, pattern, is_match, lowers=False)
    except CannotCheck:
        return _tested(subject, (), is_match)


def negated(value: Value) -> Value:
    holds = decided(value)
    string = next(listed_in(value), None)
    return verdict(not holds, string.listed) if holds is not None and string and string.listed else ANYTHING


def kept(names: Value, test: Callable[[Value], Value]) -> Value:
    """Returns the list of the names for which the test may hold."""
    return (List(item for item in elements(names) if not _is_listed(item) or decided(test(item)) is not False),)


def keep_only(names: Value, remaining: Value) -> None:
    """Applies a change to a list of names, which is also how `os.walk` is kept out of a folder."""
    staying = {string.listed for string in listed_in(remaining)}
    for string in listed_in(names):
        if string.listed and string.listed not in staying:
            string.listed.leave_out()


def any_or_all(items: list[Value], *, needs_all: bool) -> Value:
    verdicts = [decided(item) for item in items]
    deciding = not needs_all
    if deciding in verdicts:
        return items[verdicts.index(deciding)]
    return ANYTHING if None in verdicts else items[0]


def _contains(container: Value, item: Value) -> Value | None:
    if _is_listed(container):
        return _tested(container, item, str.__contains__)
    if all(isinstance(atom, String) for atom in container):
        return _tested(item, container, lambda name, text: name in text)
    return equal(item, container) or equal(union(elements(container)), item)


def _tested(subject: Value, against: Value, test: Test, *, lowers: bool = True) -> Value:
    """Says whether the test holds for any of the alternatives. If what it compares with is unknown, it casts doubt."""
    names = list(listed_in(subject))
    listed = names[0].listed if names else None
    if listed is None:
        return ANYTHING
    operands = [atom.text for atom in atoms_of(elements(against)) if _is_known(atom)]
    if not operands:
        listed.cast_doubt()
        return ANYTHING
    texts = ["/".join(normal(name.text.lower())) if "/" in name.text else name.text.lower() for name in names]
    try:
        holds = any(test(text, operand.lower() if lowers else operand) for text in texts for operand in operands)
    except re.error:
        return ANYTHING
    if not holds and _may_be_hidden_suffix(texts, operands):
        return ANYTHING
    return verdict(holds, listed)


def _is_known(atom: Atom) -> TypeGuard[String]:
    return isinstance(atom, String) and not has_hole(atom.text)


def _may_be_hidden_suffix(names: Iterable[str], operands: Iterable[str]) -> bool:
    """A file that git does not hold may have any suffix that data has."""
    suffixes = (operand for operand in operands if "." in operand[:-1] or is_media(operand))
    is_data = any(language_of(f"a{suffix}") not in PROGRAMS | {"prose"} for suffix in suffixes)
    return is_data and any(name.endswith(UNKNOWN) for name in names)


def _is_listed(value: Value) -> bool:
    return any(isinstance(atom, String) and atom.listed for atom in value)


def _name_of(string: String) -> str:
    segments = normal(string.text)
    return segments[-1] if segments else ""


def _split_suffix(path: str) -> tuple[str, str]:
    return (path, UNKNOWN) if path.endswith(UNKNOWN) else posixpath.splitext(path)
