"""Translates JavaScript and TypeScript, with their JSX, and the scripts in a page or a component."""

import re

from holdout_guard.references import syntax
from holdout_guard.references.languages.code import read_tokens
from holdout_guard.references.languages.grammars import Translator, Tree, parse, text_of
from holdout_guard.references.languages.lexer import unescaped
from holdout_guard.references.syntax import Assign, Block, Import, Name, Node, Parameter, Span, Text, call

_SCRIPT = r"(?is)(<script\b[^<>]*+>)((?:[^<]++|<(?!/?script))*+)"
_EXPORT = r"(?:module\.)?exports(?:\.\w+)?"
_FUNCTIONS = ("function_declaration", "function_expression", "arrow_function", "generator_function_declaration")


def read_javascript(text: str, grammar: str, line: int = 1) -> Node:
    return _JavaScript(line).program(parse(text, grammar))


def read_page(text: str) -> Node:
    """The scripts are parsed, and the markup around them is read as tokens."""
    scripts, line, done = [], 1, 0
    for match in re.finditer(_SCRIPT, text):
        line, done = line + text.count("\n", done, match.start(2)), match.start(2)
        scripts.append(read_javascript(match[2], "typescript", line))
    markup = re.sub(_SCRIPT, lambda match: match[1] + "\n" * match[2].count("\n"), text)
    return Block((1, 1), [*scripts, read_tokens(markup, "markup")])


class _JavaScript(Translator):
    def particular(self, tree: Tree, span: Span) -> Node | None:
        match tree.type:
            case "template_string":
                return syntax.Concat(span, self.children(tree))
            case "string_fragment" | "escape_sequence":
                return Text(span, unescaped(text_of(tree)))
            case "shorthand_property_identifier" | "shorthand_property_identifier_pattern":
                return Name(span, text_of(tree))
            case "meta_property":
                return Name(span, "import.meta")
            case "object" | "object_pattern" | "enum_body":
                pairs = [self._pair(child) for child in tree.named_children if not child.is_extra]
                return syntax.Fields(span, [key for key, _ in pairs], [value for _, value in pairs])
            case "spread_element":
                return syntax.Spread(span, Block(span, self.children(tree)))
            case "as_expression" | "satisfies_expression":
                return self.node(tree.named_children[0])
            case "jsx_attribute" if len(parts := self.children(tree)) == 2:
                return syntax.Fields(span, parts[:1], parts[1:])
            case "variable_declarator":
                return self._declaration(span, self.field(tree, "name"), self.field(tree, "value"))
            case "assignment_expression" if re.fullmatch(_EXPORT, left := self.word(tree, "left")):
                return Assign(span, Name(span, left.partition("exports.")[2] or "default"), self.field(tree, "right"))
            case "field_definition" | "public_field_definition" | "enum_declaration":
                name = self.word(tree, "name") or self.word(tree, "property")
                return Assign(span, Name(span, name), self.field(tree, "value", "body"))
            case "for_in_statement":
                return syntax.Loop(span, self.field(tree, "left"), self.field(tree, "right"), self.field(tree, "body"))
            case "throw_statement":
                errors = self.children(tree)
                parts = [part for e in errors for part in (e.arguments if isinstance(e, syntax.Call) else [e])]
                return Block(span, [call(span, "print", *parts), syntax.Exit(span)])
            case kind if kind in _FUNCTIONS:
                return self.definition(tree, self._function(tree, span))
            case "method_definition":
                name = self.word(tree, "name")
                method = self._function(tree, span, Parameter(Name(span, "this")))
                return self.definition(tree, method, "__init__" if name == "constructor" else name)
            case "class_declaration" | "class" | "abstract_class_declaration":
                bases = self.nodes(child for child in tree.named_children if child.type == "class_heritage")
                return self.definition(tree, syntax.Class(span, bases, self.field(tree, "body")))
            case "call_expression" if self.word(tree, "function") in ("require", "import"):
                parts = self.children(tree.child_by_field_name("arguments"))
                return Import(span, "javascript", parts[0].text) if parts and isinstance(parts[0], Text) else None
            case "import_statement" | "export_statement":
                return self._import_or_export(tree, span)
        return None

    def _pair(self, tree: Tree) -> tuple[Node, Node]:
        span = self.span(tree)
        match tree.type:
            case "pair" | "pair_pattern" | "enum_assignment":
                return self.field(tree, "key", "name"), self.field(tree, "value")
            case "object_assignment_pattern":  # In a pattern, an assignment gives the default.
                name = self.word(tree, "left")
                return Text(span, name), Assign(span, Name(span, name), self.field(tree, "right"))
            case "method_definition":
                return self.field(tree, "name"), self._function(tree, span)
        value = self.node(tree)
        return Text(span, syntax.last_name(value)), value

    def _declaration(self, span: Span, target: Node, value: Node) -> Node:
        if isinstance(value, Import) and isinstance(target, syntax.Fields):
            pairs = zip(target.keys, target.values, strict=True)
            names = [(key, syntax.last_name(alias)) for key, alias in pairs if isinstance(key, Text)]
            return Block(span, [value._replace(span=key.span, name=key.text, alias=alias) for key, alias in names])
        if isinstance(value, Import) and isinstance(target, Name):
            return value._replace(alias=target.name)
        return Assign(span, target, value)

    def _function(self, tree: Tree, span: Span, *parameters: Parameter) -> Node:
        listed = tree.child_by_field_name("parameters")
        for one in listed.named_children if listed else tree.children_by_field_name("parameter"):
            if one.type in ("required_parameter", "optional_parameter", "assignment_pattern"):
                default = one.child_by_field_name("value") or one.child_by_field_name("right")
                parameters += (Parameter(self.field(one, "pattern", "left"), self.node(default) if default else None),)
            elif not one.is_extra:
                parameters += (Parameter(self.node(one)),)
        body = self.field(tree, "body")
        body = body if self.word(tree, "body").startswith("{") else syntax.Exit(span, body)
        return syntax.Function(span, parameters, body, any(child.type == "get" for child in tree.children))

    def _import_or_export(self, tree: Tree, span: Span) -> Node | None:
        kinds, module = {child.type for child in tree.children}, self.word(tree, "source")[1:-1]
        if "type" in kinds:
            return Block(span)
        if "default" in kinds:
            return Assign(span, Name(span, "default"), self.field(tree, "declaration", "value"))
        if tree.child_by_field_name("declaration"):
            return None
        bound: list[Node] = []
        pending = list(tree.named_children)
        for part in pending:
            at = self.span(part)
            if part.type.endswith("_specifier") and part.children[0].type != "type":
                name = self.word(part, "name")
                alias = self.word(part, "alias") or name
                own = Assign(at, Name(at, alias), Name(at, name))
                bound.append(Import(at, "javascript", module, name, alias) if module else own)
            elif part.type.startswith("namespace_"):
                bound.append(Import(span, "javascript", module, None, text_of(part.children[-1])))
            elif part.type == "identifier":
                bound.append(Import(span, "javascript", module, "default", text_of(part)))
            elif part.type.endswith(("_clause", "_imports")):
                pending += part.named_children
        if module and len(pending) == 1:
            bound.append(Import(span, "javascript", module, "*" if "*" in kinds else None))
        return Block(span, bound)
