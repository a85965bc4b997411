"""The evaluator's third layer: functions and classes, and the calls that fill in their parameters."""

from collections.abc import Iterable, Sequence

from holdout_guard.references import syntax
from holdout_guard.references.evaluation import library
from holdout_guard.references.evaluation.expressions import Expressions
from holdout_guard.references.evaluation.hits import Hits
from holdout_guard.references.evaluation.settings import POSITIONAL, Settings
from holdout_guard.references.evaluation.statements import Frame
from holdout_guard.references.evaluation.values import (
    ANYTHING,
    Atom,
    Closure,
    Instance,
    List,
    Module,
    Reach,
    Record,
    Scope,
    Site,
    Slot,
    String,
    Type,
    Unknown,
    Value,
    contents,
    elements,
    fields_of,
    reaches,
    spread,
    text_of,
    union,
)
from holdout_guard.references.hints import Role, role_of, role_of_argument
from holdout_guard.references.modules import Modules
from holdout_guard.references.syntax import Call, Node

_DEEPEST_CALL = 8
_SHORT = 8  # lines
_MOST_PLAIN_CALLS = 4  # of one function with different arguments, where nothing leads to the set


class Calls(Expressions):
    def __init__(self, hits: Hits, modules: Modules, given: Settings) -> None:
        super().__init__(hits, modules, given)
        self.defined: dict[int, Closure] = {}  # Each function met so far. Those of the file are also run on their own.
        self._results: dict[object, tuple[Value, Iterable[Reach]]] = {}
        self._plain_calls: dict[int, int] = {}
        self._active: list[int] = []

    def function(self, node: syntax.Function, slot: Slot) -> Value:
        closure = Closure(node, self.frame.scope)
        if not self.frame.skips:
            self.defined[id(node)] = closure
        return (closure,)

    def class_(self, node: syntax.Class, slot: Slot) -> Value:
        bases = [atom for base in node.bases for atom in self.judged(base) if isinstance(atom, Type)]
        made = Type(field for base in reversed(bases) for field in base.fields.items())
        outer = self.frame.scope
        methods = Scope(outer.file, outer)
        methods.set("super", (Type(made.fields.items()),))
        self.frame.scope = body = Scope(outer.file, methods)
        self.value(node.body, Slot())
        self.frame.scope = outer
        made.fields |= body.layers[0]
        example = Instance(made.fields.items())  # what the methods share when they are run on their own
        for atom in (atom for value in body.layers[0].values() for atom in value if isinstance(atom, Closure)):
            atom.scope = methods
            if id(atom.function) in self.defined:
                self.defined[id(atom.function)] = Closure(atom.function, methods, example)
        return (made,)

    def call(self, node: Call, slot: Slot) -> Value:
        function, name, site = node.function, syntax.last_name(node.function), self.hits.site(node, slot)
        whole, receiver = syntax.dotted(function), None
        if isinstance(function, syntax.Member) and not self.frame.scope.get(whole):
            receiver = self.value(function.of, slot._replace(role=Role.PLAIN))
            owners = tuple(atom for atom in receiver if isinstance(atom, Module | Record))
            callees = self.member(owners, self.value(function.key, Slot())) if owners else ()
            if self.is_home:
                self.hits.symbol(whole or name, function, slot)
        else:
            callees = self.value(function, Slot())
        callees = self.forced(tuple(a._replace(name="default") if isinstance(a, Module) else a for a in callees))
        origins = [atom.keys[-1] for atom in receiver or callees if isinstance(atom, Unknown) and atom.keys]
        if whole.startswith("holdout_guard.") or self._is_ours(whole):
            return ANYTHING
        if known := [atom for atom in callees if isinstance(atom, Closure | Type)]:
            arguments, keywords = self._arguments(node, slot.inside(name, role_of_argument(name)), chosen=True)
            return union(self.apply(callee, arguments, keywords, site) for callee in known)
        if not receiver and origins and origins[0].isidentifier():
            name = origins[0]  # its name in the library, if it was imported under another
        return self._library_call(node, name, receiver, slot)

    def _is_ours(self, name: str) -> bool:
        """Whether it is one of this tool's own functions, which are given a set's name to count a read."""
        value = self.frame.scope.get(name.partition(".")[0]) or ()
        return any(isinstance(atom, Unknown) and atom.keys[:1] == ("holdout_guard",) for atom in value)

    def _arguments(self, node: Call, slot: Slot, *, chosen: bool = False) -> tuple[list[Value], dict[str, Value]]:
        arguments: list[Value] = []
        keywords: dict[str, Value] = {}
        for part in node.arguments:
            value = self.choice(part, slot) if chosen else self.judged(part, slot)
            arguments += spread(part, value)
        for key, part in node.keywords:
            inner = self.slot_for(key, slot) if key not in ("name", "args") else slot.inside(key, slot.role)
            value = self.choice(part, inner) if chosen else self.judged(part, inner)
            keywords |= {key: value} if key else fields_of(value)
        return arguments, keywords

    def choice(self, node: Node, slot: Slot) -> Value:
        """Judges what is handed to other code, and marks the set's name in it, to be blamed if it becomes a path."""
        value = self.judged(node, slot)
        return self.chosen(value, self.hits.site(node, slot))

    def chosen(self, value: Value, site: Site, depth: int = 2) -> Value:
        def marked(atom: Atom) -> Atom:
            if isinstance(atom, String) and not (atom.reach or atom.chosen_at) and self.target.is_selector(atom.text):
                return atom._replace(chosen_at=site)
            if isinstance(atom, List) and depth and self.holds_selector((atom,)):
                return List(self.chosen(item, site, depth - 1) for item in atom.items)
            if type(atom) is Record and depth and self.holds_selector((atom,)):
                return Record((key, self.chosen(item, site, depth - 1)) for key, item in atom.fields.items())
            return atom

        return tuple(map(marked, value)) if self.is_home else value

    # --- The repository's own functions ---

    def apply(self, callee: Closure | Type, arguments: list[Value], keywords: dict[str, Value], site: Site) -> Value:
        self.untouched.pop(id(callee), None)
        if isinstance(callee, Closure):
            return self.invoke(callee, arguments, keywords, site)
        instance = Instance(callee.fields.items())
        if constructors := [atom for atom in callee.fields.get("__init__", ()) if isinstance(atom, Closure)]:
            self.invoke(Closure(constructors[0].function, constructors[0].scope, instance), arguments, keywords, site)
        else:  # a data class
            instance.fields |= {**dict(zip(callee.fields, arguments, strict=False)), **keywords}
            for after in (atom for atom in callee.fields.get("__post_init__", ()) if isinstance(atom, Closure)):
                self.invoke(Closure(after.function, after.scope, instance), [], {}, site)
        if self.is_home:
            self.untouched[id(instance)] = instance, site
        return (instance,)

    def invoke(self, closure: Closure, arguments: list[Value], keywords: dict[str, Value], site: Site) -> Value:
        function, file = id(closure.function), closure.scope.file
        arguments = [(closure.receiver,), *arguments] if closure.receiver else arguments
        key = (function, closure.scope, *arguments, *keywords.items())
        if key not in self._results:
            given = union([*arguments, *keywords.values()])
            if not self.is_worth_following(closure, given):
                self.use(reaches(given), site)
                return ANYTHING
            self._active.append(function)
            frame = self.run(closure, arguments, keywords, skips=True)
            self._active.pop()
            self._results[key] = union(frame.returned) or ANYTHING, frame.used
        value, used = self._results[key]
        self.use(used, site, file)
        return value

    def matters(self, default: str) -> bool:
        """Whether an option's default is worth keeping."""
        return self.target.may_lead_in(default)

    def is_worth_following(self, closure: Closure, given: Value) -> bool:
        """Any function of a source is. Another is, if it is given the set's name or may give back part of a path."""
        function, file = id(closure.function), closure.scope.file
        if function in self._active or len(self._active) >= _DEEPEST_CALL:
            return False
        if self.holds_selector(given) or (file in self.modules.sources and file != self.hits.file):
            return True
        first, last = closure.function.span
        self._plain_calls[function] = self._plain_calls.get(function, 0) + 1
        is_promising = last - first < _SHORT or self.modules.spells_selector(file, first, last)
        return is_promising and self._plain_calls[function] <= _MOST_PLAIN_CALLS

    def run(self, closure: Closure, arguments: Sequence[Value], keywords: dict[str, Value], *, skips: bool) -> Frame:
        """Without `skips`, nothing is known of the caller, so a parameter may be its default or anything else."""
        outer, frame = self.frame, Frame(Scope(closure.scope.file, closure.scope), skips=skips)
        self.frame, rest = frame, dict(keywords)
        for index, (target, default) in enumerate(closure.function.parameters):
            name = syntax.last_name(target)
            if isinstance(target, syntax.Spread):
                self.bind(target.of, (Record(rest.items()),) if skips else ANYTHING)
                continue
            value = arguments[index] if index < len(arguments) else rest.pop(name, ())
            if default and not value:
                value = self.judged(default, self.slot_for(name, Slot()))
                value = value if skips else self.given.get((name,)) or union([value, self.outside(name)])
            self.bind(target, value or self.outside(name))
        self.value(closure.function.body, Slot())
        self.frame = outer
        return frame

    def let_loose(self, atom: Atom, site: Site) -> None:
        """Code that cannot be seen may call this function, or any method of this class, with anything."""
        if isinstance(atom, Closure) and atom.scope.file != self.hits.file:
            key = (id(atom.function), atom.receiver)
            if key not in self._results:
                self._results[key] = ANYTHING, ()
                frame = self.run(atom, [(atom.receiver,)] if atom.receiver else [], {}, skips=False)
                self._results[key] = ANYTHING, [*frame.used, *reaches(union(frame.returned))]
            self.use(self._results[key][1], site, atom.scope.file)
        elif isinstance(atom, Instance | Type):
            receiver = atom if isinstance(atom, Instance) else Instance(atom.fields.items())
            for method in [part for value in atom.fields.values() for part in value if isinstance(part, Closure)]:
                if method.scope.file in self.modules.sources and not method.function.is_property:
                    self.let_loose(Closure(method.function, method.scope, receiver), site)

    # --- Functions that cannot be followed ---

    def _library_call(self, node: Call, name: str, receiver: Value | None, slot: Slot) -> Value:
        site, whole = self.hits.site(node, slot), syntax.dotted(node.function)
        if library.builds(name):
            parts = [one for part in node.arguments for one in spread(part, self.value(part, slot))]
            named = {key: self.judged(part, self.slot_for(key, slot)) for key, part in node.keywords}
            if built := library.built(name, receiver, parts, named):
                return built
        if library.DECLARING_OPTIONS.fullmatch(name):
            return self._option(node, slot)
        if name in ("get", "getenv", "Getenv", "String") and node.arguments:
            return self._lookup(node, receiver if name == "get" and receiver else ANYTHING, slot)
        if name in ("import_module", "importorskip") and node.arguments and self.is_home:
            module = text_of(self.value(node.arguments[0], slot))
            return self.import_(syntax.Import(node.span, "python", module), slot)
        is_inert = library.PRINTING.fullmatch(name) or library.PRINTING.fullmatch(".".join(whole.split(".")[-2:]))
        role = Role.INERT if is_inert else Role.COMMAND if library.RUNNING.fullmatch(name) else role_of_argument(name)
        role = Role.FOLDER if name in ("listdir", "scandir", "walk", "readdirSync", "copytree") else role
        if receiver and isinstance(node.function, syntax.Member):
            receiver = self.checked(receiver, node.function.of, slot._replace(role=Role.PLAIN))
        arguments, keywords = self._arguments(node, slot.inside(name, role))
        if made := library.temporary_folder(name) or (receiver and library.changed(name, receiver, arguments)):
            return made
        if is_inert or library.INSPECTING.fullmatch(name):
            return ANYTHING
        return self.opaque(name, [*filter(None, [receiver]), *arguments, *keywords.values()], site)

    def opaque(self, name: str, given: list[Value], site: Site) -> Value:
        """It may open any path that it is given, and call any function with the other arguments, as `map` does."""
        atoms = union(given)
        found = list(reaches(atoms))
        self.use(found, site)
        results = []
        for atom in list(contents(atoms, 1)):
            self.untouched.pop(id(atom), None)
            others = [value for value in given if atom not in value]
            if isinstance(atom, Closure) and self.holds_selector(union(others)):
                items = elements(union(value for value in others if self.holds_selector(value)))
                results += [self.invoke(atom, [self.chosen(item, site)], {}, site) for item in self._turns(items)]
            else:
                self.let_loose(atom, site)
        if results:
            return (List(results),)
        data = found[0]._replace(is_read=True) if found and not self.is_home else None
        return (Unknown(self.target.stand_in(name), data),)

    def _lookup(self, node: Call, of: Value, slot: Slot) -> Value:
        """`settings.get(key, default)`, `os.getenv(key, default)` and Go's `flag.String(key, default, help)`."""
        key = self.judged(node.arguments[0], slot.inside("get"))
        value = self.member(of, key)
        if node.arguments[1:] and (not self.frame.skips or any(isinstance(atom, Unknown) for atom in value)):
            inner = self.slot_for(text_of(key), slot)
            value = union([value, self.judged(node.arguments[1], slot if inner.role is Role.PLAIN else inner)])
        return value

    def _option(self, node: Call, outer: Slot) -> Value:
        """Declares an option. It may be its default, any of its choices, or what a command gives it."""
        parts = [(key, part) for key, part in node.keywords]
        for one in (part for part in node.arguments if isinstance(part, syntax.Fields)):
            parts += zip(("".join(syntax.spelling(key)) for key in one.keys), one.values, strict=True)
        texts = [part.text for part in node.arguments if isinstance(part, syntax.Text)]
        flags = [word for text in texts for word in text.replace(",", " ").split()[:2] if word.startswith("-")]
        is_named = not outer.label or bool(flags)  # Otherwise it is the default of the variable that it is assigned to.
        names = [text_of(self.value(part, Slot())) for key, part in parts if key == "dest"]
        names += sorted(flags, key=len, reverse=True) or texts[:is_named]
        defaults = [part for key, part in parts if key in ("default", "choices", "const", "type", "default_factory")]
        defaults += [part for part in node.arguments[is_named:] if not isinstance(part, syntax.Fields)]
        slot = outer.inside(names[0], role_of(names[0])) if names else outer
        found = union(self.choice(part, slot) for part in defaults if not _is_sentence(part))
        found = union(self.apply(a, [], {}, Site(node, slot)) if isinstance(a, Closure) else (a,) for a in found)
        value = tuple(atom for item in elements(found) for atom in item if isinstance(atom, String))
        given = union(self.given.get((name,)) for name in names) or (() if flags else self.given.get(POSITIONAL))
        if names:
            if any(self.matters(atom.text) for atom in value):
                self.options.add((names[0],), value)
            if given:
                self.given.add((names[0],), given)
        return given or (*(value if names else found), Unknown())


def _is_sentence(node: Node) -> bool:
    """An option's help, where that is given by position."""
    return isinstance(node, syntax.Text) and (" " in node.text or node.text.startswith("-"))
