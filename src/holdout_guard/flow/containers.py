"""Taking items out of lists and dictionaries, and putting them in."""

from typing import Any

from holdout_guard.flow import subsets
from holdout_guard.flow.objects import REST, Container, Frame, Instance, Span, data_of, first_of, may_be, objects_of
from holdout_guard.flow.rows import Site
from holdout_guard.flow.run import Run
from holdout_guard.flow.scoring import gathered
from holdout_guard.flow.values import ANY, Data, Value, all_of, any_of, constant, either, merged, of_object, together
from holdout_guard.source.paths import UNKNOWN

_LONGEST = 32  # of a list whose items are kept apart


def known_keys(key: Value) -> list[Any]:
    """Returns the constants that a key may be, or none if it may be anything."""
    if any(UNKNOWN in text for text in key.texts) or key.formula:
        return []
    return list(key.constants)


def item(run: Run, container: Container, key: Value) -> Value:
    keys = known_keys(key)
    if container.fills_itself:
        own = keys[0] if key.is_exact and keys else REST
        return container.fields.setdefault(own, of_object(Container(container.born_in)))
    if keys and not container.is_mapping and all(isinstance(one, str) for one in keys):
        return _column(run, container, key)
    if not container.is_mapping and container.is_complete:
        keys = [one + len(container.fields) if isinstance(one, int) and one < 0 else one for one in keys]
    found = [container.fields[one] for one in keys if one in container.fields]
    if found:
        return any_of(found)
    records = objects_of(container.element, Container)
    if any(record.is_mapping and one in record.fields for record in records for one in keys):
        return _column(run, container, key)  # A table that was made from a dictionary of records, and turned.
    if keys and container.is_mapping and container.is_complete:
        # A table of scores may have been given the names of its rows or columns in a way that is not followed.
        return Value(data_of(container.element)) if records and data_of(container.element).scores else ANY
    if keys and not container.is_complete:
        return _doubted(container.fields[REST])
    return _doubted(any_of(container.fields.values())).inexact()


def _doubted(value: Value) -> Value:
    return value._replace(data=value.data.doubted())


def _column(run: Run, records: Container, key: Value) -> Value:
    """Returns one field of each record, as a table that was made from a list of them gives it."""
    found = []
    for record in records.fields.values():
        mappings = [one for one in objects_of(record, Container) if one.is_mapping]
        found += [item(run, mapping, key) for mapping in mappings] or [Value(data_of(record))]
    return all_of(found).inexact()


def all_at(rows: list[Container], position: int) -> Value:
    return all_of(row.fields.get(position, row.element) for row in rows).inexact()


def element(value: Value) -> Value:
    """Returns what a loop over the value gets."""
    found = [keys_of(one) if one.is_mapping else one.element for one in objects_of(value, Container)]
    if found:
        return all_of(found).carrying(value.data).inexact()
    own = data_of(value, depth=0)
    others = tuple(one for one in value.objects if not isinstance(one, Frame | Span))
    return Value(own, tuple(value.texts), objects=others, formula=value.formula, is_one_case=bool(own.rows))


def next_item(run: Run, value: Value, site: Site) -> Value:
    """Does as `element`, and also for a data set of the program's own class."""
    if may_be(value, Instance) and not may_be(value, Container):
        return Value(run.data(value, site), is_one_case=True)
    return element(value)


def keys_of(mapping: Container) -> Value:
    keys = [mapping.keys if key is REST else constant(key) for key in mapping.fields]
    return all_of(keys)


def items_of(value: Value) -> list[Value] | None:
    """Returns what a loop over the value gets in each round, if all of that is known."""
    container = first_of(value, Container)
    if container is None or len(value.objects) > 1 or not container.is_complete:
        return None
    if container.is_mapping:
        return [constant(key) for key in container.fields]
    return [one.carrying(value.data) for one in container.fields.values()]


def texts_in(value: Value) -> list[str]:
    """Returns the texts that a value is or lists, or none if any of them is unknown."""
    texts = [one.text for one in items_of(value) or [value]]
    return [text for text in texts if text is not None] if None not in texts else []


def append(run: Run, container: Container, value: Value) -> None:
    has_place = container.is_complete and len(container.fields) < _LONGEST
    if has_place and not any(loop.is_over_rows for loop in run.loops) and _is_walked_in_full(run, container):
        run.store(container.fields, len(container.fields), gathered(run, value, container))
    else:
        add_to_rest(run, container, value)


def _is_walked_in_full(run: Run, container: Container) -> bool:
    return all(loop.is_unrolled for loop in run.loops - container.born_in)


def add_to_rest(run: Run, container: Container, value: Value) -> None:
    value = gathered(run, value.carrying(run.guard), container)._replace(is_one_case=False)
    earlier = container.fields.get(REST)
    run.store(container.fields, REST, value if earlier is None else together(earlier, value))


def put(run: Run, container: Container, key: Value, value: Value) -> None:
    keys = known_keys(key)
    if key.is_exact and keys and (container.is_mapping or keys[0] in container.fields):
        run.store(container.fields, keys[0], gathered(run, value, container))
    elif keys and container.is_mapping:
        for one in keys:
            run.store(container.fields, one, either(gathered(run, value, container), container.fields.get(one, ANY)))
    else:
        container.keys = together(container.keys, key)
        add_to_rest(run, container, value)


def add_in_place(run: Run, target: Value, data: Data) -> None:
    """Notes that a table or an array now carries this too."""
    for frame in objects_of(target, Frame):
        frame.added = merged(frame.added, gathered(run, Value(data), frame).data)
        if frame.column_of:
            table, name = frame.column_of
            add_in_place(run, table, subsets.in_column(data, name))
    for container in objects_of(target, Container):
        if not may_be(target, Frame):
            container.fields[REST] = container.element.carrying(data)
