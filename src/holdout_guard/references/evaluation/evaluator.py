"""The evaluator's last layer: it walks a file, and follows its commands and settings into other programs."""

import re
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

from holdout_guard.content.file_types import CONFIGURATION, language_of
from holdout_guard.core.paths import folder_of
from holdout_guard.references import budget, syntax
from holdout_guard.references.evaluation import commands
from holdout_guard.references.evaluation.calls import Calls
from holdout_guard.references.evaluation.hits import Hits
from holdout_guard.references.evaluation.relevance import Relevance
from holdout_guard.references.evaluation.settings import POSITIONAL, Keys, Settings
from holdout_guard.references.evaluation.values import (
    ANYTHING,
    Closure,
    Instance,
    List,
    Site,
    Slot,
    String,
    Type,
    Unknown,
    Value,
    contents,
    elements,
    reaches,
    spread,
    strings,
    text_of,
    union,
)
from holdout_guard.references.hints import Role, is_record
from holdout_guard.references.languages.config import keys_and_values
from holdout_guard.references.languages.dispatch import parse_code
from holdout_guard.references.matching import PathMatcher
from holdout_guard.references.modules import Modules
from holdout_guard.references.paths import ROOT
from holdout_guard.references.syntax import Node
from holdout_guard.references.tools import is_tool_file

_DEEPEST_CODE = 4  # levels of code inside code, and of scripts that start scripts
_UNJUDGED = (syntax.Assign, syntax.Block, syntax.Branch, syntax.Either, syntax.Import, syntax.Setting, syntax.Unparsed)


class Project:
    """What the evaluations of all files share."""

    def __init__(self, matcher: PathMatcher, modules: Modules) -> None:
        self.matcher, self.modules = matcher, modules
        self.code: dict[tuple[str, str, int], Node] = {}
        self._waived: dict[str, Settings] = {}
        self._kept: dict[str, list[tuple[Keys, Value]]] = {}
        self.harmless: set[object] = set()  # programs, each with settings from which it makes no path of the set

    def hits(self, file: str, body: Node, relevance: Relevance | None = None) -> Hits:
        """Each file gets an evaluation of its own, so that its verdict does not depend on which others are checked."""
        hits = Hits(self.matcher, file)
        Evaluator(self, hits, Settings()).program(file, body, relevance)
        return hits

    def waived(self, key: str) -> Settings:
        """The set's paths that a source keeps under a key, such as `test_path`: as a setting, or a class's field."""
        if key not in self._waived:
            files = (file for file in self.modules.sources if key in self.modules.program(file).text)
            kept = [setting for file in files if not is_tool_file(file) for setting in self._paths_in(file)]
            self._waived[key] = Settings(setting for setting in kept if setting[0][-1] == key)
        return self._waived[key]

    def _paths_in(self, file: str) -> list[tuple[Keys, Value]]:
        if file not in self._kept:
            evaluator = Evaluator(self, Hits(self.matcher, ""), Settings())
            evaluator.program(file)
            objects = [atom for value in evaluator.scope_of(file).layers[0].values() for atom in value]
            objects += filter(None, (closure.receiver for closure in evaluator.defined.values()))
            fields = [field for atom in objects if isinstance(atom, Type | Instance) for field in atom.fields.items()]
            found = [*(setting[:2] for setting in evaluator.declared), *(((key,), value) for key, value in fields)]
            paths = ((keys, tuple(a for a in value if isinstance(a, String | List))) for keys, value in found)
            self._kept[file] = [(keys, value) for keys, value in paths if any(reaches(value))]
        return self._kept[file]


