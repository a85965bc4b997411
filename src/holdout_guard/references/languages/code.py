"""Makes expressions of tokens, for R, the relatives of C, and whatever else has no parser here or does not parse."""

import re

from holdout_guard.references import syntax
from holdout_guard.references.languages.lexer import Token, tokens, unquoted
from holdout_guard.references.syntax import Assign, Block, Call, Concat, Member, Name, Node, Span, Text
from holdout_guard.source import budget

_OPENERS = ("(", "[", "{")
_CLOSERS = (")", "]", "}")
_FIELD = re.compile(r"[$#]?\{([A-Za-z_][\w.]*+)\}|\$([A-Za-z_]\w*+)")
_DEEPEST = 24  # Brackets beyond this are passed over, and what is in them is still read.
_LONGEST_CHAIN = 23  # of calls and members
_END = Token("end", "", 0, 0)


def read_tokens(text: str, language: str, line: int = 1) -> Node:
    stream = [token for token in tokens(text, language, line) if token.kind != "comment"]
    return Block((line, line), _Reader(stream).group(is_bracketed=False))


class _Reader:
    """A recursive descent that never fails. What fits no rule is passed over."""

    def __init__(self, stream: list[Token]) -> None:
        self.stream = [*stream, _END]
        self.at = 0
        self.depth = 0

    @property
    def next(self) -> Token:
        return self.stream[self.at]

    @property
    def previous(self) -> Token:
        return self.stream[self.at - 1]

    def take(self, *marks: str) -> str:
        """Passes over the next token and any line ends after it, and returns it, if it is one of these."""
        mark = self.next.text
        if mark not in marks:
            return ""
        self.at += 1
        while self.next.kind == "newline":
            self.at += 1
        return mark

    def since(self, start: Node) -> Span:
        return start.span[0], max(start.span[1], self.previous.line)

    def group(self, *, is_bracketed: bool) -> list[Node]:
        """Reads statements up to the end of the text or, in brackets, up to a closing one of any kind."""
        nodes = []
        self.depth += 1
        while self.next is not _END:
            if is_bracketed and self.next.text in _CLOSERS:
                self.at += 1
                break
            budget.current().spend()
            start = self.at
            if node := self.statement():
                nodes.append(node)
            self.at = max(self.at, start + 1)
        self.depth -= 1
        return nodes

    def statement(self) -> Node | None:
        """Reads an expression, or two with an assignment, a comparison or a key's colon between them."""
        left = self.sum()
        if left is None:
            return None
        sign = self.take("=", "<-", ":=", ":", "=>", "in", "/=", "==", "!=")
        right = self.sum() if sign else None
        if right is None:
            return left
        span = self.since(left)
        if sign in ("==", "!="):
            return syntax.Compare(span, left, right, negated=sign == "!=")
        if isinstance(left, Text):
            return syntax.Pairs(span, [left], [right])
        if sign == "/=":
            right = Concat(span, [left, right], "/")
        return Assign(span, left, right)

    def sum(self) -> Node | None:
        """Reads operands that are joined as strings, with `+` or `.`, or as paths, with `/`."""
        first = self.operand()
        if first is None:
            return None
        parts = [first]
        while sign := self.take("+", "/", "."):
            part = self.operand()
            if part is None:
                break
            if sign == "/":
                parts.append(Text(part.span, "/"))
            parts.append(part)
        return Concat(self.since(first), parts) if len(parts) > 1 else first

    def operand(self) -> Node | None:
        """Reads an atom, and the calls, indexes and members that follow it."""
        if self.next.text in ("new", "await"):
            self.at += 1
        node = self.atom()
        if node is None or self.depth >= _DEEPEST:
            return node
        for _ in range(_LONGEST_CHAIN):
            if opener := self.take("(", "["):
                inside = self.group(is_bracketed=True)
                is_key = opener == "[" and len(inside) == 1
                node = Member(self.since(node), node, inside[0]) if is_key else self.call(node, inside)
            elif self.next.text == "." and self.stream[self.at + 1].kind == "name" and not isinstance(node, Name):
                self.at += 2
                node = _member(self.since(node), node, self.previous.text)
            else:
                break
        return node

    def atom(self) -> Node | None:
        """Reads a string, a name, or something in brackets."""
        token = self.next
        if token.kind in ("string", "name"):
            self.at += 1
            span = token.line, token.line + token.text.count("\n")
            return _string(span, unquoted(token.text)) if token.kind == "string" else _member(span, None, token.text)
        if token.text not in _OPENERS or self.depth >= _DEEPEST:
            return None
        self.at += 1
        inside = self.group(is_bracketed=True)
        span = token.line, self.previous.line
        if token.text == "[":
            return syntax.Items(span, inside)
        return inside[0] if len(inside) == 1 else Block(span, inside)

    def call(self, function: Node, inside: list[Node]) -> Node:
        """Translates a name with brackets after it, which is also how R spells functions, loops, lists and imports."""
        span = self.since(function)
        match syntax.dotted(function):
            case "function":
                parameters = [syntax.Parameter(*_target_and_value(node)) for node in inside]
                return syntax.Function(span, parameters, syntax.Exit(span, self.body(span)))
            case "for":
                *before, header = inside or [Block(span)]
                target, over = _target_and_value(header)
                return Block(span, [*before, syntax.Loop(span, target, over or Block(span), self.body(span))])
            case "source" if inside and isinstance(inside[0], Text):
                return syntax.Import(span, "path", inside[0].text, "*")
            case "c":
                return syntax.Items(span, inside)
            case "return":
                return syntax.Exit(span, Block(span, inside))
            case "file.path" | "fs.path" | "Paths.get" | "Path.of" | "File":
                function = Name(span, "Path")
        arguments = [node for node in inside if not isinstance(node, Assign)]
        keywords = [(syntax.last_name(node.target), node.value) for node in inside if isinstance(node, Assign)]
        return Call(span, function, arguments, keywords)

    def body(self, span: Span) -> Node:
        self.depth += 1
        body = self.statement() or Block(span)
        self.depth -= 1
        return body


def _target_and_value(node: Node) -> tuple[Node, Node | None]:
    """Splits `name = default` and `name in items`, which were both read as assignments."""
    if isinstance(node, Assign):
        return node.target, node.value
    return node, None


def _member(span: Span, of: Node | None, path: str) -> Node:
    """Translates `a.b`, `a::b` or `a$b`: as members of `of`, or else as those of the variable `a`."""
    first, *keys = re.split(r"\??\.|::|\$", path.lstrip("$"), maxsplit=8)
    node: Node = Member(span, of, Text(span, first)) if of else Name(span, first)
    for key in keys:
        node = Member(span, node, Text(span, key))
    return node


def _string(span: Span, text: str) -> Node:
    """Translates a string. `{name}`, `#{name}`, `${name}` and `$name` are variables, as most languages allow one."""
    return syntax.interpolated(span, text, _FIELD, lambda field: _member(span, None, field[1] or field[2]))
