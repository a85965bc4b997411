"""Translates Rust."""

import re
from collections.abc import Iterator

from holdout_guard.references import syntax
from holdout_guard.references.languages.grammars import Translator, Tree, listed, parse, text_of
from holdout_guard.references.syntax import Assign, Block, Call, Import, Member, Name, Node, Parameter, Span, Text


def read_rust(text: str) -> Node:
    return _Rust(1).program(parse(text, "rust"))


class _Rust(Translator):
    def particular(self, tree: Tree, span: Span) -> Node | None:
        match tree.type:
            case "use_declaration":
                return Block(span, list(self._uses(tree.child_by_field_name("argument"), "")))
            case "mod_item" if not tree.child_by_field_name("body"):
                name = self.word(tree, "name")
                return Import(span, "rust", name, alias=name)
            case "scoped_identifier":
                path = self.word(tree, "path")
                name = self.word(tree, "name")
                if path.startswith(("crate::", "super::")):
                    return Import(span, "rust", path, name)
                return Member(span, self.field(tree, "path"), Text(span, name))
            case "const_item" | "static_item" | "let_declaration":
                return Assign(span, self.field(tree, "name", "pattern"), self.field(tree, "value"))
            case "for_expression":
                target = self.field(tree, "pattern")
                return syntax.Loop(span, target, self.field(tree, "value"), self.field(tree, "body"))
            case "struct_expression" if tree.child_by_field_name("body"):
                return syntax.labelled(span, [self.children(entry) or [Block(span)] for entry in listed(tree, "body")])
            case "impl_item":
                name = self.word(tree, "type").partition("<")[0]
                return self.definition(tree, syntax.Class(span, (), self.field(tree, "body")), name)
            case "function_item" | "closure_expression":
                return self.definition(tree, self._function(tree, span))
            case "call_expression":
                return _path_call(self.shared(tree, span))
            case "macro_invocation" | "attribute" if tree.children[-1].type == "token_tree":
                return self._macro(text_of(tree.children[0]), tree.children[-1], span)
        return None

    def _uses(self, tree: Tree | None, prefix: str) -> Iterator[Node]:
        """Yields an import for each name in a `use`. `prefix` is the path before the braces that hold the tree."""
        if tree is None or tree.is_extra:
            return
        if tree.type == "scoped_use_list":
            yield from self._uses(tree.child_by_field_name("list"), f"{prefix}{self.word(tree, 'path')}::")
        elif tree.type == "use_list":
            for child in tree.named_children:
                yield from self._uses(child, prefix)
        else:
            path = self.word(tree, "path") if tree.type == "use_as_clause" else text_of(tree)
            module, _, name = (prefix + path).removesuffix("::self").rpartition("::")
            yield Import(self.span(tree), "rust", module, name, self.word(tree, "alias") or name)

    def _function(self, tree: Tree, span: Span) -> Node:
        declared = [one for one in listed(tree, "parameters") if not one.is_extra]
        targets = [self.field(one, "pattern") if one.type == "parameter" else self.node(one) for one in declared]
        if _is_in_impl(tree) and not any(one.type == "self_parameter" for one in declared):
            targets.insert(0, Name(span, "Self"))  # In a class, the first parameter is always the receiver.
        return syntax.Function(span, list(map(Parameter, targets)), syntax.Exit(span, self.field(tree, "body")))

    def _macro(self, name: str, tokens: Tree, span: Span) -> Node:
        """Translates a macro as a call. The grammar leaves its arguments as tokens, so they are parsed as a list."""
        root = parse(f"[{text_of(tokens)[1:-1]}];", "rust")
        line = self.span(tokens)[0]
        parsed = self.reread(text_of(tokens), line) if root.has_error else _Rust(line).node(root)
        if name == "vec" or not isinstance(parsed, syntax.Items):
            return parsed
        arguments = parsed.items
        captured = []
        if name == "format" and arguments and isinstance(arguments[0], Text):
            captured = re.findall(r"\{([A-Za-z_]\w*+)", arguments[0].text)
        return Call(span, Name(span, name), arguments, [(field, Name(span, field)) for field in captured])


def _is_in_impl(function: Tree) -> bool:
    owner = function.parent.parent if function.parent else None
    return owner is not None and owner.type == "impl_item"


def _path_call(node: Node | None) -> Node | None:
    """Gives the methods of `Path` and `PathBuf` the names that they have in other languages."""
    if not isinstance(node, Call) or not isinstance(node.function, Member) or len(node.arguments) != 1:
        return node
    span = node.span
    method = node.function
    joined = Call(span, method._replace(key=Text(span, "joinpath")), node.arguments)
    match syntax.last_name(method.of), syntax.last_name(method):
        case "Path" | "PathBuf", "new" | "from":
            return syntax.call(span, "Path", *node.arguments)
        case "String", "new" | "from":
            return syntax.call(span, "str", *node.arguments)
        case _, "join":
            return joined
        case _, "push":
            return Assign(span, method.of, joined)
    return node
