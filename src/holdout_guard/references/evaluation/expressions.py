"""The evaluator's second layer: names, members, containers, and the values that come from other files."""

from collections.abc import Iterable

from holdout_guard.core.paths import folder_of
from holdout_guard.references import syntax
from holdout_guard.references.evaluation import library
from holdout_guard.references.evaluation.hits import Hits
from holdout_guard.references.evaluation.settings import Keys, Settings
from holdout_guard.references.evaluation.statements import Frame, Statements
from holdout_guard.references.evaluation.values import (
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
    fields_of,
    reaches,
    strings,
    text_of,
    union,
)
from holdout_guard.references.hints import Role
from holdout_guard.references.modules import Modules
from holdout_guard.references.paths import ROOT, UNKNOWN
from holdout_guard.references.syntax import Import, Node

_DEEPEST_IMPORT = 8


class Expressions(Statements):
    def __init__(self, hits: Hits, modules: Modules, given: Settings) -> None:
        """`given` come from a command or a configuration file."""
        super().__init__(hits)
        self.modules, self.given = modules, given
        self.options = Settings()  # the defaults that the program declares
        self.imports: dict[str, Import] = {}  # the checked file's, by the names that they bind
        self.untouched: dict[int, tuple[Atom, Site]] = {}  # what it took from a source, and has not yet looked into
        self._scopes: dict[str, Scope] = {}
        self._importing = 0

    def invoke(self, closure: Closure, arguments: list[Value], keywords: dict[str, Value], site: Site) -> Value:
        raise NotImplementedError

    def waived(self, key: str) -> Settings:
        """The set's paths that the sources keep under this key."""
        raise NotImplementedError

    def scope_of(self, file: str, body: Node | None = None) -> Scope:
        """Evaluates a file's top level, once."""
        if file not in self._scopes:
            scope = self._scopes[file] = Scope(file)
            itself, folder = (String(f"{ROOT}/{file}"),), (String(f"{ROOT}/{folder_of(file)}"),)
            meta = Record({"url": itself, "dirname": folder}.items())
            scope.layers[0] |= {"__file__": itself, "__filename": itself, "__dirname": folder, "import.meta": (meta,)}
            outer, self.frame = getattr(self, "frame", None), Frame(scope, skips=False)
            self._importing += 1
            if self._importing <= _DEEPEST_IMPORT:
                self.value(body or self.modules.program(file).body, Slot())
            self._importing -= 1
            self.frame = outer or self.frame
        return self._scopes[file]

    # --- Reaching the set through another file ---

    def use(self, found: Iterable[Reach], site: Site, through: str | None = None) -> None:
        """Something that may open a path is given the set's. `through` is the file whose function did so."""
        for reach in found:
            if self.frame.chosen_at and reach.file != self.hits.file:
                self.hits.add(self.frame.chosen_at, f"gives a name that makes {reach.file} open {reach.place}")
            if self.is_home:
                self.blame(reach, site, through)
            else:
                self.frame.used[reach] = None

    def blame(self, reach: Reach, site: Site, through: str | None = None) -> None:
        """A file that names the set with no waiver is reported itself, so only a source passes the blame on."""
        source = through if through and through in self.modules.sources else reach.file
        if reach.file == self.hits.file or source not in self.modules.sources:
            return
        is_call = bool(through) or isinstance(site.node, syntax.Call)
        node = site.node.function if isinstance(site.node, syntax.Call) else site.node
        imported = self.imports.get(syntax.dotted(node).partition(".")[0])
        if imported and imported.name:
            fact = f"imports {imported.name} from {source} and so reaches {reach.place}"
            site = self.hits.site(imported, Slot())
        elif reach.is_read and not through and self.hits.only_handles_data(source, site):
            return
        else:
            fact = f"uses {source} to reach {reach.place}"
        if not is_call:
            self.hits.by_calling.discard(site)
        elif site not in self.hits.found:
            self.hits.by_calling.add(site)
        self.hits.add(site, fact, source=source)

    def adopted(self, value: Value, site: Site) -> Value:
        """Blames the checked file for each path of the set that it takes from another, and makes it its own."""
        marked = [atom.reach for atom in value if isinstance(atom, String | Unknown) and atom.reach]
        if not (foreign := [reach for reach in marked if reach.file != self.hits.file]):
            return value
        for reach in foreign:
            self.blame(reach, site)
        own = foreign[0]._replace(file=self.hits.file)
        return tuple(a._replace(reach=own) if isinstance(a, String | Unknown) and a.reach else a for a in value)

    def import_(self, node: Import, slot: Slot) -> Value:
        scope = self.frame.scope
        files, name = self.modules.imported(node, folder_of(scope.file))
        if not files:
            value: Value = (Unknown(self.target.stand_in(node.alias), keys=(node.module, *filter(None, [node.name]))),)
        else:
            value = (Module(tuple(files), node, None if name == "*" else name),)
        if name == "*":
            scope.top.starred += [atom for atom in value if isinstance(atom, Module)]
        if self.is_home:
            value = self._judged_import(node, files, name, value)
        if node.alias and name != "*":
            scope.set(node.alias, value)
        return value if node.alias else self.forced(value)

    def _judged_import(self, node: Import, files: list[str], name: str | None, value: Value) -> Value:
        held_out, hits, site = self.target.held_out, self.hits, self.hits.site(node, Slot())
        hits.symbol(f"{node.module}.{node.name or ''}", node, Slot())
        if not any(self.target.tree.entry(file) for file in files) and node.language in ("javascript", "path"):
            is_relative = node.language == "javascript" and node.module.startswith(".")
            path = f"{ROOT}/{folder_of(hits.file)}/{node.module}" if is_relative else node.module.lstrip("@~$#/")
            hits.judged(String(path), hits.file, node, Slot())
        for file in files:
            if file in held_out.runners and name in (None, "*"):
                hits.add(site, f"imports the runner {file} and so reaches {self.target.shown}")
            elif file in held_out.paths and file not in held_out.runners:
                place = self.target.shown_for(file.lower())
                hits.add(site, f"imports {'' if place.lower() == file.lower() else 'a module inside '}{place}")
            elif file in self.modules.sources:
                hits.uses.setdefault(file, set()).add(node.span)
        if not any(file in self.modules.sources for file in files) or name is None:
            return value
        if name != "*":
            self.imports[node.alias] = node
            value = self.adopted(self.forced(value), hits.site(syntax.Name(node.span, node.alias), Slot()))
        elif node.language == "javascript":  # It exports them all again.
            names = (self.scope_of(file).layers[0].values() for file in files)
            value = (List(one for values in names for one in values),)
        self.untouched |= {id(atom): (atom, site) for atom in value if not isinstance(atom, Module)}
        return value

    def forced(self, value: Value, depth: int = 0) -> Value:
        """Puts the value of each imported name in its place."""
        if not any(isinstance(atom, Module) and atom.name for atom in value):
            return value
        return union(
            self._exported(atom, atom.name, depth) or (Unknown(self.target.stand_in(atom.name)),)
            if isinstance(atom, Module) and atom.name
            else (atom,)
            for atom in value
        )

    def _exported(self, module: Module, name: str, depth: int = 0) -> Value | None:
        for scope in map(self.scope_of, module.files) if depth < _DEEPEST_IMPORT else ():
            if value := scope.get(name):
                return self.forced(value, depth + 1)
            if value := next(filter(None, (self._exported(star, name, depth + 4) for star in scope.starred)), None):
                return value
            if default := scope.get("default"):
                return self.member(self.forced(default, depth + 1), (String(name),))
        return None

    # --- Names and members ---

    def text(self, node: syntax.Text, slot: Slot) -> Value:
        return (String(node.text),)

    def name(self, node: syntax.Name, slot: Slot) -> Value:
        scope = self.frame.scope
        if self.is_home:
            self.hits.symbol(node.name, node, slot)
        value = scope.get(node.name)
        value = value or next(filter(None, (self._exported(star, node.name) for star in scope.top.starred)), None)
        return self.forced(value) if value else self.outside(node.name)

    def outside(self, name: str) -> Value:
        """A variable that nothing here assigns, such as a parameter or part of the environment."""
        keys = (name,) if name == "argv" else ()
        known = self.given.get((name,)) or library.temporary_folder(name)
        return known or (*self.options.get((name,)), Unknown(self.target.stand_in(name), keys=keys))

    def member_of(self, node: syntax.Member, slot: Slot) -> Value:
        name = syntax.dotted(node)
        if name and self.is_home:
            self.hits.symbol(name, node, slot)
        if name and (value := self.frame.scope.get(name)):
            return self.forced(value)
        if name in ("os.sep", "os.path.sep", "path.sep"):
            return (String("/"),)
        of = self.value(node.of, slot._replace(role=Role.PLAIN))
        if self.is_home:
            for file in (file for atom in of if isinstance(atom, Module) for file in atom.files):
                self.hits.uses.setdefault(file, set()).add(node.span)
        if not all(isinstance(atom, String) for atom in of) or syntax.last_name(node) not in ("parent", "parents"):
            of = self.checked(of, node.of, slot._replace(role=Role.PLAIN)) if not syntax.dotted(node.of) else of
        return self.member(of, self.value(node.key, Slot()), self.hits.site(node, slot))

    def checked(self, value: Value, node: Node, slot: Slot) -> Value:
        raise NotImplementedError

    def member(self, of: Value, key: Value, site: Site | None = None) -> Value:
        found = []
        for name in strings(key):
            value = union(self._member(atom, name.text, site) for atom in of)
            if name.chosen_at:
                for reach in reaches(value):
                    self.hits.add(name.chosen_at, f"gives a name that selects {reach.place}", source=reach.file)
            found.append(value)
        return union(found)

    def _member(self, atom: Atom, key: str, site: Site | None) -> Value:
        self.untouched.pop(id(atom), None)
        unknown = (Unknown(self.target.stand_in(key)),)
        match atom:
            case Unknown():
                return self._setting((*atom.keys[-4:], key), atom.reach)
            case String():
                return library.attribute(atom, key)
            case List():
                is_place = key.isdigit() and int(key) < len(atom.items)
                return atom.items[int(key)] if is_place else union(atom.items) if not key.isalpha() else unknown
            case Module():
                inner, name = self.modules.imported(atom.node._replace(module=_whole_name(atom), name=key), "")
                submodule = (Module(tuple(inner), atom.node._replace(module=_whole_name(atom), name=key)),)
                return self._exported(atom, key) or (submodule if inner and name is None else unknown)
            case Record() if UNKNOWN in key and type(atom) is Record:
                return union(atom.fields.values()) or unknown
            case Record():
                value = atom.fields.get(key) or atom.fields.get(UNKNOWN) or self._setting((key,), None)
                return union(self._bound(atom, part, site) for part in value)
        return unknown

    def _bound(self, record: Record, atom: Atom, site: Site | None) -> Value:
        if not isinstance(atom, Closure) or not isinstance(record, Instance | Type) or atom.receiver:
            return (atom,)
        method = Closure(atom.function, atom.scope, record)
        return self.invoke(method, [], {}, site) if atom.function.is_property and site else (method,)

    def _setting(self, keys: Keys, reach: Reach | None) -> Value:
        """A member of something unknown may be an option or a setting. `splits["test"]` alone is too common for one."""
        is_telling = self.target.has_selector(keys[-1]) and keys[-1].lower() not in self.target.selectors
        waived = self.waived(keys[-1]) if any(map(self.target.has_selector, keys[-2:])) else Settings()
        paths = (value for agreeing, value in waived.matching(keys) if agreeing > 1 or is_telling)
        unknown = Unknown(self.target.stand_in(keys[-1]), None if self.is_home else reach, keys)
        return self.given.get(keys) or union([self.options.get(keys), *paths, (unknown,)])

    # --- Values made of parts ---

    def concat(self, node: syntax.Concat, slot: Slot) -> Value:
        return library.concatenated([self.value(part, slot) for part in node.parts], node.glue)

    def either(self, node: syntax.Either, slot: Slot) -> Value:
        found: list[Value] = []
        for option in node.options:
            value = self.judged(option, slot) if len(node.options) > 1 else self.value(option, slot)
            found.append(tuple(atom for atom in value if atom != String("")))
            if self.frame.skips and found[-1] == value and all(isinstance(atom, String) for atom in value):
                break
        return union(found) or (String(""),)

    def spread(self, node: syntax.Spread, slot: Slot) -> Value:
        return self.value(node.of, slot)

    def fields(self, node: syntax.Fields, slot: Slot) -> Value:
        record = Record()
        for key, part in zip(node.keys, node.values, strict=True):
            names = self.judged(key, slot._replace(role=Role.INERT if slot.role is Role.INERT else Role.PLAIN))
            value = self.judged(part, self.slot_for(text_of(names), slot))
            if isinstance(part, syntax.Spread):
                record.fields |= fields_of(value)
            else:
                record.fields |= {name.text: value for name in strings(names)}
        return (record,)


def _whole_name(module: Module) -> str:
    """A package's name from the repository's root."""
    return module.files[0].removesuffix("/__init__.py").replace("/", ".")
