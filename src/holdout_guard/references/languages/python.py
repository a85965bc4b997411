"""Translates Python, through its own parser."""

import ast
import re
import warnings
from collections.abc import Iterable, Sequence
from typing import Any

from holdout_guard.references import budget, syntax
from holdout_guard.references.languages.code import read_tokens
from holdout_guard.references.languages.python_outline import outline
from holdout_guard.references.syntax import Block, Node, Span, Text, call

_LARGEST = 2 << 20  # A syntax tree takes a hundred times the memory of its source.
_IMPORT = r"(?m)^[ \t]*+(?:lazy )?((?:from [\w.]++ )?import (?:\([^()]*+\)|[^\n]*+))"
_Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda


def read_python(text: str, line: int = 1) -> Node:
    if node := _parsed(text, line, outlined=True) or _parsed(text, line):
        return node
    return _parsed(_respelled(text), line, outlined=True) or _unparsed(text, line)


def _respelled(text: str) -> str:
    from holdout_guard.references.languages.python_newer import in_older_syntax

    return in_older_syntax(text) if len(text) <= _LARGEST else text


def _unparsed(text: str, line: int) -> Node:
    """Code that does not parse is read as tokens, and its imports one by one."""
    imports, done = [], 0
    tokens = read_tokens(text, "python", line)
    for match in re.finditer(_IMPORT, text):
        line, done = line + text.count("\n", done, match.start()), match.start()
        imports.append(_parsed(match[1], line))
    return syntax.Unparsed(tokens.span, Block(tokens.span, [*filter(None, imports), tokens]))


def _parsed(text: str, line: int, depth: int = 0, *, outlined: bool = False) -> Node | None:
    """With a `depth`, it gives the body of the first statement, or that of the first statement inside that."""
    if len(text) > _LARGEST:
        return None
    budget.current().spend()
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree: Any = ast.parse(outline(text) if outlined and "def " in text else text)
        for _ in range(depth):
            tree = tree.body[0]
        return Block((line, line), _Translator(text, line - 1).nodes(tree.body))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


class _Body:
    """A function's body is parsed only when it is evaluated, and then once."""

    def __init__(self, definition: str, line: int) -> None:
        self._definition, self._line = definition, line
        self._node: Node | None = None

    def __call__(self) -> Node:
        if self._node is None:
            text = self._definition
            self._node = self._of(text) or self._of(_respelled(text)) or _unparsed(text, self._line)
        return self._node

    def _of(self, text: str) -> Node | None:
        if text[:1].isspace():
            return _parsed(f"if 1:\n{text}", self._line - 1, depth=2)
        return _parsed(text, self._line, depth=1)


