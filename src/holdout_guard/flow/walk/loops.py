"""Loops and comprehensions. A loop is walked once, unless its few items are known or it keeps the best so far."""

import ast
from collections.abc import Callable, Sequence
from functools import lru_cache

from holdout_guard.flow import containers
from holdout_guard.flow.objects import Container, Scope, Thing, data_of, objects_of
from holdout_guard.flow.rows import Loop, Site
from holdout_guard.flow.run import Run
from holdout_guard.flow.values import NO_DATA, Data, Value, of_object
from holdout_guard.flow.walk.assignments import assign
from holdout_guard.flow.walk.branches import truth

_MOST_ITEMS = 5  # of a loop that is walked once for each
_MOST_ROUNDS = 16  # of such loops inside one another

Comprehension = ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp


def execute_for(run: Run, node: ast.For | ast.AsyncFor, scope: Scope) -> None:
    def body() -> None:
        _distrust_assigned(run, node, scope)
        run.execute(node.body, scope)

    _repeat(run, node.target, node.iter, scope, body)
    run.execute(node.orelse, scope)


def execute_while(run: Run, node: ast.While, scope: Scope) -> None:
    def body() -> None:
        _distrust_assigned(run, node, scope)
        run.use(data_of(run.evaluate(node.test, scope)))
        run.execute(node.body, scope)

    with run.running(Loop()) as loop:
        _round(run, loop, body)


def evaluate_comprehension(run: Run, node: Comprehension, scope: Scope) -> Value:
    result = Container(run.loops, is_mapping=isinstance(node, ast.DictComp))
    inner = Scope(scope.path, scope, method_of=scope.method_of)

    def add_item() -> None:
        if isinstance(node, ast.DictComp):
            containers.put(run, result, run.evaluate(node.key, inner), run.evaluate(node.value or node.key, inner))
        else:
            containers.append(run, result, run.evaluate(node.elt, inner))

    def walk(generators: Sequence[ast.comprehension]) -> None:
        def body() -> None:
            if all(truth(run.evaluate(test, inner)) is not False for test in generators[0].ifs):
                walk(generators[1:])

        if generators:
            _repeat(run, generators[0].target, generators[0].iter, inner, body)
        else:
            add_item()

    walk(node.generators)
    return of_object(result)


def _repeat(run: Run, target: ast.expr, iterable: ast.expr, scope: Scope, body: Callable[[], None]) -> None:
    value = run.evaluate(iterable, scope)
    items = containers.items_of(value)
    if (
        items
        and len(items) <= _MOST_ITEMS
        and run.rounds * len(items) <= _MOST_ROUNDS
        and _are_worth_telling_apart(items)
    ):
        _unroll(run, target, items, scope, body)
        return
    item = containers.next_item(run, value, Site(scope.path, iterable))
    with run.running(Loop(is_over_rows=_is_rows(item))) as loop:

        def with_item() -> None:
            assign(run, target, item.carrying(_variation(loop)), scope)
            body()

        _round(run, loop, with_item)


def _unroll(run: Run, target: ast.expr, items: list[Value], scope: Scope, body: Callable[[], None]) -> None:
    outer_rounds = run.rounds
    run.rounds *= len(items)
    with run.running(Loop()) as loop:
        loop.is_unrolled = True
        for item in items:
            run.turn += 1
            assign(run, target, item.carrying(NO_DATA if _is_rows(item) else _variation(loop)), scope)
            body()
    run.rounds = outer_rounds


def _are_worth_telling_apart(items: list[Value]) -> bool:
    """Says whether the items may be the names of splits or columns, or may be tables."""
    for item in items:
        members = containers.items_of(item) or [item]
        if any(member.texts or data_of(member).is_of_rows for member in members):
            return True
    return False


def _is_rows(item: Value) -> bool:
    """Says whether a loop's item is a case or a batch, and not a model or a setting."""
    members = containers.items_of(item) or [item]
    if any(objects_of(member, Thing) and not data_of(member).is_of_rows for member in members):
        return False
    data = data_of(item)
    return data.is_of_rows and not data.scores


def _variation(loop: Loop) -> Data:
    return NO_DATA if loop.is_over_rows else Data(varies=frozenset([loop]))


def _round(run: Run, loop: Loop, body: Callable[[], None]) -> None:
    """Walks the body, and once more if it compared a score with what may by now be the best so far."""
    body()
    is_outermost = len(run.loops) == 1
    if run.awaiting_best and (is_outermost or not loop.is_over_rows):
        run.repeated_for |= run.awaiting_best
        run.awaiting_best = set()
        run.turn += 1
        body()


def _distrust_assigned(run: Run, node: ast.For | ast.AsyncFor | ast.While, scope: Scope) -> None:
    """Takes back the certainty of each variable that an earlier round may have changed."""
    for name in _assigned_in(node):
        if name in scope.names and scope.names[name].is_exact:
            run.store(scope.names, name, scope.names[name].inexact())


@lru_cache(maxsize=256)
def _assigned_in(node: ast.For | ast.AsyncFor | ast.While) -> frozenset[str]:
    names = (inner for statement in node.body for inner in ast.walk(statement) if isinstance(inner, ast.Name))
    return frozenset(name.id for name in names if isinstance(name.ctx, ast.Store))
