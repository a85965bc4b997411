"""Python, through its syntax tree. Strings are followed through joins, formats and variables."""

import ast
import re
import warnings
from collections import ChainMap
from collections.abc import Iterable, Sequence
from itertools import islice, product

from holdout_guard.references.facts import FileFacts, Import, Value
from holdout_guard.references.hints import role_of
from holdout_guard.references.languages.calls import COMPARING, JOINING, KEEPING, filled, role_of_call
from holdout_guard.references.languages.python_names import defined_by, dotted, last_name
from holdout_guard.references.languages.shell import is_command, read_command
from holdout_guard.references.paths import ELSEWHERE, ROOT, UNKNOWN

_LARGEST = 2 << 20  # a syntax tree takes a hundred times the memory of its source
_MOST_VALUES = 16
_Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
_Sequence = ast.List | ast.Tuple | ast.Set


def read_python(facts: FileFacts, text: str) -> bool:
    """False if it cannot be parsed."""
    if len(text) > _LARGEST:
        return False
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            module = ast.parse(text)
        _Reader(facts).read(module)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        facts.owners, facts.passive, facts.depth = (), False, 0
        return False
    return True


class _Reader:
    def __init__(self, facts: FileFacts) -> None:
        self.facts = facts
        self.variables = ChainMap({"__file__": [f"{ROOT}/{facts.path}"]})
        self.functions: list[tuple[_Function, tuple[str, ...], ChainMap[str, list[str]]]] = []
        self.own = {"holdout_guard"}  # the names of this tool's functions

    def read(self, module: ast.Module) -> None:
        self.children(module)
        # Bodies come last, because they see constants that are defined below them.
        for function, owners, outer in self.functions:
            self.facts.owners, self.variables = owners, outer.new_child()
            self._function(function)

    # --- Statements ---

    def children(self, node: ast.AST) -> None:
        for child in ast.iter_child_nodes(node):
            if isinstance(child, ast.expr):
                self.judge(child)
            elif isinstance(child, ast.stmt):
                owners = self.facts.owners
                self.facts.owners = owners or defined_by(child)
                self.statement(child)
                self.facts.owners = owners
            else:
                self.children(child)

    def statement(self, node: ast.stmt) -> None:
        match node:
            case ast.Expr(value=ast.Constant()):
                pass
            case ast.Import():
                for alias in node.names:
                    self._import(alias, alias.name, None)
            case ast.ImportFrom():
                for alias in node.names:
                    self._import(alias, "." * node.level + (node.module or ""), alias.name)
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                self.facts.symbol(node.name, node.lineno)
                self.functions.append((node, self.facts.owners, self.variables))
                for decorator in node.decorator_list:
                    self.judge(decorator)
            case ast.Assign():
                self.assign(node.targets[-1], node.value)
            case ast.AnnAssign(value=ast.expr() as value):
                self.assign(node.target, value)
            case ast.For():
                self.assign(node.target, node.iter)
                self.children(ast.Module([*node.body, *node.orelse], []))
            case ast.Assert(msg=ast.expr() as message):
                self.judge(node.test)
                self.judge(message, "message")
            case ast.Raise(exc=ast.Call() as call):
                for argument in (*call.args, *(keyword.value for keyword in call.keywords)):
                    self.judge(argument, "message")
            case _:
                self.children(node)

    def _import(self, alias: ast.alias, module: str, name: str | None) -> None:
        if module == "holdout_guard":
            self.own.add(alias.asname or alias.name)
        self.facts.imports.append(Import(alias.lineno, "python", module, name, alias.asname or alias.name))
        self.facts.symbol(f"{module}.{name}", alias.lineno)

    def _function(self, node: _Function) -> None:
        positional = [*node.args.posonlyargs, *node.args.args]
        for parameter in (*positional, *node.args.kwonlyargs):
            self.variables[parameter.arg] = [self.facts.target.stand_in(parameter.arg)]
        defaults = [
            *zip(reversed(positional), reversed(node.args.defaults), strict=False),
            *zip(node.args.kwonlyargs, node.args.kw_defaults, strict=True),
        ]
        for parameter, default in defaults:
            if default:
                self.assign(ast.Name(parameter.arg), default)
        if isinstance(node, ast.Lambda):
            self.judge(node.body)
        else:
            self.children(ast.Module(node.body, []))

    def assign(self, target: ast.expr, value: ast.expr) -> None:
        name = dotted(target)
        key = (
            target.slice.value if isinstance(target, ast.Subscript) and isinstance(target.slice, ast.Constant) else name
        )
        role = role_of(str(key))
        # A single path under a name such as `excluded` is usually opened, to leave its cases out of something.
        values = self.judge(value, "" if role == "exclusion" and not isinstance(value, _Sequence) else role)
        if name:
            self.facts.symbol(name, value.lineno)
            known = [text for text in values if text != UNKNOWN and len(text) < 300]
            self.variables[name] = known or [self.facts.target.stand_in(name)]

    # --- Expressions ---

    def judge(self, node: ast.expr, role: str = "") -> list[str]:
        """Judge a whole expression, and give the strings that it may be."""
        if role == "exclusion" and isinstance(node, ast.BinOp | ast.Call):
            role = ""
        values = self.strings(node, role)
        line, end = node.lineno, node.end_lineno or node.lineno
        return [ELSEWHERE if self.facts.value(Value(text, line, end), role) else text for text in values]

    def strings(self, node: ast.expr, role: str = "") -> list[str]:
        """The strings that a part of an expression may be. What cannot be part of a string is judged here."""
        match node:
            case ast.Constant(value=str() as text):
                return [text]
            case ast.Constant(value=bytes() as raw):
                return [raw.decode("latin-1")]
            case ast.Name() | ast.Attribute() if name := dotted(node):
                self.facts.use(name, node.lineno)
                return self._variable(name)
            case ast.Attribute(attr="parent"):
                return _joined([self.strings(node.value), [".."]], "/")
            case ast.Subscript(value=ast.Attribute(attr="parents") as path, slice=ast.Constant(value=int() as up)):
                return _joined([self.strings(path.value), ["../" * min(up, 20) + ".."]], "/")
            case ast.Subscript():
                loaded = isinstance(node.value, ast.Call) and role_of_call(dotted(node.value.func)) == "split"
                self.judge(node.value)
                if not dotted(node.value).endswith("Literal"):
                    self.judge(node.slice, "split" if loaded and "dataset" in ast.dump(node.value)[:80] else "")
                key = node.slice.value if isinstance(node.slice, ast.Constant) else ""
                return [self.facts.target.stand_in(str(key))]
            case ast.JoinedStr():
                return _joined([self.strings(part) for part in node.values], "")
            case ast.FormattedValue() | ast.Starred():
                return self.strings(node.value)
            case ast.BinOp(op=ast.Div()):
                return _joined([self.strings(node.left), self.strings(node.right)], "/")
            case ast.BinOp(op=ast.Add()) if not isinstance(node.left, _Sequence):
                return _joined([self.strings(node.left), self.strings(node.right)], "")
            case ast.BinOp(op=ast.Mod(), left=ast.Constant(value=str() as template)):
                parts = node.right.elts if isinstance(node.right, ast.Tuple) else [node.right]
                return [filled(template, [self.judge(part)[0] for part in parts])]
            case ast.IfExp():
                self.judge(node.test)
                return [*self.strings(node.body, role), *self.strings(node.orelse, role)][:_MOST_VALUES]
            case ast.BoolOp():
                return [text for part in node.values for text in self.judge(part, role)][:_MOST_VALUES]
            case ast.Call():
                return self._call(node, role)
            case ast.List() | ast.Tuple() | ast.Set():
                return self._sequence(node.elts, role)
            case ast.Dict():
                for label, value in zip(node.keys, node.values, strict=True):
                    self.judge(value, role_of(self.judge(label)[0]) if label else "")
            case ast.Compare():
                self._passively([node.left, *node.comparators])
            case ast.Lambda():
                self.functions.append((node, self.facts.owners, self.variables))
            case ast.ListComp() | ast.SetComp() | ast.GeneratorExp() | ast.DictComp():
                for loop in node.generators:
                    self.assign(loop.target, loop.iter)
                parts = [node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]
                for part in (*parts, *(test for loop in node.generators for test in loop.ifs)):
                    self.judge(part)
            case _:
                self.children(node)
        return [UNKNOWN]

    def _variable(self, name: str) -> list[str]:
        if name.endswith(".parent") and name.count(".") < 20:
            return _joined([self._variable(name.removesuffix(".parent")), [".."]], "/")
        if name in ("os.sep", "os.path.sep"):
            return ["/"]
        known = self.variables.get(name) or self.variables.get(name.removeprefix("self."))
        return known or [self.facts.target.stand_in(name)]

    def _sequence(self, items: Sequence[ast.expr], role: str) -> list[str]:
        first = [
            Value(item.value, 0, 0) for item in items if isinstance(item, ast.Constant) and type(item.value) is str
        ]
        if role == "command" or is_command(first * 2):
            words = [Value(self.strings(item)[0], item.lineno, item.end_lineno or item.lineno) for item in items]
            read_command(self.facts, words)
            return [UNKNOWN]
        values = [text for item in items for text in self.judge(item, role)]
        # A long list is cut short, so the set's own names are put first.
        return sorted(values, key=lambda text: text.lower() not in self.facts.target.splits)[:_MOST_VALUES] or [UNKNOWN]

    def _passively(self, nodes: Iterable[ast.expr]) -> None:
        before = self.facts.passive
        for node in nodes:
            calls = (last_name(part.func) for part in islice(ast.walk(node), 50) if isinstance(part, ast.Call))
            self.facts.passive = before or all(name in KEEPING or name in JOINING for name in calls)
            self.judge(node)
        self.facts.passive = before

    def _call(self, node: ast.Call, outer: str) -> list[str]:
        function, name = dotted(node.func) or last_name(node.func), last_name(node.func)
        receiver = node.func.value if isinstance(node.func, ast.Attribute) else None
        if function.partition(".")[0] in self.own:
            return [UNKNOWN]
        if receiver and name == "format":
            named = {keyword.arg or "": self.judge(keyword.value)[0] for keyword in node.keywords}
            return [filled(self.strings(receiver)[0], [self.judge(part)[0] for part in node.args], named)]
        if built := self._path(node, name, receiver, outer):
            self._keywords(node, "")
            return built
        self.judge(node.func)
        first = node.args[0].value if node.args and isinstance(node.args[0], ast.Constant) else None
        subject = first if isinstance(first, str) else ""
        if name in ("import_module", "__import__", "importorskip") and subject:
            self.facts.imports.append(Import(node.lineno, "python", subject, None, ""))
        if name in COMPARING:
            self._passively(node.args)
            return [UNKNOWN]
        if name in ("get", "getenv") and len(node.args) == 2:
            self.judge(node.args[0])
            return self.strings(node.args[1]) if outer else self.judge(node.args[1], role_of(subject))
        role = role_of_call(function)
        if name in ("add_argument", "option", "Option", "Field", "field", "parametrize", "DEFINE_string"):
            flags = [part.value for part in node.args if isinstance(part, ast.Constant) and type(part.value) is str]
            role = next(filter(None, map(role_of, flags)), outer)
        for argument in node.args:
            self.judge(argument, role)
        self._keywords(node, role)
        return [self.facts.target.stand_in(function)]

    def _keywords(self, node: ast.Call, role: str) -> None:
        for keyword in node.keywords:
            inherits = keyword.arg in ("default", "choices", "const", "name", "args")
            self.judge(keyword.value, role if inherits else role_of(keyword.arg or ""))

    def _path(self, node: ast.Call, name: str, receiver: ast.expr | None, role: str) -> list[str] | None:
        """The value of a call that only builds a path."""
        arguments = node.args
        if name in JOINING and arguments:
            glue, parts = "/", []
            if receiver and name == "joinpath":
                parts = [self.strings(receiver)]
            elif isinstance(receiver, ast.Constant):
                glue = str(receiver.value)
            inner = arguments[0].value if isinstance(arguments[0], ast.Starred) else arguments[0]
            if len(arguments) == 1 and isinstance(inner, ast.List | ast.Tuple):
                arguments = inner.elts
            parts += [self.strings(part) for part in arguments]
            return _joined(parts if len(parts) > 1 or name == "join" else [["."], *parts], glue)
        if receiver and arguments and name in ("glob", "rglob", "with_name") and dotted(receiver) != "glob":
            between = {"glob": ".", "rglob": "**", "with_name": ".."}[name]
            return _joined([self.strings(receiver), [between], self.strings(arguments[0])], "/")
        if name == "dirname" and arguments:
            return _joined([self.strings(arguments[0]), [".."]], "/")
        if name in KEEPING and (subject := arguments[0] if arguments else receiver):
            return self.strings(subject, role)
        return None


def _joined(parts: Sequence[list[str]], glue: str) -> list[str]:
    texts = (glue.join(choice) for choice in islice(product(*parts), _MOST_VALUES))
    return [re.sub(r"(?<![^/])\./(?=[/\x00-\x02~]|\w:)|^\./(?=[\s!])", "", text) for text in texts]
