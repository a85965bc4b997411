"""Tells which of a file's functions need not be evaluated, which in a large program is nearly all of them."""

from collections.abc import Callable, Collection
from functools import cache

from holdout_guard.references import budget
from holdout_guard.references.evaluation.values import Atom, Closure, List, Module, Record, String, Unknown
from holdout_guard.references.syntax import Span
from holdout_guard.references.targets import Target

_SIGNS = {code: " " for code in range(128) if not (chr(code).isalnum() or chr(code) in "_$")}


class Relevance:
    """A function matters if its own text might hold a reference, or if it uses a name whose value might lead to one."""

    def __init__(self, target: Target, sources: Collection[str], text: str, passes: Callable[[str], bool]) -> None:
        """`passes` is the prefilter, for a part of the file's `text`."""
        self._target, self._sources, self._passes = target, sources, cache(passes)
        self._lines = text.split("\n")
        self._read: dict[Span, tuple[set[str], bool]] = {}  # The functions of a minified file all share one line.
        self._idle: set[object] = set()  # what leads nowhere, for as long as no function is evaluated

    def matters(self, closure: Closure, is_given: Callable[[set[str]], bool]) -> bool:
        """`is_given` says whether any of some words is an option, or was imported from a source."""
        waiting: list[Atom] = [closure]
        while waiting:
            budget.current().spend()
            if (atom := waiting.pop()) in self._idle:
                continue
            self._idle.add(atom)
            if isinstance(atom, List | Record):
                parts = atom.items if isinstance(atom, List) else atom.fields.values()
                waiting += (inner for part in parts for inner in part)
                continue
            if isinstance(atom, Closure) and atom.scope.file == closure.scope.file:
                if (place := (atom.function.span, atom.scope, atom.receiver)) in self._idle:
                    continue
                self._idle.add(place)
                words, passes = self._text_of(atom.function.span)
                if passes:
                    self._idle.clear()
                    return True
                fields = atom.receiver.fields if isinstance(atom.receiver, Record) else {}
                waiting += (inner for word in atom.scope.among(words) for inner in atom.scope.get(word) or ())
                waiting += (inner for word in fields.keys() & words for inner in fields[word])
                waiting += atom.scope.top.starred
                leads = is_given(words)
            else:
                leads = self._leads(atom)
            if leads:
                self._idle.clear()
                return True
        return False

    def _text_of(self, span: Span) -> tuple[set[str], bool]:
        """The words of these lines, and whether they might hold a reference."""
        if span not in self._read:
            text = "\n".join(self._lines[span[0] - 1 : span[1]]) + "\n"
            self._read[span] = set(text.translate(_SIGNS).split()), self._passes(text)
            budget.current().check()
        return self._read[span]

    def _leads(self, atom: Closure | Module | String | Unknown) -> bool:
        if isinstance(atom, Closure):
            return atom.scope.file in self._sources
        if isinstance(atom, Module):
            return any(file in self._sources for file in atom.files)
        if atom.reach or isinstance(atom, Unknown) or not self._target.may_lead_in(atom.text):
            return bool(atom.reach)
        return not self._target.parents.isdisjoint(atom.text.lower().split("/")) or self._passes(f'"{atom.text}"')
