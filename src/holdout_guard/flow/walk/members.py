"""Attributes and subscripts."""

import ast

from holdout_guard.flow import containers, scoring, subsets
from holdout_guard.flow.effects.loading import named_split
from holdout_guard.flow.libraries import attribute_effect
from holdout_guard.flow.objects import (
    Bound,
    Call,
    Class,
    Container,
    Frame,
    Function,
    Instance,
    LibraryName,
    Method,
    Package,
    Role,
    Scope,
    Super,
    Thing,
    data_of,
    first_of,
    may_be,
    objects_of,
)
from holdout_guard.flow.rows import Site
from holdout_guard.flow.run import Run
from holdout_guard.flow.values import ABSENT, NO_DATA, Data, Value, any_of, constant, merged, of_object
from holdout_guard.flow.walk import imports

_DICTIONARY_METHODS = ("get", "__getitem__")  # that are handed on as a `key`


def attribute(run: Run, value: Value, name: str, site: Site, *, is_called: bool = False) -> Value:
    found = [member for one in value.objects if (member := _own_member(run, value, one, name, site)) is not None]
    if found:
        result = any_of(found).carrying(Data(varies=value.data.varies) if value.data.varies else NO_DATA)
        return distrusted_in_loops(run, result)
    if is_called or (name in _DICTIONARY_METHODS and may_be(value, Container)):
        return of_object(Method(value, name))
    if effect := attribute_effect(value, name):
        return effect(run, Call(site, name, receiver=value))
    if may_be(value, Container):
        return subscript(run, value, constant(name), site)
    if thing := first_of(value, Thing):
        return _of_thing(run, value, thing, name, site)
    column = named_split(run, value, name, site) or _column(run, value, name)
    return column._replace(objects=(*column.objects, Method(value, name)))


def _column(run: Run, table: Value, name: str) -> Value:
    data = subsets.only_columns(data_of(table), [name])
    return Value(data, objects=(Frame(run.loops, column_of=(table, name)),), is_one_case=table.is_one_case)


def distrusted_in_loops(run: Run, value: Value) -> Value:
    """Takes back the certainty of a flag or a counter that lives outside the loop, since any round may change it."""
    return value.inexact() if run.loops and value.is_exact and not value.texts else value


def _own_member(run: Run, value: Value, one: object, name: str, site: Site) -> Value | None:
    match one:
        case LibraryName():
            return of_object(LibraryName(f"{one.name}.{name}"))
        case Package():
            return imports.member(run, one, name)
        case Instance():
            if name in one.names:
                return one.names[name]
            return class_member(run, one.of.ancestry, name, of_object(one), site)
        case Super():
            instance = first_of(one.receiver, Instance)
            ancestry = (instance.of if instance else one.after).ancestry
            later = ancestry[ancestry.index(one.after) + 1 :] if one.after in ancestry else []
            return class_member(run, later, name, one.receiver, site) or of_object(Method(one.receiver, name))
        case Class():
            return class_member(run, one.ancestry, name, value, site)
        case Thing():
            return one.names.get(name)
        case Container(is_mapping=True) if name not in (*_DICTIONARY_METHODS, "items", "keys", "values", "update"):
            return one.fields.get(name)
    return None


def class_member(run: Run, ancestry: list[Class], name: str, receiver: Value, site: Site) -> Value | None:
    member = next((own.names[name] for own in ancestry if name in own.names), None)
    function = first_of(member, Function) if member else None
    if member is None or function is None or "staticmethod" in function.decorators:
        return member
    instance = first_of(receiver, Instance)
    if "classmethod" in function.decorators:
        return of_object(Bound(member, (of_object(instance.of) if instance else receiver,)))
    if instance is None:
        return member
    if function.decorators & {"property", "cached_property"}:
        return run.invoke(member, Call(site, name, [receiver]))
    return of_object(Bound(member, (receiver,)))


def _of_thing(run: Run, value: Value, thing: Thing, name: str, site: Site) -> Value:
    """Returns an attribute of a library's object. That of a fitted one, such as `mean_`, is what it has learnt."""
    if thing.learnt:
        return Value(Data(statistics=thing.learnt), objects=(Method(value, name),))
    if split := named_split(run, value, name, site):
        return split
    owner = (thing,) if thing.role is Role.OTHER else ()  # as in `client.chat.completions.create`
    return Value(data_of(value), objects=(*owner, Method(value, name)), is_one_case=value.is_one_case)


