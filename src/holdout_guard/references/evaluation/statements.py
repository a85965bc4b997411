"""The evaluator's first layer: variables, assignments, branches and loops."""

from collections.abc import Sequence
from typing import ClassVar

from holdout_guard.references import syntax
from holdout_guard.references.evaluation.conditions import narrowed
from holdout_guard.references.evaluation.hits import Hits
from holdout_guard.references.evaluation.values import (
    ANYTHING,
    Atom,
    Instance,
    List,
    Reach,
    Record,
    Scope,
    Site,
    Slot,
    String,
    Unknown,
    Value,
    contents,
    elements,
    fields_of,
    strings,
    union,
)
from holdout_guard.references.hints import Role, role_of
from holdout_guard.references.paths import UNKNOWN
from holdout_guard.references.syntax import Node
from holdout_guard.references.tools import excludes

_MOST_TURNS = 12  # of a loop, before its remaining items are taken all at once


class Frame:
    """One call of a function, or one file's top level."""

    def __init__(self, scope: Scope, *, skips: bool) -> None:
        self.scope = scope
        self.skips = skips  # Whether code that cannot run is passed over. Each line of the checked file is also read.
        self.returned: list[Value] = []
        self.used: dict[Reach, None] = {}  # the set's paths that it handed to something that may open them
        self.has_ended = False
        self.chosen_at: Site | None = None  # where the name that led into the current branch was given


