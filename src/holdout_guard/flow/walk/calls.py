"""Calls: their arguments, and what is called."""

import ast

from holdout_guard.flow import containers, libraries, scoring
from holdout_guard.flow.objects import (
    REST,
    Bound,
    Call,
    Class,
    Container,
    Function,
    Getter,
    Instance,
    LibraryName,
    Method,
    Scope,
    Super,
    data_of,
    first_of,
    objects_of,
)
from holdout_guard.flow.rows import Site
from holdout_guard.flow.run import Run
from holdout_guard.flow.values import ANY, Data, Value, any_of, merged, of_object
from holdout_guard.flow.walk import attributes, functions, subscripts

_MOST_CALLEES = 4  # that are entered, where a value may be any of several


def evaluate_call(run: Run, node: ast.Call, scope: Scope) -> Value:
    site = Site(scope.path, node)
    if isinstance(node.func, ast.Attribute):
        receiver = run.evaluate(node.func.value, scope)
        callee = attributes.attribute(run, receiver, node.func.attr, site, is_called=True)
    elif isinstance(node.func, ast.Name) and node.func.id == "super" and scope.method_of:
        return of_object(Super(*scope.method_of))
    else:
        callee = run.evaluate(node.func, scope)
    return invoke(run, callee, _with_arguments(run, node, scope, site))


def _with_arguments(run: Run, node: ast.Call, scope: Scope, site: Site) -> Call:
    positional = []
    keywords = {}
    is_partly_unknown = False
    for argument in node.args:
        if isinstance(argument, ast.Starred):
            spread = run.evaluate(argument.value, scope)
            positional += containers.items_of(spread) or [containers.element(spread)]
        else:
            positional.append(run.evaluate(argument, scope))
    for keyword in node.keywords:
        value = run.evaluate(keyword.value, scope)
        if keyword.arg:
            keywords[keyword.arg] = value
        elif (mapping := first_of(value, Container)) and mapping.is_mapping and mapping.is_complete:
            keywords.update((str(key), item.carrying(value.data)) for key, item in mapping.fields.items())
        else:
            keywords["**"] = value
            is_partly_unknown = True
    return Call(site, "", positional, keywords, is_partly_unknown=is_partly_unknown)


def invoke(run: Run, callee: Value, call: Call) -> Value:
    own = [one for one in callee.objects if isinstance(one, Function | Bound | Class | Instance | LibraryName)]
    if own:
        return any_of(_invoke_one(run, callee, one, call) for one in own[:_MOST_CALLEES])
    if getter := first_of(callee, Getter):
        return subscripts.subscript(run, call.get("0"), getter.key, call.site)
    if method := first_of(callee, Method):
        return libraries.call_method(run, method.name, call._replace(receiver=method.receiver))
    return libraries.call_method(run, "__call__", call._replace(receiver=callee))


def _invoke_one(run: Run, callee: Value, one: Function | Bound | Class | Instance | LibraryName, call: Call) -> Value:
    match one:
        case Function():
            return functions.enter(run, one, call)
        case Bound():
            given = call._replace(
                positional=[*one.positional, *call.positional], keywords={**dict(one.keywords), **call.keywords}
            )
            return invoke(run, one.callee, given)
        case Class():
            return functions.instantiate(run, one, call)
        case Instance():
            return _call_instance(run, callee, one, call)
        case LibraryName():
            return libraries.call_function(run, call._replace(name=one.name)).carrying(Data(varies=callee.data.varies))


def _call_instance(run: Run, callee: Value, instance: Instance, call: Call) -> Value:
    """Calls an object. A network's layers are not entered, since its output is a prediction whatever they do."""
    if (result := call_own_method(run, of_object(instance), "__call__", call)) is not None:
        return result
    given = [run.data(argument, call.site) for argument in call.arguments]
    if len(given) > 1 and scoring.are_compared_with_truth(given[0], given[1]):  # a loss of the program's own
        return Value(scoring.score(run, call, merged(given[0], given[1])))
    return libraries.call_method(run, "__call__", call._replace(receiver=callee))


def call_own_method(run: Run, receiver: Value, name: str, call: Call) -> Value | None:
    methods = []
    for instance in objects_of(receiver, Instance)[:_MOST_CALLEES]:
        if method := attributes.class_member(run, instance.of.ancestry, name, of_object(instance), call.site):
            methods.append(method)
    return any_of(invoke(run, method, call) for method in methods) if methods else None


def data_with_items(run: Run, value: Value, site: Site, depth: int = 2) -> Data:
    """Returns all that a value carries, with the items of the data sets of the program's own classes."""
    data = data_of(value)
    for one in value.objects:
        if isinstance(one, Instance):
            data = merged(data, _items_of_instance(run, one, site))
        elif isinstance(one, Container) and depth:
            for key, item in list(one.fields.items()):
                if item.objects or key is REST:
                    data = merged(data, data_with_items(run, item, site, depth - 1))
    return data


def _items_of_instance(run: Run, instance: Instance, site: Site) -> Data:
    receiver = of_object(instance)
    index = Value(formula="i")
    items = call_own_method(run, receiver, "__getitem__", Call(site, "", [index]))
    if items is None:
        items = call_own_method(run, receiver, "__iter__", Call(site, ""))
    if items is not None and (data := data_of(items)).is_of_rows:
        return data
    # The rows may be read in a way that is not followed, or by the class that it inherits from.
    if items is None and not libraries.is_data_set(instance):
        return Data()
    kept = [*instance.names.values(), *instance.base.made_by.arguments]
    return merged(data_of(items or ANY), data_of(run.sequence(kept)).doubted())