def evaluate_subscript(run: Run, node: ast.Subscript, scope: Scope) -> Value:
    value = run.evaluate(node.value, scope)
    site = Site(scope.path, node)
    first, *others = node.slice.elts if isinstance(node.slice, ast.Tuple) and node.slice.elts else [node.slice]
    columns = [run.evaluate(other, scope) for other in others if not isinstance(other, ast.Slice)]
    if isinstance(first, ast.Slice):
        lower, upper = (run.evaluate(bound, scope) if bound else ABSENT for bound in (first.lower, first.upper))
        result = _slice(run, value, site, lower, upper)
    else:
        result = subscript(run, value, run.evaluate(first, scope), site)
    for column in columns:
        if may_be(result, Container):
            result = subscript(run, result, column, site)
        else:
            run.use(column.data)
            result = result._replace(data=_columns(data_of(result), column), objects=(Frame(run.loops),))
    return result


def _slice(run: Run, value: Value, site: Site, lower: Value, upper: Value) -> Value:
    items = containers.items_of(value)
    bounds = [bound.constants[0] for bound in (lower, upper) if bound.is_exact]
    if items and len(bounds) == 2 and all(isinstance(bound, int | None) for bound in bounds):
        return run.sequence(items[bounds[0] : bounds[1]])
    data = run.data(value, site)
    if data.scores or data.statistics or (value.texts and not data.rows):
        return value._replace(constants=(), is_exact=False)
    if not data.parts:
        data = data._replace(rows=run.opaque_rows(_first_site(site)))
    return run.table(subsets.sliced(data, site, lower, upper), is_one_case=value.is_one_case)


def _first_site(site: Site) -> Site:
    return Site(site.path, site.node.value) if isinstance(site.node, ast.Subscript) else site


def subscript(run: Run, value: Value, index: Value, site: Site) -> Value:
    of_index = data_of(index)
    run.use(of_index)
    if (own := run.call_method(value, "__getitem__", Call(site, "", [index]))) is not None:
        return own
    if split := named_split(run, value, index.text, site):
        return split
    data = data_of(value)
    if data.ranked and index.constants and not index.texts:
        run.use(Data(picks=data.ranked))
    held = objects_of(value, Container)
    takes_rows = bool(index.selects) or any(part.sides for part in of_index.rows)
    if held and not (takes_rows and data.rows):
        return _item(run, value, held, index, of_index)
    if not data.parts and not data.statistics:  # a lookup, as of a class's name by its number
        return Value(merged(data, of_index), objects=tuple(objects_of(value, Thing)), formula=value.formula)
    if not data.parts and of_index.rows:  # Each row looks up a figure, such as the vector of its word.
        return run.table(subsets.applied(merged(data, of_index)), is_one_case=index.is_one_case)
    if data.scores or not data.parts:
        return Value(data)
    if index.text is not None:
        return subsets.under_key(_column(run, value, index.text), index.text, site)
    if of_index.predicted and data.rows and not data.predicted:  # The truth is looked up at what was predicted.
        return Value(merged(data, scoring.as_figure(run, of_index)._replace(predicted=frozenset())))
    data = _columns(subsets.selected(data, index, of_index), index)
    is_number = bool(index.formula) or any(isinstance(one, int) for one in index.constants)
    return run.table(data, is_one_case=value.is_one_case or is_number)


def _item(run: Run, value: Value, held: list[Container], index: Value, of_index: Data) -> Value:
    found = any_of(containers.item(run, container, index) for container in held).carrying(value.data)
    if data_of(found).parts:
        return found
    return found.carrying(of_index)


def _columns(data: Data, index: Value) -> Data:
    """Keeps the marks of the columns that are named. Columns that were chosen by a statistic bear its mark."""
    if names := containers.texts_in(index):
        return subsets.only_columns(data, names)
    of_index = data_of(index)
    if of_index.statistics and not of_index.rows:
        return data._replace(marks=data.marks | of_index.statistics)
    return data


def assign_attribute(run: Run, target: Value, name: str, value: Value) -> None:
    holders = [one for one in target.objects if isinstance(one, Instance | Thing | Class)]
    for holder in holders:
        run.store(holder.names, name, value)
    if not holders and name not in ("columns", "index"):
        assign_item(run, target, constant(name), value)


def assign_item(run: Run, target: Value, key: Value, value: Value) -> None:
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
