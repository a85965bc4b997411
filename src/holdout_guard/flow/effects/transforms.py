"""Calls that work something out from rows, in order to change rows by it."""

from holdout_guard.flow import containers, scoring
from holdout_guard.flow.effects.passing import first_data, unknown_method
from holdout_guard.flow.effects.python import sums
from holdout_guard.flow.objects import Call, Role, data_of, things_in
from holdout_guard.flow.rows import Mark, MarkKind
from holdout_guard.flow.run import Run
from holdout_guard.flow.values import ANY, Data, Value, merged, of_object

_TRANSFORMED = "0 X x data texts raw_documents sentences documents"
_BY_NAME = ("mean", "median", "std", "min", "max")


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
        return Value(data if axis.is_on else scoring.as_figure(run, data))
    is_of_each_row = axis.is_on and bool(axis.constants) and axis.text not in ("index", "rows")
    is_of_one_case = value.is_one_case or any(loop.is_over_rows for loop in run.loops)
    if not data.rows or is_of_one_case or is_of_each_row:
        return run.table(data)
    mark = Mark(MarkKind.STATISTIC, call.site, data.rows, call.last_name)
    return Value(Data(statistics=frozenset([mark])))


def rates_features(run: Run, call: Call) -> Value:
    """Works out how much each column says about the label."""
    mark = Mark(MarkKind.TRANSFORM, call.site, run.rows_of(call.get("0 X"), call.site).parts, call.name)
    return Value(Data(statistics=frozenset([mark])))


def aggregates(run: Run, call: Call) -> Value:
    """Does as `agg("mean")`."""
    if name := next((one for one in containers.texts_in(call.get("0 func")) if one in _BY_NAME), None):
        return summarises(run, call._replace(name=name, positional=()))
    return unknown_method(run, call)


def works_in_windows(run: Run, call: Call) -> Value:
    """Prepares statistics of a few neighbouring rows each, which say nothing about the others."""
    return run.table(data_of(call.receiver), is_one_case=True)


def transforms_groups(run: Run, call: Call) -> Value:
    """Does as `groupby(...).transform("mean")`."""
    name, data = call.get("0 func").text, data_of(call.receiver)
    if name in _BY_NAME and data.rows:
        return run.table(data._replace(marks=data.marks | {Mark(MarkKind.STATISTIC, call.site, data.rows, name)}))
    return unknown_method(run, call)


def standardises(run: Run, call: Call) -> Value:
    """Fits and transforms in one function, as `sklearn.preprocessing.scale` does."""
    value = call.get("0 X x a")
    data = run.rows_of(value, call.site)
    if value.is_one_case or call.get("axis").is_on or data.scores:
        return run.table(data)
    return run.table(data._replace(marks=data.marks | {Mark(MarkKind.TRANSFORM, call.site, data.parts, call.name)}))


def fits_transform(run: Run, call: Call) -> Value:
    value = call.get(_TRANSFORMED)
    parts = run.rows_of(value, call.site).parts
    for thing in things_in(call.receiver, depth=0):
        mark = Mark(MarkKind.TRANSFORM, call.site, parts, thing.made_by.name)
        kept = thing.learnt if call.last_name in ("partial_fit", "fit_on_texts") else frozenset()
        thing.learnt = kept if value.is_one_case else kept | {mark}
    return call.receiver


def makes_fitted_transform(run: Run, call: Call) -> Value:
    made = of_object(run.thing(call, Role.TRANSFORM))
    return fits_transform(run, call._replace(receiver=made)) if call.all(_TRANSFORMED) else made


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