class Evaluator(Calls):
    def __init__(self, project: Project, hits: Hits, given: Settings, depth: int = 0) -> None:
        super().__init__(hits, project.modules, given)
        self.project, self.depth, self._budget = project, depth, budget.current()
        self.declared: list[tuple[Keys, Value, Site]] = []  # a configuration file's settings
        self._enclosing: Site | None = None  # the string that holds the command being read

    def waived(self, key: str) -> Settings:
        """Only for the checked file's own evaluation, and not where the key is one of the program's own options."""
        if not self.hits.file or self.given:
            return Settings()
        found = self.project.waived(key)
        option = rf"--{re.escape(key).replace('_', '[-_]')}\b"
        return Settings() if found and re.search(option, self.modules.program(self.frame.scope.file).text) else found

    def program(self, file: str, body: Node | None = None, relevance: Relevance | None = None) -> None:
        """The top level, and then each function, since anything may call it."""
        scope = self.scope_of(file, body)
        for _ in range(2):  # A function may read an option that a later one declares.
            options, done = len(self.options), set[int]()
            while waiting := [(key, one) for key, one in self.defined.items() if key not in done]:
                for key, closure in waiting:
                    done.add(key)
                    if closure.scope.file == file and (not relevance or relevance.matters(closure, self._is_given)):
                        self.run(closure, [(closure.receiver,)] if closure.receiver else [], {}, skips=False)
            if len(self.options) == options:
                break
        self.frame.scope = scope
        for atom, site in list(self.untouched.values()):
            self.use(reaches((atom,)), site)
            for inner in contents((atom,)):
                self.let_loose(inner, site)
        if body and language_of(file) in CONFIGURATION:
            self._hand_over_settings(file, body)

    def _is_given(self, words: set[str]) -> bool:
        return not words.isdisjoint(self.imports) or bool(self.options and any(self.options.get((w,)) for w in words))

    def _hand_over_settings(self, file: str, body: Node) -> None:
        """Of a tool's own file, the project's code sees only the environment. A record's values are no settings."""
        if is_tool_file(file):
            environment = [one for one in self.declared if one[0][-2:-1] in (("env",), ("environment",))]
            given = [(keys[-1:], value, site) for keys, value, site in environment]
        else:
            given = [] if is_record(file, keys_and_values(body)) else self.declared
        self._hand_over(None, [(keys, self.chosen(value, site)) for keys, value, site in given])

    def value(self, node: Node, slot: Slot) -> Value:
        self._budget.spend()
        return self._METHODS[type(node)](self, node, slot)

    def judged(self, node: Node, slot: Slot = Calls.NOWHERE) -> Value:
        value = self.value(node, slot)
        return value if isinstance(node, _UNJUDGED) else self.checked(value, node, slot)

    def checked(self, value: Value, node: Node, slot: Slot) -> Value:
        if slot.role is Role.INERT or (len(value) == 1 and isinstance(value[0], Unknown) and not value[0].reach):
            return value
        self._budget.spend()
        if self._enclosing:
            node, slot = self._enclosing.node, self._enclosing.slot._replace(role=slot.role)
        file = self.frame.scope.file
        value = tuple(self.hits.judged(atom, file, node, slot) if isinstance(atom, String) else atom for atom in value)
        for atom in value if isinstance(node, syntax.Text | syntax.Concat | syntax.Call) else ():
            if isinstance(atom, String) and not atom.reach:
                self._inside_string(atom, node, slot)
        is_marked = any(getattr(atom, "reach", None) for atom in value)
        return self.adopted(value, self.hits.site(node, slot)) if self.is_home and is_marked else value

    def _inside_string(self, string: String, node: Node, slot: Slot) -> None:
        """A string may hold a command, an assignment such as `split=test`, or the name of a module."""
        text = string.text
        if " " not in text and "=" not in text:
            if self.is_home and text.count(".") > 1 and self.target.has_selector(text):
                self._named_module(text.partition(":")[0], node, slot)
            if self.is_home:
                self.hits.symbol(text, node, slot)
            return
        if self._enclosing or not self.target.may_lead_in(text):
            return
        if slot.role is Role.COMMAND or " " not in text or commands.is_command(text.split(None, 3)):
            self._enclosing = self.hits.site(node, slot)
            self.code(syntax.Code(node.span, "bash" if " " in text else "commands", text), slot)
            self._enclosing = None

    def _named_module(self, name: str, node: Node, slot: Slot) -> None:
        held_out = self.target.held_out
        for file in self.modules.imported(syntax.Import(node.span, "python", name), folder_of(self.hits.file))[0]:
            if file in held_out.paths and file not in held_out.runners:
                self.hits.add(self.hits.site(node, slot), f"imports a module inside {self.target.shown}")

    def code(self, node: syntax.Code, slot: Slot) -> Value:
        if self.depth < _DEEPEST_CODE:
            key = node.text, node.language, node.span[0]
            if key not in self.project.code:
                self.project.code[key] = parse_code(*key)
            self.depth += 1
            self.value(self.project.code[key], Slot(role=slot.role if slot.role is Role.UNOPENED else Role.PLAIN))
            self.depth -= 1
        return ANYTHING

    def later(self, node: syntax.Later, slot: Slot) -> Value:
        return self.value(node.translated(), slot)

    def unparsed(self, node: syntax.Unparsed, slot: Slot) -> Value:
        self.hits.is_partly_unparsed |= self.is_home and not self.depth
        return self.value(node.tokens, slot)

    def setting(self, node: syntax.Setting, slot: Slot) -> Value:
        keys = node.keys or ("",)
        if isinstance(node.value, syntax.Text) and not self.matters(node.value.text):
            self.frame.scope.set(keys[-1], (String(node.value.text),))
            return ANYTHING
        inner = Slot()
        for key in keys[-2:] if keys[-1] not in ("name", "default", "value") else keys[-2:-1]:
            inner = self.slot_for(key, inner)
        value = self.judged(node.value, inner)
        self.frame.scope.set(keys[-1], union(elements(value)) or ANYTHING)
        self.declared.append((keys, value, self.hits.site(node.value, inner)))
        return ANYTHING

    def items(self, node: syntax.Items, slot: Slot) -> Value:
        spelled = [part.text if isinstance(part, syntax.Text) else "" for part in node.items[:3]]
        if slot.role is Role.COMMAND or (slot.role is not Role.INERT and commands.is_command(spelled)):
            return self.command(syntax.Command(node.span, node.items), slot)
        return (List(v for part in node.items for v in spread(part, self.judged(part, slot))),)

    # --- Commands ---

    def command(self, node: syntax.Command, slot: Slot) -> Value:
        values = [union(elements(self.value(word, Slot()))) for word in node.words]
        words, folder = list(map(text_of, values)), folder_of(self.frame.scope.file)
        if words[1:] and words[0] in ("source", "."):
            return self.import_(syntax.Import(node.span, "path", words[1].replace(ROOT, ""), "*"), slot)
        place, script = commands.script_of(words, lambda word: self.modules.script(word, folder))
        if commands.is_own(words) or (script and script in self.target.held_out.runners):
            return ANYTHING
        given: list[tuple[Keys, Value]] = []
        for index, prefix, keys, role, language in commands.arguments(words, is_piped=node.is_piped):
            word, inner = node.words[index], Slot(keys[-1], role if slot.role is not Role.UNOPENED else slot.role)
            if language:
                self.code(syntax.Code(word.span, language, words[index]), inner)
                continue
            texts = [atom for atom in values[index] if isinstance(atom, String)]
            pieces = (one._replace(text=piece) for one in texts for piece in commands.pieces(one.text[prefix:]))
            site = self._enclosing or self.hits.site(word, inner)
            parts = self.checked(tuple(pieces), word, inner)
            self.use(reaches(parts) if role is not Role.INERT else (), site)
            if index != place and role is not Role.INERT:
                given.append((keys, self.chosen(parts, site)))
        for function in self.frame.scope.get(words[0]) or () if words else ():
            if isinstance(function, Closure):
                self.invoke(function, [value for _, value in given[1:]], {}, self.hits.site(node, slot))
                return ANYTHING
        self._hand_over(script, [(keys, value) for keys, value in given if script or keys != POSITIONAL])
        return ANYTHING

    def _hand_over(self, script: str | None, given: Sequence[tuple[Keys, Value]]) -> None:
        """Runs the script with these settings or, where none is named, each program that may read them."""
        flat = [(keys, union(elements(value))) for keys, value in given]
        chosen = [(keys, value) for keys, value in flat if any(getattr(atom, "chosen_at", None) for atom in value)]
        for keys, value in chosen if self.depth < _DEEPEST_CODE else ():
            for program in [script] if script else self.modules.mentioning(keys[-1]):
                settings = flat if script else [(keys, value)]
                key = program, *((keys, *(one.text for one in strings(value))) for keys, value in settings)
                if program != self.hits.file and key not in self.project.harmless:
                    self._budget.earn(program)
                    before = self.hits.count
                    Evaluator(self.project, self.hits, Settings(settings), self.depth + 1).program(program)
                    self.project.harmless.update([key] * (self.hits.count == before))

    _METHODS: ClassVar[dict[type, Callable[[Any, Any, Slot], Value]]] = {
        syntax.Text: Calls.text,
        syntax.Name: Calls.name,
        syntax.Member: Calls.member_of,
        syntax.Concat: Calls.concat,
        syntax.Items: items,
        syntax.Spread: Calls.spread,
        syntax.Fields: Calls.fields,
        syntax.Call: Calls.call,
        syntax.Either: Calls.either,
        syntax.Compare: Calls.compare,
        syntax.Branch: Calls.branch,
        syntax.Loop: Calls.loop,
        syntax.Block: Calls.block,
        syntax.Assign: Calls.assign,
        syntax.Exit: Calls.exit,
        syntax.Function: Calls.function,
        syntax.Class: Calls.class_,
        syntax.Import: Calls.import_,
        syntax.Command: command,
        syntax.Code: code,
        syntax.Setting: setting,
        syntax.Later: later,
        syntax.Unparsed: unparsed,
    }
