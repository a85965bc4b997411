"""Translates shell scripts."""

import re

from holdout_guard.references import syntax
from holdout_guard.references.languages.command_lines import inline_language, read_command_lines, read_word
from holdout_guard.references.languages.grammars import Translator, Tree, parse, text_of
from holdout_guard.references.syntax import Assign, Block, Command, Concat, Name, Node, Span, Text, call


def read_bash(text: str, line: int = 1) -> Node:
    return _Bash(line).program(parse(text, "bash"))


class _Bash(Translator):
    def reread(self, text: str, line: int) -> Node:
        return read_command_lines(text, line)

    def shared(self, tree: Tree, span: Span) -> Node | None:
        return None

    def particular(self, tree: Tree, span: Span) -> Node | None:
        match tree.type:
            case "word" if "$" in text_of(tree):  # The grammar takes some variables for plain text.
                return read_word(span, text_of(tree))
            case "word" | "number" | "string_content" | "extglob_pattern" | "brace_expression":
                return Text(span, re.sub(r"""\\([ "'&$()])|\\\n""", r"\1", text_of(tree)))
            case "raw_string" | "ansi_c_string":
                return Text(span, text_of(tree).lstrip("$")[1:-1])
            case "string" | "concatenation":
                return Concat(span, self.children(tree))
            case "variable_name" | "special_variable_name":
                name = text_of(tree)
                return Name(span, "__file__" if name in ("0", "BASH_SOURCE") else "argv" if name in "@*" else name)
            case "subscript":
                return syntax.Member(span, call(span, "$words", self.field(tree, "name")), Text(span, "@"))
            case "expansion":
                variable, *rest = self.children(tree) or [Block(span)]
                has_default = self.word(tree, "operator").lstrip(":") in ("-", "=")
                return syntax.Either(span, [variable, Concat(span, rest)]) if has_default else variable
            case "array":
                return syntax.Items(span, self.children(tree))
            case "variable_assignment":
                return Assign(span, self.field(tree, "name"), self.field(tree, "value"))
            case "command":
                return self._command(tree, span)
            case "command_substitution":
                return _output(span, self.children(tree))
            case "for_statement":
                over = call(span, "$words", *self.nodes(tree.children_by_field_name("value")))
                return syntax.Loop(span, self.field(tree, "variable"), over, self.field(tree, "body"))
            case "if_statement" | "elif_clause" | "else_clause" | "case_item":
                patterns = tree.children_by_field_name("value")
                body = Block(span, self.nodes(child for child in tree.named_children if child not in patterns))
                return syntax.Branch(span, Block(span), body, Block(span))
            case "function_definition":
                parameters = [syntax.Parameter(Name(span, str(number))) for number in range(1, 10)]
                return self.definition(tree, syntax.Function(span, parameters, self.field(tree, "body")))
            case "heredoc_body":
                return self._here_document(tree, span)
        return None

    def _command(self, tree: Tree, span: Span) -> Node:
        words: list[Node] = []
        others: list[Node] = []
        for part in tree.named_children:
            node = self.node(part)
            if isinstance(node, Assign):  # It is for this command alone, so it stays one of its words.
                node = Concat(node.span, [Text(node.span, f"{syntax.last_name(node.target)}="), node.value])
            (others if part.type.endswith("_redirect") else words).append(node)
        if self.word(tree, "name") == "read" and others and isinstance(words[-1], Text):  # `read -a NAME <<< "$LIST"`
            return Assign(span, Name(span, words[-1].text), call(span, "$words", *others))
        outer = tree.parent.type if tree.parent else ""
        return Block(span, [*others, Command(span, words, outer.endswith(("pipeline", "_substitution")))])

    def _here_document(self, tree: Tree, span: Span) -> Node:
        statement = tree.parent and tree.parent.parent
        opener, text = text_of(statement).partition("\n")[0], text_of(tree)
        if language := inline_language(opener.split()):
            return syntax.Code(span, language, " " * tree.start_point[1] + text)
        if opener.startswith("cat") and not re.search(r"\||>(?!&)", opener):
            return Block(span, self.nodes(part for part in tree.named_children if part.type == "command_substitution"))
        return read_command_lines(text, span[0])


def _output(span: Span, statements: list[Node]) -> Node:
    """`$(dirname X)`, `$(cd X && pwd)` and `$(echo X)` are known. What other commands print is unknown."""
    first = statements[0] if statements else None
    while isinstance(first, Block) and first.parts:
        first = first.parts[0]
    if isinstance(first, Command) and isinstance(program := first.words[0], Text) and first.words[1:]:
        if program.text in ("dirname", "realpath"):
            return call(span, program.text, first.words[-1])
        if program.text in ("cd", "echo", "printf"):
            return Block(span, [*statements, first.words[-1]]) if program.text != "cd" else first.words[-1]
    return Block(span, [*statements, Block(span)])
