"""Translates Go."""

from holdout_guard.references import syntax
from holdout_guard.references.languages.grammars import Translator, Tree, parse, text_of
from holdout_guard.references.syntax import Assign, Block, Name, Node, Parameter, Span, Text


def read_go(text: str) -> Node:
    return _Go(1).program(parse(text, "go"))


class _Go(Translator):
    def particular(self, tree: Tree, span: Span) -> Node | None:
        match tree.type:
            case "source_file":  # This comment is an instruction to the compiler.
                embedded = [child for child in tree.named_children if text_of(child).startswith("//go:embed ")]
                paths = [Text(self.span(line), path) for line in embedded for path in text_of(line).split()[1:]]
                return Block(span, [*self.children(tree), *paths])
            case "import_spec":
                module, alias = self.word(tree, "path")[1:-1], self.word(tree, "name")
                return syntax.Import(span, "go", module, "*" if alias == "." else None, alias or module.split("/")[-1])
            case "const_spec" | "var_spec":
                names, values = tree.children_by_field_name("name"), self.children(tree.child_by_field_name("value"))
                pairs = zip((name for name in names if name.is_named), values, strict=False)
                return Block(span, [Assign(span, self.node(name), value) for name, value in pairs])
            case "expression_list" if tree.named_child_count > 1:
                return syntax.Items(span, self.children(tree))
            case "composite_literal":
                return self.field(tree, "body")
            case "literal_value":
                pairs_ = [self.children(child) for child in tree.named_children if child.type == "keyed_element"]
                if not pairs_:
                    return syntax.Items(span, self.children(tree))
                keys = [Text(span, key.name) if isinstance(key, Name) else key for key, *_ in pairs_]
                return syntax.Fields(span, keys, [pair[-1] for pair in pairs_])
            case "for_statement" if (clause := tree.named_children[0]).type == "range_clause":
                over = syntax.call(span, "entries", self.field(clause, "right"))
                target = syntax.Items(span, self.children(clause.child_by_field_name("left")))
                return syntax.Loop(span, target, over, self.field(tree, "body"))
            case "function_declaration" | "method_declaration" | "func_literal":
                listed = tree.child_by_field_name("parameters")
                groups = (group.children_by_field_name("name") for group in (listed.named_children if listed else ()))
                parameters = [Parameter(self.node(name)) for group in groups for name in group]
                return self.definition(tree, syntax.Function(span, parameters, self.field(tree, "body")))
            case "type_declaration":
                return Block(span)
        return None
