"""What an expression may be. A value is a tuple of alternatives, each of which is an atom."""

from collections.abc import Iterable, Iterator, Set
from itertools import chain, islice
from typing import NamedTuple, TypeAlias

from holdout_guard.references.hints import Role
from holdout_guard.references.paths import UNKNOWN
from holdout_guard.references.syntax import Function, Import, Node, Spread

MOST_ALTERNATIVES = 48


class Slot(NamedTuple):
    """The place where an expression stands."""

    label: str = ""  # the variable, the functions and the keys around it, within its statement
    role: Role = Role.PLAIN

    def inside(self, name: str, role: Role = Role.PLAIN) -> "Slot":
        return Slot(f"{self.label} {name}", role)


class Site:
    """An expression of the file being checked, at which a reference would be reported."""

    __slots__ = ("node", "slot")

    def __init__(self, node: Node, slot: Slot) -> None:
        self.node, self.slot = node, slot


class Reach(NamedTuple):
    """Marks a value that is the set's path, or was read from it."""

    place: str
    file: str  # where the path was completed, and so has been reported or waived
    is_read: bool = False  # It is the data, and no longer the path.


class String(NamedTuple):
    text: str
    reach: Reach | None = None
    chosen_at: Site | None = None  # where the set's name was handed to the code that is now using it


class Unknown(NamedTuple):
    text: str = UNKNOWN  # what stands for it in a path
    reach: Reach | None = None
    keys: tuple[str, ...] = ()  # by which it was taken out of something unknown, such as options or settings


class List:
    def __init__(self, items: Iterable["Value"] = ()) -> None:
        self.items = list(items)


class Record:
    """A dictionary. Under the key UNKNOWN is what was stored under a key that is not known."""

    def __init__(self, fields: "Iterable[tuple[str, Value]]" = ()) -> None:
        self.fields = dict(fields)


class Instance(Record):
    pass


class Type(Record):
    """A class, whose fields each instance starts with."""


class Scope:
    def __init__(self, file: str, outer: "Scope | None" = None) -> None:
        self.file, self.outer = file, outer
        self.layers: list[dict[str, Value]] = [{}]  # The last holds what the current branch has assigned.
        self.starred: list[Module] = []

    def get(self, name: str) -> "Value | None":
        scope: Scope | None = self
        while scope:
            for layer in reversed(scope.layers):
                if name in layer:
                    return layer[name]
            scope = scope.outer
        return None

    def among(self, names: Set[str]) -> list[str]:
        """Those of the names that are variables here."""
        own = [name for layer in self.layers for name in layer.keys() & names]
        return own + self.outer.among(names) if self.outer else own

    def set(self, name: str, value: "Value") -> None:
        self.layers[-1][name] = value

    @property
    def top(self) -> "Scope":
        return self.outer.top if self.outer else self


class Closure:
    def __init__(self, function: Function, scope: Scope, receiver: "Atom | None" = None) -> None:
        self.function, self.scope, self.receiver = function, scope, receiver


class Module(NamedTuple):
    """Files that are evaluated only once a name is taken from them. With a `name`, it stands for that name's value."""

    files: tuple[str, ...]
    node: Import
    name: str | None = None

    def __hash__(self) -> int:
        return hash((self.files, self.name))


Atom: TypeAlias = String | Unknown | List | Record | Closure | Module
Value: TypeAlias = tuple[Atom, ...]
ANYTHING: Value = (Unknown(),)


def union(values: Iterable[Value]) -> Value:
    """Where there are too many alternatives, those that are marked as leading to the set are kept."""
    atoms = dict.fromkeys(chain.from_iterable(values))
    if len(atoms) <= MOST_ALTERNATIVES:
        return tuple(atoms)
    ranked = sorted(atoms, key=lambda atom: not (isinstance(atom, String) and (atom.reach or atom.chosen_at)))
    return (*islice(ranked, MOST_ALTERNATIVES - 1), Unknown())


def strings(value: Value) -> list[String]:
    """Each alternative as part of a longer string."""
    found = (
        atom if isinstance(atom, String) else String(atom.text if isinstance(atom, Unknown) else UNKNOWN)
        for atom in value
    )
    return list(dict.fromkeys(found)) or [String(UNKNOWN)]


def text_of(value: Value) -> str:
    return strings(value)[0].text


def elements(value: Value) -> list[Value]:
    """What a loop over it is given. A string is a glob's results, or a word of the shell."""
    found: list[Value] = []
    for atom in value:
        if isinstance(atom, List):
            found += atom.items
        elif isinstance(atom, Type):  # an enumeration
            found += atom.fields.values()
        elif isinstance(atom, Record):
            found += [(String(key),) for key in atom.fields]
        else:
            found.append((atom,))
    return found


def spread(node: Node, value: Value) -> list[Value]:
    """What an argument, or an item of a list, adds."""
    return elements(value) if isinstance(node, Spread) else [value]


def fields_of(value: Value) -> dict[str, Value]:
    return {key: field for atom in value if isinstance(atom, Record) for key, field in atom.fields.items()}


def contents(value: Value, depth: int = 4) -> Iterator[Atom]:
    """The atoms, and those in their lists and dictionaries. An object's fields are its own business."""
    for atom in value:
        yield atom
        inner = atom.items if isinstance(atom, List) else atom.fields.values() if type(atom) is Record else ()
        for part in inner if depth else ():
            yield from contents(part, depth - 1)


def reaches(value: Value) -> Iterator[Reach]:
    return (atom.reach for atom in contents(value) if isinstance(atom, String | Unknown) and atom.reach)
