"""Makes expressions of tokens, for R, the relatives of C, and whatever else has no parser here or does not parse."""

import re

from holdout_guard.references import budget, syntax
from holdout_guard.references.languages.lexer import Token, tokens, unquoted
from holdout_guard.references.syntax import Assign, Block, Call, Concat, Member, Name, Node, Span, Text

_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_FIELD = re.compile(r"[$#]?\{([A-Za-z_][\w.]*+)\}|\$([A-Za-z_]\w*+)")
_DEEPEST = 24  # Brackets beyond this are passed over, and what is in them is still read.
_END = Token("end", "", 0, 0)


def read_tokens(text: str, language: str, line: int = 1) -> Node:
    stream = [token for token in tokens(text, language, line) if token.kind != "comment"]
    return Block((line, line), _Reader(stream).group(""))


class _Reader:
    def __init__(self, stream: list[Token]) -> None:
        self.stream, self.at, self.depth = [*stream, _END], 0, 0

    @property
    def next(self) -> Token:
        return self.stream[self.at]

    def take(self, *marks: str) -> str:
        """Passes over the next token, and any line ends after it, if it is one of these."""
        if (mark := self.next.text) not in marks:
            return ""
        self.at += 1
        while self.next.kind == "newline":
            self.at += 1
        return mark

    def since(self, start: Node) -> Span:
        return start.span[0], max(start.span[1], self.stream[self.at - 1].line)

    def group(self, closer: str) -> list[Node]:
        nodes = []
        self.depth += 1
        while self.next is not _END and not (closer and self.next.text in ")]}"):
            budget.current().spend()
            start = self.at
            if node := self.statement():
                nodes.append(node)
            self.at = max(self.at, start + 1)
        self.at += self.next is not _END
        self.depth -= 1
        return nodes

    def statement(self) -> Node | None:
        left = self.sum()
        sign = self.take("=", "<-", ":=", ":", "=>", "in", "/=", "==", "!=") if left else ""
        if not left or not sign or not (right := self.sum()):
            return left
        span = self.since(left)
        if sign in ("==", "!="):
            return syntax.Compare(span, left, right, sign == "!=")
        if isinstance(left, Text):
            return syntax.Fields(span, [left], [right])
        return Assign(span, left, Concat(span, [left, right], "/") if sign == "/=" else right)

    def sum(self) -> Node | None:
        if not (first := self.operand()):
            return None
        parts = [first]
        while (sign := self.take("+", "/", ".")) and (part := self.operand()):
            parts += [Text(part.span, "/"), part] if sign == "/" else [part]
        return Concat(self.since(first), parts) if parts[1:] else first

    def operand(self) -> Node | None:
        if self.next.text in ("new", "await"):
            self.at += 1
        node, links = self.atom(), 0
        while node and self.depth < _DEEPEST and (links := links + 1) < _DEEPEST:
            if opener := self.take("(", "["):
                inside = self.group(_CLOSERS[opener])
                is_key = opener == "[" and len(inside) == 1
                node = Member(self.since(node), node, inside[0]) if is_key else self.call(node, inside)
            elif self.next.text == "." and self.stream[self.at + 1].kind == "name" and not isinstance(node, Name):
                self.at += 2
                node = _member(self.since(node), node, self.stream[self.at - 1].text)
            else:
                break
        return node

    def atom(self) -> Node | None:
        token = self.next
        span = token.line, token.line + token.text.count("\n")
        if token.kind not in ("string", "name") and (token.text not in _CLOSERS or self.depth >= _DEEPEST):
            return None
        self.at += 1
        if token.kind != "mark":
            return _string(span, unquoted(token.text)) if token.kind == "string" else _member(span, None, token.text)
        inside = self.group(_CLOSERS[token.text])
        span = token.line, self.stream[self.at - 1].line
        return (
            syntax.Items(span, inside) if token.text == "[" else inside[0] if len(inside) == 1 else Block(span, inside)
        )

    def call(self, function: Node, inside: list[Node]) -> Node:
        span, name = self.since(function), syntax.dotted(function)
        if name in ("function", "for"):
            self.depth += 1
            body = self.statement() or Block(span)
            self.depth -= 1
            given = [syntax.Parameter(*(node[1:] if isinstance(node, Assign) else [node])) for node in inside]
            if name == "function":
                return syntax.Function(span, given, syntax.Exit(span, body))
            target, over = given[-1] if given else (Block(span), None)
            return Block(span, [*inside[:-1], syntax.Loop(span, target, over or Block(span), body)])
        if name == "source" and inside and isinstance(inside[0], Text):
            return syntax.Import(span, "path", inside[0].text, "*")
        if name in ("c", "return"):
            return syntax.Items(span, inside) if name == "c" else syntax.Exit(span, Block(span, inside))
        if name in ("file.path", "fs.path", "Paths.get", "Path.of", "File"):
            function = Name(span, "Path")
        keywords = [(syntax.last_name(node.target), node.value) for node in inside if isinstance(node, Assign)]
        return Call(span, function, [node for node in inside if not isinstance(node, Assign)], keywords)


def _member(span: Span, of: Node | None, path: str) -> Node:
    first, *keys = re.split(r"\??\.|::|\$", path.lstrip("$"), maxsplit=8)
    node: Node = Member(span, of, Text(span, first)) if of else Name(span, first)
    for key in keys:
        node = Member(span, node, Text(span, key))
    return node


def _string(span: Span, text: str) -> Node:
    """`{name}`, `#{name}`, `${name}` and `$name` are taken for variables, as most of these languages allow one."""
    pieces = _FIELD.split(text)
    parts: list[Node] = [Text(span, pieces[0])]
    for braced, bare, after in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
        parts += [_member(span, None, braced or bare), Text(span, after)]
    return Concat(span, parts) if parts[1:] else parts[0]
