"""Parses with tree-sitter, and translates the constructs that its grammars share."""

from collections.abc import Iterable, Iterator
from functools import cache
from importlib import import_module

from tree_sitter import Language, Parser
from tree_sitter import Node as Tree

from holdout_guard.references import budget, syntax
from holdout_guard.references.languages.lexer import unescaped
from holdout_guard.references.syntax import Block, Name, Node, Span, Text

__all__ = ["Translator", "Tree", "comment_ranges", "parse", "text_of"]


_PIECE = 1024  # bytes


@cache
def _parser(grammar: str) -> Parser:
    if grammar in ("typescript", "tsx"):
        return Parser(Language(getattr(import_module("tree_sitter_typescript"), f"language_{grammar}")()))
    return Parser(Language(import_module(f"tree_sitter_{grammar}").language()))


def parse(text: str, grammar: str) -> Tree:
    """Recovering from syntax errors can take quadratic time, so a long text is fed in only while the budget lasts."""
    source, allowed = text.encode("utf-8", "replace"), budget.current()
    if len(source) <= _PIECE:
        return _parser(grammar).parse(source).root_node
    is_parsing = True

    def piece(start: int, _: object) -> bytes:
        return b"" if is_parsing and allowed.is_spent else source[start : start + _PIECE]

    root = _parser(grammar).parse(piece).root_node
    is_parsing = False  # The nodes get their text in the same way.
    allowed.check()
    return root


def text_of(tree: Tree | None) -> str:
    return (tree.text or b"").decode("utf-8", "replace") if tree else ""


def comment_ranges(root: Tree) -> Iterator[tuple[int, int]]:
    """Where each comment starts and ends, in bytes and in order."""
    pending = [root]
    while pending:
        tree = pending.pop()
        if tree.type.endswith("comment") or tree.type == "hash_bang_line":
            yield tree.start_byte, tree.end_byte
        else:
            pending += reversed(tree.named_children)


class Translator:
    """A subclass translates what is particular to its language, and leaves the rest to `shared`."""

    def __init__(self, line: int) -> None:
        self.first_line, self._budget = line, budget.current()

    def particular(self, tree: Tree, span: Span) -> Node | None:
        raise NotImplementedError

    def reread(self, text: str, line: int) -> Node:
        """Reads a part that does not parse in a more forgiving way."""
        from holdout_guard.references.languages.code import read_tokens

        return read_tokens(text, "c", line)

    def program(self, root: Tree) -> Node:
        """A syntax error can swallow what follows it, as an unclosed quote does, so each such part is read again."""
        parts, pending = [self.node(root)], [root] if root.has_error else []
        for tree in pending:
            if tree.is_error or any(child.is_missing and not child.is_named for child in tree.children):
                parts.append(self.reread(text_of(tree), self.span(tree)[0]))
            else:
                pending += [child for child in tree.children if child.has_error]
        return Block(self.span(root), parts)

    def span(self, tree: Tree) -> Span:
        self._budget.spend()
        return tree.start_point[0] + self.first_line, tree.end_point[0] + self.first_line

    def node(self, tree: Tree) -> Node:
        span = self.span(tree)
        if found := self.particular(tree, span) or self.shared(tree, span):
            return found
        parts = self.children(tree)
        return parts[0] if len(parts) == 1 else Block(span, parts)

    def nodes(self, trees: Iterable[Tree]) -> list[Node]:
        """Comments and types hold no value."""
        return [self.node(tree) for tree in trees if not tree.is_extra or tree.is_error if not _is_type(tree.type)]

    def children(self, tree: Tree | None) -> list[Node]:
        return self.nodes(tree.named_children) if tree else []

    def field(self, tree: Tree, *names: str) -> Node:
        """The first of these fields that the tree has."""
        child = next(filter(None, map(tree.child_by_field_name, names)), None)
        return self.node(child) if child else Block(self.span(tree))

    def word(self, tree: Tree, field: str) -> str:
        return text_of(tree.child_by_field_name(field))

    def definition(self, tree: Tree, value: Node, name: str = "") -> Node:
        line = value.span[0]
        name = name or self.word(tree, "name")
        return syntax.Assign(value.span, Name((line, line), name), value) if name else value

    def shared(self, tree: Tree, span: Span) -> Node | None:
        match tree.type:
            case "identifier" | "type_identifier" | "this" | "self" | "super":
                return Name(span, text_of(tree))
            case "property_identifier" | "private_property_identifier" | "field_identifier" | "true":
                return Text(span, text_of(tree))
            case "number" | "int_literal" | "integer_literal":
                return Text(span, text_of(tree))
            case "null" | "undefined" | "nil" | "false":
                return Text(span, "")
            case "string" | "interpreted_string_literal" | "string_literal" | "raw_string_literal":
                return Text(span, unescaped("".join(map(text_of, tree.named_children))))
            case "member_expression" | "selector_expression" | "field_expression" | "subscript_expression":
                of = self.field(tree, "object", "operand", "value")
                return syntax.Member(span, of, self.field(tree, "property", "field", "index"))
            case "index_expression" if len(parts := self.children(tree)) == 2:
                return syntax.Member(span, *parts)
            case "call_expression" | "new_expression":
                arguments = tree.child_by_field_name("arguments")
                return syntax.Call(span, self.field(tree, "function", "constructor"), self.children(arguments))
            case "array" | "array_expression" | "tuple_expression" | "array_pattern" | "tuple_pattern":
                return syntax.Items(span, self.children(tree))
            case "binary_expression":
                return _operation(
                    span, self.field(tree, "left"), self.word(tree, "operator"), self.field(tree, "right")
                )
            case "unary_expression" if tree.children[0].type == "!":
                return syntax.Compare(span, self.node(tree.children[-1]), Text(span, ""))
            case "assignment_expression" | "assignment_statement" | "short_var_declaration":
                return self._assignment(tree, span)
            case "augmented_assignment_expression" | "compound_assignment_expr":
                return self._assignment(tree, span)
            case "if_statement" | "if_expression" | "ternary_expression":
                then, otherwise = self.field(tree, "consequence"), self.field(tree, "alternative")
                branch = syntax.Branch(span, self.field(tree, "condition"), then, otherwise)
                return (
                    Block(span, [self.field(tree, "initializer"), branch]) if self.word(tree, "initializer") else branch
                )
            case "switch_case" | "expression_case" | "match_arm" | "catch_clause" | "while_statement":
                return syntax.Branch(span, Block(span), Block(span, self.children(tree)), Block(span))
            case "return_statement" | "return_expression":
                return syntax.Exit(span, next(iter(self.children(tree)), Text(span, "")))
            case "continue_statement" | "continue_expression" | "break_statement" | "break_expression":
                return syntax.Exit(span)
        return None

    def _assignment(self, tree: Tree, span: Span) -> Node:
        target, value, sign = self.field(tree, "left"), self.field(tree, "right"), self.word(tree, "operator")
        return syntax.Assign(span, target, _operation(span, target, sign[:-1], value) if sign[1:] else value)


def _is_type(kind: str) -> bool:
    return kind.startswith(("type_a", "type_p", "interface_", "mutable_", "visibility_")) or kind.endswith("_type")


def _operation(span: Span, left: Node, sign: str, right: Node) -> Node:
    if sign == "+":
        return syntax.Concat(span, [left, right])
    if sign in ("||", "??"):
        return syntax.Either(span, [left, right])
    if sign in ("==", "===", "!=", "!=="):
        return syntax.Compare(span, left, right, sign[0] == "!")
    return Block(span, [left, right, Block(span)])
