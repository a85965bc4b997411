"""Translates shell scripts."""

import re

from holdout_guard.references import syntax
from holdout_guard.references.languages.command_lines import inline_language, read_command_lines, read_word
from holdout_guard.references.languages.grammars import Translator, Tree, parse, text_of
from holdout_guard.references.languages.shell_words import SINGLE_QUOTED, is_redirect, literal_text
from holdout_guard.references.syntax import Assign, Block, Command, Concat, Name, Node, Span, Text, call

_LITERALS = frozenset({"word", "number", "string_content", "extglob_pattern", "brace_expression", *SINGLE_QUOTED})
# The shell's own variables, under the names by which the evaluator knows a script's path and its arguments.
_SPECIAL_VARIABLES = {"0": "__file__", "BASH_SOURCE": "__file__", "@": "argv", "*": "argv"}


def read_bash(text: str, line: int = 1) -> Node:
    return _Bash(line).program(parse(text, "bash"))


class _Bash(Translator):
    def reread(self, text: str, line: int) -> Node:
        return read_command_lines(text, line)

    def shared(self, tree: Tree, span: Span) -> Node | None:
        """Translates nothing, since the shell has no construct in common with the other grammars."""
        return None

    def particular(self, tree: Tree, span: Span) -> Node | None:
        match tree.type:
            case "word" if "$" in text_of(tree):  # The grammar takes some variables for plain text.
                return read_word(span, text_of(tree))
            case kind if kind in _LITERALS:
                return Text(span, literal_text(kind, text_of(tree), keep_windows_paths=True))
            case "string" | "concatenation":
                return Concat(span, self.children(tree))
            case "variable_name" | "special_variable_name":
                name = text_of(tree)
                return Name(span, _SPECIAL_VARIABLES.get(name, name))
            case "subscript":
                return syntax.Member(span, call(span, "$words", self.field(tree, "name")), Text(span, "@"))
            case "expansion":
                return self._expansion(tree, span)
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
                return syntax.maybe(span, self.nodes(child for child in tree.named_children if child not in patterns))
            case "function_definition":
                parameters = [syntax.Parameter(Name(span, str(number))) for number in range(1, 10)]
                return self.definition(tree, syntax.Function(span, parameters, self.field(tree, "body")))
            case "heredoc_body":
                return self._here_document(tree, span)
        return None

    def _expansion(self, tree: Tree, span: Span) -> Node:
        """Translates `${NAME}` as the variable, and `${NAME:-default}` as either of the two."""
        variable, *default = self.children(tree) or [Block(span)]
        if self.word(tree, "operator").lstrip(":") in ("-", "="):
            return syntax.Either(span, [variable, Concat(span, default)])
        return variable

    def _command(self, tree: Tree, span: Span) -> Node:
        words: list[Node] = []
        redirects: list[Node] = []
        for part in tree.named_children:
            node = self.node(part)
            if isinstance(node, Assign):  # It is for this command alone, so it stays one of its words.
                node = Concat(node.span, [Text(node.span, f"{syntax.last_name(node.target)}="), node.value])
            if is_redirect(part):
                redirects.append(node)
            else:
                words.append(node)
        if self.word(tree, "name") == "read" and redirects and isinstance(words[-1], Text):  # read -a NAME <<< "$LIST"
            return Assign(span, Name(span, words[-1].text), call(span, "$words", *redirects))
        is_output_used = tree.parent is not None and tree.parent.type.endswith(("pipeline", "_substitution"))
        return Block(span, [*redirects, Command(span, words, is_output_used)])

    def _here_document(self, tree: Tree, span: Span) -> Node:
        """Translates the text as code if an interpreter gets it, and as commands unless it is only printed."""
        statement = tree.parent.parent if tree.parent else None
        opening_line = text_of(statement).partition("\n")[0]
        text = text_of(tree)
        if language := inline_language(opening_line.split()):
            return syntax.Code(span, language, " " * tree.start_point[1] + text)
        is_only_printed = opening_line.startswith("cat") and not re.search(r"\||>(?!&)", opening_line)
        if is_only_printed:
            return Block(span, self.nodes(part for part in tree.named_children if part.type == "command_substitution"))
        return read_command_lines(text, span[0])


def _output(span: Span, statements: list[Node]) -> Node:
    """Translates `$(...)`. What `dirname X`, `cd X && pwd` and `echo X` print is known, and other output is not."""
    words = _first_words(statements)
    if len(words) > 1 and isinstance(words[0], Text):
        program, argument = words[0].text, words[-1]
        if program in ("dirname", "realpath"):
            return call(span, program, argument)
        if program == "cd":
            return argument
        if program in ("echo", "printf"):
            return Block(span, [*statements, argument])
    return Block(span, [*statements, Block(span)])


def _first_words(statements: list[Node]) -> list[Node]:
    """Returns the words of the command that the statements start with, if they start with one."""
    first = statements[0] if statements else None
    while isinstance(first, Block) and first.parts:
        first = first.parts[0]
    return list(first.words) if isinstance(first, Command) else []