class Statements:
    NOWHERE: ClassVar[Slot] = Slot()
    frame: Frame

    def __init__(self, hits: Hits) -> None:
        self.hits, self.target = hits, hits.matcher.target

    def value(self, node: Node, slot: Slot) -> Value:
        """What a part of an expression may be."""
        raise NotImplementedError

    def judged(self, node: Node, slot: Slot = NOWHERE) -> Value:
        """What a whole expression may be. If that is the set's path, this is a reference."""
        raise NotImplementedError

    def member(self, of: Value, key: Value) -> Value:
        raise NotImplementedError

    @property
    def is_home(self) -> bool:
        """Whether the code being evaluated is the checked file's own."""
        return self.frame.scope.file == self.hits.file

    def slot_for(self, name: str, outer: Slot) -> Slot:
        is_inert = outer.role is Role.INERT or excludes(self.frame.scope.file, name)
        role = Role.INERT if is_inert else Role.UNOPENED if outer.role is Role.UNOPENED else role_of(name)
        return outer.inside(name, role)

    def block(self, node: syntax.Block, slot: Slot) -> Value:
        value = ANYTHING
        for part in node.parts:
            value = self.judged(part, slot if part is node.parts[-1] else Slot(role=_unopened(slot)))
            if self.frame.has_ended and self.frame.skips:
                break
        return value

    def exit(self, node: syntax.Exit, slot: Slot) -> Value:
        if node.value:
            self.frame.returned.append(self.judged(node.value, Slot("return")))
        self.frame.has_ended = True
        return ()

    def assign(self, node: syntax.Assign, slot: Slot) -> Value:
        inner = self.slot_for(syntax.last_name(node.target), Slot())
        if inner.role is Role.UNOPENED and not isinstance(node.value, syntax.Items | syntax.Text):
            inner = inner._replace(role=Role.PLAIN)  # It is usually opened, to leave its cases out of something.
        value = self.judged(node.value, inner)
        self.bind(node.target, value)
        return value

    def bind(self, target: Node, value: Value) -> None:
        scope, name = self.frame.scope, syntax.dotted(target)
        if name and self.is_home:
            self.hits.symbol(name, target, Slot())
        match target:
            case syntax.Name():
                stand_in = self.target.stand_in(name)
                scope.set(name, tuple(_named(atom, stand_in) for atom in value or ANYTHING))
            case syntax.Member():
                records = [atom for atom in self.value(target.of, Slot()) if isinstance(atom, Record)]
                for key in strings(self.judged(target.key, Slot(role=Role.INERT))):
                    for record in records:
                        is_certain = len(scope.layers) == 1 and key.text != UNKNOWN
                        record.fields[key.text] = union([() if is_certain else record.fields.get(key.text, ()), value])
                if name and not records:
                    scope.set(name, value)
            case syntax.Items():
                for index, item in enumerate(target.items):
                    places = (self.member((atom,), (String(str(index)),)) for atom in value)
                    self.bind(item, union(places))
            case syntax.Fields():
                for key_, item in zip(target.keys, target.values, strict=True):
                    self.bind(item, self.member(value, self.value(key_, Slot())))
            case syntax.Assign():  # a pattern's default
                is_open = any(isinstance(atom, Unknown) for atom in value)
                default = self.judged(target.value, self.slot_for(syntax.last_name(target.target), Slot()))
                self.bind(target.target, union([value, default]) if is_open else value)

    def compare(self, node: syntax.Compare, slot: Slot) -> Value:
        self._sides(node, slot)
        return ANYTHING

    def _sides(self, node: syntax.Compare, slot: Slot) -> tuple[Value, Value]:
        """Comparing with a variable that holds the path is no new reference."""
        left, right = (
            self.value(side, slot) if syntax.dotted(side) else self.judged(side, slot.inside("is"))
            for side in (node.left, node.right)
        )
        return left, right

    def branch(self, node: syntax.Branch, slot: Slot) -> Value:
        frame, test = self.frame, node.test
        if not isinstance(test, syntax.Compare):
            test = syntax.Compare(node.span, test, syntax.Text(node.span, ""), negated=True)
        left, right = self._sides(test, Slot())
        name, layers, before = syntax.dotted(test.left), frame.scope.layers, (frame.has_ended, frame.chosen_at)
        values, outcomes = [], []
        for body, equal in ((node.then, not test.negated), (node.otherwise, test.negated)):
            remaining, chosen_at = narrowed(left, right, equal=equal)
            if not remaining and frame.skips:
                continue
            layers.append({name: remaining or ANYTHING} if name and remaining != left else {})
            frame.has_ended, frame.chosen_at = False, chosen_at or before[1]
            values.append(self.value(body, slot) if isinstance(body, syntax.Block) else self.judged(body, slot))
            outcomes.append((frame.has_ended, not remaining, layers.pop()))
        best = min((outcome[:2] for outcome in outcomes), default=(False, False))
        survivors = [layer for has_ended, is_dead, layer in outcomes if (has_ended, is_dead) == best]
        for variable in dict.fromkeys(variable for layer in survivors for variable in layer):
            old = frame.scope.get(variable) or (left if variable == name else ())
            frame.scope.set(variable, union(layer.get(variable, old) for layer in survivors))
        frame.has_ended, frame.chosen_at = before[0] or best[0], before[1]
        return union(values)

    def loop(self, node: syntax.Loop, slot: Slot) -> Value:
        items = elements(self.judged(node.over, self.slot_for(syntax.last_name(node.target), Slot())))
        has_ended, results = self.frame.has_ended, []
        for item in self._turns(items):
            self.bind(node.target, item)
            self.frame.has_ended = False
            results.append(self.judged(node.body, slot))
        self.frame.has_ended = has_ended
        body = node.body.then if isinstance(node.body, syntax.Branch) else node.body
        if isinstance(body, syntax.Fields):
            return (Record(fields_of(union(results)).items()),)
        flat = elements(union(results)) if isinstance(body, syntax.Loop) else results
        return (List(filter(None, flat)),)

    def _turns(self, items: Sequence[Value]) -> list[Value]:
        """The items that hold the set's name each get a turn of their own, so that they are not mixed up."""
        own = [item for item in items if self.holds_selector(item)]
        others = [item for item in items if item not in own] if own else list(items)
        if own and len(items) <= _MOST_TURNS:
            return list(items)
        return [*own[:_MOST_TURNS], *filter(None, [union([*own[_MOST_TURNS:], *others])])] or [ANYTHING]

    def holds_selector(self, value: Value) -> bool:
        atoms = contents(value, 1) if not any(isinstance(atom, Instance) for atom in value) else value
        return any(isinstance(atom, String) and self.target.has_selector(atom.text) for atom in atoms)


def _unopened(slot: Slot) -> Role:
    """A value of several lines is still under its key."""
    return slot.role if slot.role in (Role.UNOPENED, Role.INERT) else Role.PLAIN


def _named(atom: Atom, stand_in: str) -> Atom:
    return atom._replace(text=stand_in) if isinstance(atom, Unknown) and atom.text == UNKNOWN else atom
