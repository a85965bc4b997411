"""Binding a value to a name, an attribute, an item or several of them."""

import ast

from holdout_guard.flow import containers, subsets
from holdout_guard.flow.objects import (
    Call,
    Class,
    Container,
    Frame,
    Instance,
    Scope,
    Thing,
    data_of,
    first_of,
    may_be,
    objects_of,
)
from holdout_guard.flow.rows import Site
from holdout_guard.flow.run import Run
from holdout_guard.flow.values import ANY, Data, Value, any_of, constant, merged

_INDEXERS = ("loc", "iloc", "at", "iat")


def assign(run: Run, target: ast.expr, value: Value, scope: Scope) -> None:
    match target:
        case ast.Name():
            holder = scope.parent.holder(target.id) if scope.parent and target.id in scope.outer_names else None
            if holder is None and target.id in scope.outer_names:
                holder = scope.module
            run.store((holder or scope).names, target.id, value)
            _remember_name(run, target.id, value)
        case ast.Tuple() | ast.List():
            for inner, item in zip(target.elts, _unpacked(run, target, value, scope), strict=True):
                assign(run, inner, item, scope)
        case ast.Starred():
            assign(run, target.value, run.many(value), scope)
        case ast.Attribute():
            _set_attribute(run, run.evaluate(target.value, scope), target.attr, value)
            _remember_name(run, target.attr, value)
        case ast.Subscript():
            _assign_item(run, target, value, scope)


def _remember_name(run: Run, name: str, value: Value) -> None:
    for part in value.data.rows:
        if part.sides:
            run.trace.variables.setdefault(part.sides, name)


def _unpacked(run: Run, target: ast.Tuple | ast.List, value: Value, scope: Scope) -> list[Value]:
    count = len(target.elts)
    sequences = [one for one in objects_of(value, Container) if not one.is_mapping]
    fitting = [list(one.fields.values()) for one in sequences if one.is_complete and len(one.fields) == count]
    if fitting:
        return [any_of(items).carrying(value.data) for items in zip(*fitting, strict=True)]
    if (items := containers.items_of(value)) and any(isinstance(one, ast.Starred) for one in target.elts):
        star = next(number for number, one in enumerate(target.elts) if isinstance(one, ast.Starred))
        end = len(items) - (count - star - 1)
        if end >= star:
            return [*items[:star], any_of(items[star:end]), *items[end:]]
    if instance := first_of(value, Instance):
        fields = [instance.names.get(name, ANY) for name in instance.of.declared]
        if len(fields) == count:
            return fields
    if sequences:
        item = containers.element(value)
        return [item._replace(data=item.data.doubted())] * count
    data = run.data(value, Site(scope.path, target)).doubted()
    return [Value(data, objects=(Frame(run.loops),), is_one_case=value.is_one_case) for _ in range(count)]


def _assign_item(run: Run, target: ast.Subscript, value: Value, scope: Scope) -> None:
    holder = target.value
    if isinstance(holder, ast.Attribute) and holder.attr in _INDEXERS:
        holder = holder.value
    last = target.slice.elts[-1] if isinstance(target.slice, ast.Tuple) and target.slice.elts else target.slice
    key = ANY if isinstance(last, ast.Slice) else run.evaluate(last, scope)
    table = run.evaluate(holder, scope)
    if run.call_method(table, "__setitem__", Call(Site(scope.path, target), "", [key, value])) is not None:
        return
    if isinstance(holder, ast.Subscript) and not may_be(table, Container):  # as in `table["a"][mask] = value`
        _assign_item(run, holder, value.carrying(Data(rows=data_of(key).rows)), scope)
    elif table.objects:
        _set_item(run, table, key, value)
    elif isinstance(holder, ast.Name):
        assign(run, holder, run.table(data_of(table)), scope)
        _set_item(run, run.evaluate(holder, scope), key, value)


def _set_attribute(run: Run, target: Value, name: str, value: Value) -> None:
    holders = [one for one in target.objects if isinstance(one, Instance | Thing | Class)]
    for holder in holders:
        run.store(holder.names, name, value)
    if not holders and name not in ("columns", "index"):
        _set_item(run, target, constant(name), value)


def _set_item(run: Run, target: Value, key: Value, value: Value) -> None:
    held = objects_of(target, Container)
    for container in held:
        containers.put(run, container, key, value)
    if held:
        return
    own, added = data_of(target), data_of(value)
    if own.is_of_rows:  # A column adds no rows to a table.
        added = added._replace(rows=frozenset(), marks=added.marks | added.statistics, statistics=frozenset())
    elif not key.texts:  # An array of zeros gets its ones where the labels say.
        added = merged(added, Data(rows=data_of(key).rows))
    containers.add_in_place(run, target, subsets.in_column(added, key.text))
