"""Calls that work something out from rows, in order to change rows by it."""

from holdout_guard.flow import scoring
from holdout_guard.flow.effects.passing import first_data, unknown_method
from holdout_guard.flow.effects.python import sums
from holdout_guard.flow.objects import Call, data_of, things_in
from holdout_guard.flow.rows import Mark, MarkKind
from holdout_guard.flow.run import Run
from holdout_guard.flow.values import ANY, Data, Value, merged


def axis_of(call: Call) -> Value:
    return call.get("0 axis dim" if call.is_method else "1 axis dim")


def summarises(run: Run, call: Call) -> Value:
    """Takes a statistic of a column, such as its mean."""
    value = call.subject
    data = run.data(value, call.site)
    takes_axis = call.last_name not in ("quantile", "percentile", "nanpercentile")
    axis = axis_of(call) if takes_axis else call.get("axis")
    if data.scores:
        return sums(run, call)
    if data.predicted:
        return Value(data if axis.is_given else scoring.as_figure(run, data))
    is_of_each_row = axis.is_given and (bool(axis.constants) or value.is_one_case)
    if not data.rows or value.is_one_case or is_of_each_row:
        return run.table(data)
    mark = Mark(MarkKind.STATISTIC, call.site, data.rows, call.last_name)
    return Value(Data(statistics=frozenset([mark])))


def works_in_windows(run: Run, call: Call) -> Value:
    """Prepares statistics of a few neighbouring rows each, which say nothing about the others."""
    return run.table(data_of(call.receiver), is_one_case=True)


def transforms_groups(run: Run, call: Call) -> Value:
    """Does as `groupby(...).transform("mean")`."""
    name, data = call.get("0 func").text, data_of(call.receiver)
    if name in ("mean", "median", "std", "min", "max") and data.rows:
        return run.table(data._replace(marks=data.marks | {Mark(MarkKind.STATISTIC, call.site, data.rows, name)}))
    return unknown_method(run, call)


def standardises(run: Run, call: Call) -> Value:
    """Fits and transforms in one function, as `sklearn.preprocessing.scale` does."""
    value = call.get("0 X x a")
    data = run.rows_of(value, call.site)
    if value.is_one_case or call.get("axis").is_given or data.scores:
        return run.table(data)
    return run.table(data._replace(marks=data.marks | {Mark(MarkKind.TRANSFORM, call.site, data.parts, call.name)}))


def fits_transform(run: Run, call: Call) -> Value:
    value = call.get("0 X x data texts raw_documents")
    parts = run.rows_of(value, call.site).parts
    for thing in things_in(call.receiver, depth=0):
        mark = Mark(MarkKind.TRANSFORM, call.site, parts, thing.made_by.name)
        kept = thing.learnt if call.last_name in ("partial_fit", "fit_on_texts") else frozenset()
        thing.learnt = kept if value.is_one_case else kept | {mark}
    return call.receiver


def transforms(run: Run, call: Call) -> Value:
    value, data = first_data(run, call)
    if not data.parts and call.arguments:
        data = run.rows_of(value, call.site)
    learnt = frozenset(mark for thing in things_in(call.receiver, depth=0) for mark in thing.learnt)
    if not call.arguments:  # It tells what it has learnt, such as which features to keep.
        return Value(Data(statistics=learnt))
    return run.table(merged(data, Data(marks=learnt)), is_one_case=value.is_one_case)


def fits_and_transforms(run: Run, call: Call) -> Value:
    fits_transform(run, call)
    return transforms(run, call)


def converts(run: Run, call: Call) -> Value:
    value, data = first_data(run, call)
    if not data.parts:
        return call.receiver if call.last_name == "fit" else ANY
    return call.receiver if call.last_name == "fit" else run.table(data, is_one_case=value.is_one_case)
