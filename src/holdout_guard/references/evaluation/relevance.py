"""Tells which of a file's functions need not be evaluated, which in a large program is nearly all of them."""

import re
from collections.abc import Callable, Collection
from functools import cache

from holdout_guard.references.evaluation.values import Atom, Closure, List, Module, Record, String, Value
from holdout_guard.references.targets import Target

_DEEPEST = 6  # levels of containers, and of functions that call each other


class Relevance:
    """A function matters if its own text might hold a reference, or if it uses a name whose value might lead to one."""

    def __init__(self, target: Target, sources: Collection[str], text: str, passes: Callable[[str], bool]) -> None:
        """`passes` is the prefilter, for a part of the file's `text`."""
        self._target, self._sources, self._passes = target, sources, cache(passes)
        self._lines = text.split("\n")
        self._read: dict[int, tuple[bool, set[str]]] = {}

    def matters(self, closure: Closure, is_given: Callable[[str], object]) -> bool:
        """`is_given` says whether a word is an option, or was imported from a source."""
        seen: set[int] = set()

        def function(own: Closure, depth: int) -> bool:
            passes, words = self._words(own)
            if passes or any(map(is_given, words)) or any(leads((star,), depth) for star in own.scope.top.starred):
                return True
            fields = own.receiver.fields if isinstance(own.receiver, Record) else {}
            return any(leads((*(own.scope.get(word) or ()), *fields.get(word, ())), depth) for word in words)

        def leads(value: Value, depth: int) -> bool:
            return any(one(atom, depth + 1) for atom in value)

        def one(atom: Atom, depth: int) -> bool:
            if isinstance(atom, Module):
                return any(file in self._sources for file in atom.files)
            if not isinstance(atom, List | Record | Closure):
                return bool(atom.reach) or (isinstance(atom, String) and self._is_part(atom.text))
            if depth > _DEEPEST or id(atom) in seen:
                return depth > _DEEPEST
            seen.add(id(atom))
            if isinstance(atom, Closure):
                is_own = atom.scope.file == closure.scope.file
                return function(atom, depth) if is_own else atom.scope.file in self._sources
            return any(leads(part, depth) for part in (atom.items if isinstance(atom, List) else atom.fields.values()))

        return function(closure, 0)

    def _is_part(self, text: str) -> bool:
        if not self._target.may_lead_in(text):
            return False
        return not self._target.parents.isdisjoint(text.lower().split("/")) or self._passes(f'"{text}"')

    def _words(self, closure: Closure) -> tuple[bool, set[str]]:
        if id(closure.function) not in self._read:
            first, last = closure.function.span
            text = "\n".join(self._lines[first - 1 : last]) + "\n"
            self._read[id(closure.function)] = self._passes(text), set(re.findall(r"[\w$]+", text))
        return self._read[id(closure.function)]
