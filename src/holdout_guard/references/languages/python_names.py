"""The names in a Python syntax tree."""

import ast


def dotted(node: ast.expr) -> str:
    names = []
    while isinstance(node, ast.Attribute):
        names.append(node.attr)
        node = node.value
    return ".".join([node.id, *reversed(names)]) if isinstance(node, ast.Name) else ""


def last_name(node: ast.expr) -> str:
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""


def defined_by(node: ast.stmt) -> tuple[str, ...]:
    """The names that a top-level statement binds or fills."""
    match node:
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            return (node.name,)
        case ast.Assign():
            targets = node.targets
        case ast.AnnAssign() | ast.AugAssign():
            targets = [node.target]
        case ast.With():
            targets = [item.optional_vars for item in node.items if item.optional_vars]
            targets += [target for inner in node.body if isinstance(inner, ast.Assign) for target in inner.targets]
        case ast.Expr(value=ast.Call(func=ast.Attribute(attr="append" | "extend" | "update" | "add") as method)):
            targets = [method.value]
        case _:
            return ()
    return tuple(part.id for target in targets for part in ast.walk(target) if isinstance(part, ast.Name))[:32]