class _Translator:
    def __init__(self, text: str, offset: int) -> None:
        self.lines, self.offset = text.replace("\r\n", "\n").replace("\r", "\n").split("\n"), offset

    def span(self, node: ast.AST) -> Span:
        return getattr(node, "lineno", 1) + self.offset, getattr(node, "end_lineno", 1) + self.offset

    def nodes(self, nodes: Iterable[ast.AST]) -> list[Node]:
        return [self.node(node) for node in nodes if not isinstance(node, ast.expr_context | ast.operator)]

    def node(self, node: ast.AST) -> Node:
        budget.current().spend()
        span = self.span(node)
        found = self._expression(node, span) if isinstance(node, ast.expr) else self._statement(node, span)
        return found or Block(span, [*self.nodes(ast.iter_child_nodes(node)), Block(span)])

    def _statement(self, node: ast.AST, span: Span) -> Node | None:
        match node:
            case ast.Expr():
                return Block(span) if isinstance(node.value, ast.Constant) else self.node(node.value)
            case ast.Assign():
                value = self.node(node.value)
                for target in node.targets:
                    value = syntax.Assign(span, self.node(target), value)
                return value
            case ast.AnnAssign():
                return syntax.Assign(span, self.node(node.target), self.node(node.value) if node.value else Block(span))
            case ast.AugAssign():
                combined = ast.copy_location(ast.BinOp(node.target, node.op, node.value), node)
                return syntax.Assign(span, self.node(node.target), self.node(combined))
            case ast.withitem(optional_vars=ast.expr() as target):
                return syntax.Assign(self.span(target), self.node(target), self.node(node.context_expr))
            case ast.If():
                then, otherwise = (Block(span, self.nodes(part)) for part in (node.body, node.orelse))
                return syntax.Branch(span, self.node(node.test), then, otherwise)
            case ast.ExceptHandler() | ast.match_case() | ast.While():  # Each may be skipped.
                parts = (part for part in ast.iter_child_nodes(node) if not isinstance(part, ast.pattern))
                return syntax.Branch(span, Block(span), Block(span, self.nodes(parts)), Block(span))
            case ast.For() | ast.AsyncFor():
                loop = syntax.Loop(
                    span, self.node(node.target), self.node(node.iter), Block(span, self.nodes(node.body))
                )
                return Block(span, [loop, *self.nodes(node.orelse)])
            case ast.Return():
                return syntax.Exit(span, self.node(node.value) if node.value else Text(span, ""))
            case ast.Continue() | ast.Break():
                return syntax.Exit(span)
            case ast.Raise(exc=ast.Call() as error):
                parts = (*error.args, *(keyword.value for keyword in error.keywords))  # type: ignore[assignment]
                return Block(span, [call(span, "print", *self.nodes(parts)), syntax.Exit(span)])
            case ast.Assert(msg=ast.expr() as message):
                return Block(span, [self.node(node.test), call(span, "print", self.node(message))])
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                return self._definition(node, span, is_method=False)
            case ast.ClassDef():
                return self._class(node, span)
            case ast.Import():
                return Block(span, [self._import(alias, alias.name, None) for alias in node.names])
            case ast.ImportFrom():
                module = "." * node.level + (node.module or "")
                return Block(span, [self._import(alias, module, alias.name) for alias in node.names])
        return None

    def _import(self, alias: ast.alias, module: str, name: str | None) -> Node:
        return syntax.Import(self.span(alias), "python", module, name, alias.asname or alias.name)

    def _class(self, node: ast.ClassDef, span: Span) -> Node:
        body = [
            self._definition(part, self.span(part), is_method=True)
            if isinstance(part, ast.FunctionDef | ast.AsyncFunctionDef)
            else self.node(part)
            for part in node.body
        ]
        value = syntax.Class(span, self.nodes(node.bases), Block(span, body))
        name = syntax.Name((span[0], span[0]), node.name)
        return Block(span, [*self.nodes(node.decorator_list), syntax.Assign(span, name, value)])

    def _definition(self, node: ast.FunctionDef | ast.AsyncFunctionDef, span: Span, *, is_method: bool) -> Node:
        decorators = self.nodes(node.decorator_list)
        kinds = "".join(map(syntax.last_name, decorators))
        receiver = [syntax.Parameter(Block(span))] if is_method and "staticmethod" in kinds else []
        parameters = [*receiver, *self._parameters(node)]
        definition = "\n".join(self.lines[node.lineno - 1 : node.end_lineno])
        body = syntax.Later(span, _Body(definition, span[0]))
        function = syntax.Function(span, parameters, body, "property" in kinds)
        return Block(span, [*decorators, syntax.Assign(span, syntax.Name((span[0], span[0]), node.name), function)])

    def _parameters(self, node: _Function) -> list[syntax.Parameter]:
        given = node.args
        positional = [*given.posonlyargs, *given.args]
        defaults = [*[None] * (len(positional) - len(given.defaults)), *given.defaults, *given.kw_defaults]
        parameters = [
            syntax.Parameter(syntax.Name(self.span(one), one.arg), self.node(default) if default else None)
            for one, default in zip([*positional, *given.kwonlyargs], defaults, strict=True)
        ]
        if given.kwarg:
            span = self.span(given.kwarg)
            parameters.append(syntax.Parameter(syntax.Spread(span, syntax.Name(span, given.kwarg.arg))))
        return parameters

    def _expression(self, node: ast.expr, span: Span) -> Node | None:
        match node:
            case ast.Name():
                return syntax.Name(span, node.id)
            case ast.Constant(value=str() as text):
                return Text(span, text)
            case ast.Constant(value=bytes() as raw):
                return Text(span, raw.decode("latin-1"))
            case ast.Constant(value=None | False):
                return Text(span, "")
            case ast.Constant(value=int() as number) if number < 10_000:
                return Text(span, str(number))
            case ast.Attribute():
                return syntax.Member(span, self.node(node.value), Text(span, node.attr))
            case ast.Call():
                keywords = [(keyword.arg or "", self.node(keyword.value)) for keyword in node.keywords]
                return syntax.Call(span, self.node(node.func), self.nodes(node.args), keywords)
            case ast.Subscript():
                return syntax.Member(span, self.node(node.value), self.node(node.slice))
            case ast.JoinedStr():
                return syntax.Concat(span, self.nodes(node.values))
            case ast.FormattedValue() | ast.Await():
                return self.node(node.value)
            case ast.Starred():
                return syntax.Spread(span, self.node(node.value))
            case ast.BinOp(op=ast.Div() | ast.Add()):
                return syntax.Concat(span, self.nodes([node.left, node.right]), "/" * isinstance(node.op, ast.Div))
            case ast.BinOp(op=ast.Mod()):
                values = node.right.elts if isinstance(node.right, ast.Tuple) else [node.right]
                return call(span, "sprintf", *self.nodes([node.left, *values]))
            case ast.List() | ast.Tuple() | ast.Set():
                return syntax.Items(span, self.nodes(node.elts))
            case ast.Dict():
                pairs = zip(node.keys, self.nodes(node.values), strict=True)
                values_ = [value if key else syntax.Spread(span, value) for key, value in pairs]
                return syntax.Fields(span, [self.node(key) if key else Block(span) for key in node.keys], values_)
            case ast.IfExp():
                return syntax.Branch(span, *self.nodes([node.test, node.body, node.orelse]))
            case ast.BoolOp(op=ast.Or()):
                return syntax.Either(span, self.nodes(node.values))
            case ast.UnaryOp(op=ast.Not()):
                return syntax.Compare(span, self.node(node.operand), Text(span, ""))
            case ast.Compare(ops=[ast.Eq() | ast.NotEq() | ast.Is() | ast.IsNot() | ast.In() | ast.NotIn() as sign]):
                left, right = self.nodes([node.left, *node.comparators])
                if isinstance(sign, ast.In | ast.NotIn) and not isinstance(right, syntax.Items):
                    return call(span, "includes", right, left)
                return syntax.Compare(span, left, right, isinstance(sign, ast.NotEq | ast.IsNot | ast.NotIn))
            case ast.NamedExpr():
                return syntax.Assign(span, self.node(node.target), self.node(node.value))
            case ast.Lambda():
                return syntax.Function(span, self._parameters(node), syntax.Exit(span, self.node(node.body)))
            case ast.ListComp() | ast.SetComp() | ast.GeneratorExp():
                return self._loops(span, node.generators, self.node(node.elt))
            case ast.DictComp():
                key = self.node(node.key)
                if node.value:
                    body = syntax.Fields(span, [key], [self.node(node.value)])
                else:  # Since 3.15: `{**part for part in parts}`.
                    body = syntax.Fields(span, [Block(span)], [syntax.Spread(span, key)])
                return self._loops(span, node.generators, body)
        return None

    def _loops(self, span: Span, loops: Sequence[ast.comprehension], body: Node) -> Node:
        for loop in reversed(loops):
            for test in loop.ifs:
                body = syntax.Branch(span, self.node(test), body, syntax.Exit(span))
            body = syntax.Loop(span, self.node(loop.target), self.node(loop.iter), body)
        return body
