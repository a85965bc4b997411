"""Translates Rust."""

import re
from collections.abc import Iterator

from holdout_guard.references import syntax
from holdout_guard.references.languages.grammars import Translator, Tree, parse, text_of
from holdout_guard.references.syntax import Assign, Block, Call, Import, Member, Name, Node, Parameter, Span, Text


def read_rust(text: str) -> Node:
    return _Rust(1).program(parse(text, "rust"))


class _Rust(Translator):
    def particular(self, tree: Tree, span: Span) -> Node | None:
        match tree.type:
            case "use_declaration":
                return Block(span, list(self._uses(tree.child_by_field_name("argument"), "")))
            case "mod_item" if not tree.child_by_field_name("body"):
                return Import(span, "rust", self.word(tree, "name"), None, self.word(tree, "name"))
            case "scoped_identifier":
                path, name = self.word(tree, "path"), self.word(tree, "name")
                if path.startswith(("crate::", "super::")):
                    return Import(span, "rust", path, name)
                return Member(span, self.field(tree, "path"), Text(span, name))
            case "const_item" | "static_item" | "let_declaration":
                return Assign(span, self.field(tree, "name", "pattern"), self.field(tree, "value"))
            case "for_expression":
                return syntax.Loop(span, *(self.field(tree, name) for name in ("pattern", "value", "body")))
            case "struct_expression" if body := tree.child_by_field_name("body"):
                parts = [self.children(child) or [Block(span)] for child in body.named_children]
                keys = [Text(span, key.name) if isinstance(key, Name) else key for key, *_ in parts]
                return syntax.Fields(span, keys, [part[-1] for part in parts])
            case "impl_item":
                body_ = self.field(tree, "body")
                return self.definition(tree, syntax.Class(span, (), body_), self.word(tree, "type").partition("<")[0])
            case "function_item" | "closure_expression":
                return self.definition(tree, self._function(tree, span))
            case "call_expression":
                return _path_call(self.shared(tree, span))
            case "macro_invocation" | "attribute" if tree.children[-1].type == "token_tree":
                return self._macro(text_of(tree.children[0]), tree.children[-1], span)
        return None

    def _uses(self, tree: Tree | None, prefix: str) -> Iterator[Node]:
        if tree is None or tree.is_extra:
            return
        if tree.type == "scoped_use_list":
            yield from self._uses(tree.child_by_field_name("list"), f"{prefix}{self.word(tree, 'path')}::")
        elif tree.type == "use_list":
            yield from (use for child in tree.named_children for use in self._uses(child, prefix))
        else:
            path = self.word(tree, "path") if tree.type == "use_as_clause" else text_of(tree)
            module, _, name = (prefix + path).removesuffix("::self").rpartition("::")
            yield Import(self.span(tree), "rust", module, name, self.word(tree, "alias") or name)

    def _function(self, tree: Tree, span: Span) -> Node:
        listed = tree.child_by_field_name("parameters")
        given = [one for one in (listed.named_children if listed else ()) if not one.is_extra]
        names = [self.field(one, "pattern") if one.type == "parameter" else self.node(one) for one in given]
        is_associated = bool(tree.parent and tree.parent.parent and tree.parent.parent.type == "impl_item")
        if is_associated and not any(one.type == "self_parameter" for one in given):
            names.insert(0, Name(span, "Self"))
        return syntax.Function(span, list(map(Parameter, names)), syntax.Exit(span, self.field(tree, "body")))

    def _macro(self, name: str, tokens: Tree, span: Span) -> Node:
        """The grammar leaves a macro's arguments as tokens, so they are parsed again as a list."""
        root = parse(f"[{text_of(tokens)[1:-1]}];", "rust")
        inner = _Rust(self.span(tokens)[0])
        items = inner.reread(text_of(tokens), inner.first_line) if root.has_error else inner.node(root)
        if name == "vec" or not isinstance(items, syntax.Items):
            return items
        template = items.items[0].text if items.items and isinstance(items.items[0], Text) else ""
        captured = re.findall(r"\{([A-Za-z_]\w*+)", template) if name == "format" else []
        return Call(span, Name(span, name), items.items, [(field, Name(span, field)) for field in captured])


def _path_call(node: Node | None) -> Node | None:
    """Gives the methods of `Path` and `PathBuf` the names that they have in other languages."""
    if not isinstance(node, Call) or not isinstance(method := node.function, Member) or len(node.arguments) != 1:
        return node
    span, name = node.span, syntax.last_name(method)
    if name in ("new", "from") and syntax.last_name(method.of) in ("Path", "PathBuf", "String"):
        return syntax.call(span, "str" if syntax.last_name(method.of) == "String" else "Path", *node.arguments)
    joined = Call(span, method._replace(key=Text(span, "joinpath")), node.arguments)
    return joined if name == "join" else Assign(span, method.of, joined) if name == "push" else node
