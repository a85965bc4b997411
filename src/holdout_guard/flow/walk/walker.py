"""Walks one program from its first line to its last, and then through what it defines and never calls."""

import ast
from collections.abc import Mapping, Sequence

from holdout_guard.flow.code import Codebase
from holdout_guard.flow.objects import Call, Function, Scope, data_of, objects_of
from holdout_guard.flow.rows import Site
from holdout_guard.flow.run import Run
from holdout_guard.flow.trace import Trace, Written, too_slow
from holdout_guard.flow.values import Data, Value
from holdout_guard.flow.walk import calls, expressions, functions, imports, statements
from holdout_guard.source import budget


class _Walker(Run):
    def evaluate(self, node: ast.expr, scope: Scope) -> Value:
        budget.current().spend()
        return expressions.evaluate(self, node, scope)

    def execute(self, body: Sequence[ast.stmt], scope: Scope) -> bool:
        return statements.execute(self, body, scope)

    def invoke(self, callee: Value, call: Call) -> Value:
        return calls.invoke(self, callee, call)

    def call_method(self, receiver: Value, name: str, call: Call) -> Value | None:
        return calls.call_own_method(self, receiver, name, call)

    def data(self, value: Value, site: Site) -> Data:
        return calls.data_with_items(self, value, site) if value.objects else value.data


def walk(codebase: Codebase, path: str, written_by_others: Mapping[str, Written]) -> Trace:
    run = _Walker(codebase, path, written_by_others)
    try:
        with budget.for_one_file():
            scope = imports.walk_module(run, path, "__main__")
            run.trace.is_program = bool(run.trace.events)
            _enter_uncalled(run, scope)
    except budget.OverBudget:
        run.trace.failure = too_slow()
        run.trace.events.clear()  # To judge them would be as slow.
    except RecursionError:
        run.trace.failure = "its code is nested too deeply"
    return run.trace


def _enter_uncalled(run: Run, scope: Scope) -> None:
    """Enters the functions that a framework or another program may call, and first those that nothing here names."""
    own = [one for value in scope.names.values() for one in objects_of(value, Function) if one.scope is scope]
    uncalled = [function for function in own if not run.entries[function.node]]
    named = {inner.id for one in uncalled for inner in ast.walk(one.node) if isinstance(inner, ast.Name)}
    for function in sorted(uncalled, key=lambda one: getattr(one.node, "name", "") in named):
        if not run.entries[function.node]:
            site = Site(scope.path, ast.Constant(None, lineno=function.node.lineno, col_offset=0))
            call = Call(site, "", is_partly_unknown=True)
            result = functions.enter(run, function, call)
            run.use(data_of(result))
