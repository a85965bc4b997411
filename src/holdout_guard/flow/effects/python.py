"""Python's own functions, and the methods of its lists and dictionaries."""

from holdout_guard.flow import containers, scoring
from holdout_guard.flow.effects.passing import unknown, unknown_method
from holdout_guard.flow.objects import (
    REST,
    Bound,
    Call,
    Container,
    Getter,
    Instance,
    LibraryName,
    Span,
    data_of,
    first_of,
    may_be,
    objects_of,
)
from holdout_guard.flow.rows import Loop, Over
from holdout_guard.flow.run import Run
from holdout_guard.flow.values import ABSENT, ANY, BY_CHANCE, Data, Value, any_of, constant, either, of_object
from holdout_guard.source.paths import UNKNOWN

_INDEX = Value(formula="i")


def counts(run: Run, call: Call) -> Value:
    return Value(formula="n", counts=data_of(call.subject).rows)


def gives_shape(run: Run, call: Call) -> Value:
    return of_object(Container(run.loops, {0: counts(run, call), REST: Value(formula="?")}))


def makes_number(run: Run, call: Call) -> Value:
    given = call.subject
    if data_of(given).is_of_rows or data_of(given).statistics:
        return Value(scoring.as_figure(run, data_of(given)), is_one_case=given.is_one_case)
    if given.constants and not given.texts:
        return given
    return Value(given.data, formula=given.formula or "?", counts=given.counts)


def counts_up(run: Run, call: Call) -> Value:
    bounds = call.positional[:2] if len(call.positional) > 1 else [ABSENT, call.get("0")]
    return _INDEX._replace(objects=(Span(*bounds),))


def draws_number(run: Run, call: Call) -> Value:
    return Value(formula=BY_CHANCE)


def enumerates(run: Run, call: Call) -> Value:
    if (items := containers.items_of(call.get("0"))) is not None:
        return run.sequence([run.sequence([constant(number), item]) for number, item in enumerate(items)])
    return run.many(run.sequence([_INDEX, containers.next_item(run, call.get("0"), call.site)]))


def zips(run: Run, call: Call) -> Value:
    columns = [items for items in map(containers.items_of, call.positional) if items is not None]
    if columns and len(columns) == len(call.positional):
        return run.sequence([run.sequence(row) for row in zip(*columns, strict=False)])
    return run.many(run.sequence([containers.next_item(run, one, call.site) for one in call.positional]))


def multiplies(run: Run, call: Call) -> Value:
    return run.many(run.sequence([containers.element(one) for one in call.positional]))


def makes_list(run: Run, call: Call) -> Value:
    given = call.get("0")
    if given is ABSENT:
        return run.sequence([])
    if (items := containers.items_of(given)) is not None:
        return run.sequence(items)
    if may_be(given, Container):
        return run.many(containers.element(given))
    return given


def makes_dictionary(run: Run, call: Call) -> Value:
    given = first_of(call.get("0"), Container)
    if call.positional and not (given and given.is_mapping):
        pair = containers.items_of(containers.element(call.get("0"))) or [ANY, containers.element(call.get("0"))]
        return of_object(Container(run.loops, {REST: pair[-1]}, is_mapping=True, keys=pair[0]))
    return run.mapping({**(given.fields if given else {}), **call.keywords})


def makes_empty_dictionary(run: Run, call: Call) -> Value:
    """Makes a `defaultdict`."""
    return of_object(Container(run.loops, is_mapping=True, fills_itself=True))


def takes_next(run: Run, call: Call) -> Value:
    return containers.next_item(run, call.get("0"), call.site)


def maps(run: Run, call: Call) -> Value:
    items = [containers.next_item(run, one, call.site) for one in call.positional[1:]]
    if len(items) == 1 and (each := containers.items_of(call.positional[1])):
        return run.sequence([run.invoke(call.get("0"), Call(call.site, "", [one])) for one in each])
    result = Container(run.loops)
    with run.running(Loop(Over.ROWS)):
        containers.add_to_rest(run, result, run.invoke(call.get("0"), Call(call.site, "", items)))
    return of_object(result)


def filters(run: Run, call: Call) -> Value:
    return call.get("1")


def binds(run: Run, call: Call) -> Value:
    return of_object(Bound(call.get("0"), tuple(call.positional[1:]), tuple(call.keywords.items())))


def makes_getter(run: Run, call: Call) -> Value:
    return of_object(Getter(call.get("0")))


def lists_columns(run: Run, call: Call) -> Value:
    return Value(Data(statistics=data_of(call.receiver).statistics), (UNKNOWN,))


def gets_attribute(run: Run, call: Call) -> Value:
    holder, name = call.get("0"), call.get("1").text
    if library := first_of(holder, LibraryName):
        return of_object(LibraryName(f"{library.name}.{name or 'unknown'}"))
    found = [one.names[name] for one in objects_of(holder, Instance) if name in one.names]
    return any_of(found).inexact()


def sums(run: Run, call: Call) -> Value:
    data = data_of(call.subject)
    if data.scores:  # The scores of several rounds are now one.
        return Value(data._replace(scores=frozenset(one._replace(gathered=frozenset()) for one in data.scores)))
    return unknown_method(run, call) if call.is_method else unknown(run, call)


# --- Methods of containers ---


def appends(run: Run, call: Call) -> Value:
    for container in objects_of(call.receiver, Container):
        containers.append(run, container, call.arguments[-1].carrying(run.guard) if call.arguments else ANY)
    return call.receiver


def extends(run: Run, call: Call) -> Value:
    for container in objects_of(call.receiver, Container):
        containers.add_to_rest(run, container, containers.element(call.get("0")))
    return ANY


def updates(run: Run, call: Call) -> Value:
    given = first_of(call.get("0"), Container)
    for container in objects_of(call.receiver, Container):
        for key, item in {**(given.fields if given else {}), **call.keywords}.items():
            containers.put(run, container, ANY if key is REST else constant(key), item)
    return ANY


def gets(run: Run, call: Call) -> Value:
    found = any_of(containers.item(run, one, call.get("0")) for one in objects_of(call.receiver, Container))
    if len(call.positional) < 2:
        return found
    return call.get("1").inexact() if found is ANY else either(found, ANY)


def sets_default(run: Run, call: Call) -> Value:
    found = gets(run, call._replace(positional=call.positional[:1]))
    if found is not ANY:
        return found
    for container in objects_of(call.receiver, Container):
        containers.put(run, container, call.get("0"), call.get("1"))
    return call.get("1")


def lists_items(run: Run, call: Call) -> Value:
    mapping = objects_of(call.receiver, Container)[0]
    if mapping.is_complete:
        return run.sequence([run.sequence([constant(key), item]) for key, item in mapping.fields.items()])
    return run.many(run.sequence([containers.keys_of(mapping), mapping.element]))


def lists_values(run: Run, call: Call) -> Value:
    mapping = objects_of(call.receiver, Container)[0]
    return run.sequence(list(mapping.fields.values())) if mapping.is_complete else run.many(mapping.element)


def lists_keys(run: Run, call: Call) -> Value:
    return makes_list(run, call._replace(positional=[call.receiver]))


def finds_position(run: Run, call: Call) -> Value:
    return Value(Data(picks=data_of(call.get("0")).picks), formula="i")
