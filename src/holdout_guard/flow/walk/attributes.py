"""Attributes, of the program's own objects and of anything else."""

from holdout_guard.flow.effects.loading import named_split
from holdout_guard.flow.libraries import attribute_effect
from holdout_guard.flow.objects import (
    Bound,
    Call,
    Class,
    Container,
    Function,
    Instance,
    LibraryName,
    Method,
    Package,
    Role,
    Super,
    Thing,
    data_of,
    first_of,
    may_be,
)
from holdout_guard.flow.rows import Site
from holdout_guard.flow.run import Run
from holdout_guard.flow.values import NO_DATA, Data, Value, any_of, constant, of_object
from holdout_guard.flow.walk import imports, subscripts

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
        return subscripts.subscript(run, value, constant(name), site)
    if thing := first_of(value, Thing):
        return _of_thing(run, value, thing, name, site)
    column = named_split(run, value, name, site) or subscripts.column(run, value, name)
    return column._replace(objects=(*column.objects, Method(value, name)))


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
