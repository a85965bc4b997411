"""Translates JavaScript and TypeScript, with their JSX, and the scripts in a page or a component."""

import re
from collections import deque
from collections.abc import Iterator

from holdout_guard.references import syntax
from holdout_guard.references.languages.code import read_tokens
from holdout_guard.references.languages.grammars import Translator, Tree, listed, parse, text_of
from holdout_guard.references.languages.lexer import unescaped
from holdout_guard.references.syntax import Assign, Block, Import, Name, Node, Parameter, Span, Text, call

_SCRIPT = r"(?is)(<script\b[^<>]*+>)((?:[^<]++|<(?!/?script))*+)"
_EXPORT = r"(?:module\.)?exports(?:\.\w+)?"
_FUNCTIONS = ("function_declaration", "function_expression", "arrow_function", "generator_function_declaration")


def read_javascript(text: str, grammar: str, line: int = 1) -> Node:
    return _JavaScript(line).program(parse(text, grammar))


def read_page(text: str) -> Node:
    """Parses the scripts of a page, and reads the markup around them as tokens."""
    scripts = []
    line = 1
    done = 0
    for match in re.finditer(_SCRIPT, text):
        line += text.count("\n", done, match.start(2))
        done = match.start(2)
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
                return syntax.Pairs(span, [key for key, _ in pairs], [value for _, value in pairs])
            case "spread_element":
                return syntax.Spread(span, Block(span, self.children(tree)))
            case "as_expression" | "satisfies_expression":
                return self.node(tree.named_children[0])
            case "jsx_attribute":
                parts = self.children(tree)
                return syntax.Pairs(span, [parts[0]], [parts[1]]) if len(parts) == 2 else None
            case "variable_declarator":
                return self._declaration(span, self.field(tree, "name"), self.field(tree, "value"))
            case "assignment_expression" if re.fullmatch(_EXPORT, self.word(tree, "left")):
                name = self.word(tree, "left").partition("exports.")[2] or "default"
                return Assign(span, Name(span, name), self.field(tree, "right"))
            case "field_definition" | "public_field_definition" | "enum_declaration":
                name = self.word(tree, "name") or self.word(tree, "property")
                return Assign(span, Name(span, name), self.field(tree, "value", "body"))
            case "for_in_statement":
                return syntax.Loop(span, self.field(tree, "left"), self.field(tree, "right"), self.field(tree, "body"))
            case "throw_statement":
                return self._throw(tree, span)
            case kind if kind in _FUNCTIONS:
                return self.definition(tree, self._function(tree, span))
            case "method_definition":
                name = self.word(tree, "name")
                method = self._function(tree, span, is_method=True)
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
        """Returns the key and the value of one entry of an object, a pattern or an enumeration."""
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

    def _throw(self, tree: Tree, span: Span) -> Node:
        """Translates `throw` as printing the error's message, and leaving."""
        shown: list[Node] = []
        for error in self.children(tree):
            shown += error.arguments if isinstance(error, syntax.Call) else [error]
        return Block(span, [call(span, "print", *shown), syntax.Exit(span)])

    def _declaration(self, span: Span, target: Node, value: Node) -> Node:
        """Translates a variable's declaration. One whose value is a `require` is an import under that name."""
        if isinstance(value, Import) and isinstance(target, syntax.Pairs):
            imports = []
            for key, alias in zip(target.keys, target.values, strict=True):
                if isinstance(key, Text):
                    imports.append(value._replace(span=key.span, name=key.text, alias=syntax.last_name(alias)))
            return Block(span, imports)
        if isinstance(value, Import) and isinstance(target, Name):
            return value._replace(alias=target.name)
        return Assign(span, target, value)

    def _function(self, tree: Tree, span: Span, *, is_method: bool = False) -> Node:
        parameters = self._parameters(tree)
        if is_method:
            parameters.insert(0, Parameter(Name(span, "this")))
        body = self.field(tree, "body")
        if not self.word(tree, "body").startswith("{"):  # An arrow returns its expression.
            body = syntax.Exit(span, body)
        is_getter = any(child.type == "get" for child in tree.children)
        return syntax.Function(span, parameters, body, is_property=is_getter)

    def _parameters(self, function: Tree) -> list[Parameter]:
        parameters = []
        for one in listed(function, "parameters") or function.children_by_field_name("parameter"):
            if one.type in ("required_parameter", "optional_parameter", "assignment_pattern"):
                target = self.field(one, "pattern", "left")
                default = one.child_by_field_name("value") or one.child_by_field_name("right")
                parameters.append(Parameter(target, self.node(default) if default else None))
            elif not one.is_extra:
                parameters.append(Parameter(self.node(one)))
        return parameters

    def _import_or_export(self, tree: Tree, span: Span) -> Node | None:
        kinds = {child.type for child in tree.children}
        if "type" in kinds:
            return Block(span)
        if "default" in kinds:
            return Assign(span, Name(span, "default"), self.field(tree, "declaration", "value"))
        if tree.child_by_field_name("declaration"):
            return None
        module = self.word(tree, "source")[1:-1]
        if module and tree.named_child_count == 1:  # `import "module"`, or `export * from "module"`
            return Block(span, [Import(span, "javascript", module, "*" if "*" in kinds else None)])
        return Block(span, list(self._bindings(tree, span, module)))

    def _bindings(self, statement: Tree, span: Span, module: str) -> Iterator[Node]:
        """Yields what binds each name that a statement imports or exports. Its own names have no `module`."""
        pending = deque(statement.named_children)
        while pending:
            part = pending.popleft()
            at = self.span(part)
            if part.type.endswith("_specifier") and part.children[0].type != "type":
                name = self.word(part, "name")
                alias = self.word(part, "alias") or name
                if module:
                    yield Import(at, "javascript", module, name, alias)
                else:
                    yield Assign(at, Name(at, alias), Name(at, name))
            elif part.type.startswith("namespace_"):
                yield Import(span, "javascript", module, None, text_of(part.children[-1]))
            elif part.type == "identifier":
                yield Import(span, "javascript", module, "default", text_of(part))
            elif part.type.endswith(("_clause", "_imports")):
                pending.extend(part.named_children)
