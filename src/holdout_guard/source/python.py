"""Parses Python with its own parser, whichever version of the language the text is in."""

import ast
import warnings
from collections.abc import Iterable, Iterator

from holdout_guard.source import budget

LARGEST = 2 << 20  # A syntax tree takes a hundred times the memory of its source.


def parse_as_is(text: str) -> ast.Module | None:
    """Returns None if the text does not parse, or is too large to."""
    if len(text) > LARGEST:
        return None
    budget.current().spend()
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def parse(text: str) -> ast.Module | None:
    """Parses Python 2 as well.

    The search for references does not, because users' waivers hold the fingerprints of such a file's tokens.
    """
    if module := parse_as_is(text) or parse_as_is(respelled(text)):
        return module
    from holdout_guard.source.python_versions import from_python_2

    return parse_as_is(from_python_2(text)) if len(text) <= LARGEST else None


def respelled(text: str) -> str:
    from holdout_guard.source.python_versions import from_newer_python

    return from_newer_python(text) if len(text) <= LARGEST else text


def calls_of_which_the_first_is_kept(statements: Iterable[ast.stmt]) -> Iterator[ast.Call]:
    """Yields the calls that stand as in `call()[0]` or `first, _ = call()`."""
    for statement in statements:
        for node in ast.walk(statement):
            match node:
                case ast.Subscript(value=ast.Call() as call, slice=ast.Constant(value=0)):
                    yield call
                case ast.Assign(targets=[ast.Tuple(elts=[_, second])], value=ast.Call() as call):
                    if not any(name.id.strip("_") for name in ast.walk(second) if isinstance(name, ast.Name)):
                        yield call
