"""What the code of `python -c` and its like would do. Its strings may be paths, and it may import a set's loader."""

import re
from collections.abc import Iterator
from itertools import combinations

from holdout_guard.agents.calls.actions import ToolAction, Verb
from holdout_guard.agents.calls.commands import ShellCommand

_RUN_OF_STRINGS = r"""(?:(["'])[^"'\n]*\1\)?(?:\s*[,/]\s*)?)+"""  # such as `"a", "b"`, or that in `Path("a") / "b"`
_STRING = r"""["']([^"'\n]*)["']"""
_IMPORT = r"\bfrom ([\w.]+) import ([\w, ]+)|\bimport ([\w.]+)"
_MOST_JOINED = 8  # strings
_CONTEXT = 20  # characters on each side of a run of strings, which show what is done with it


def inline_code_actions(command: ShellCommand, code: str) -> Iterator[ToolAction]:
    for run in re.finditer(_RUN_OF_STRINGS, code):
        strings = re.findall(_STRING, run[0])[:_MOST_JOINED]
        verb = Verb.CHANGE if _is_written(run, strings[-1]) else Verb.READ
        yield from command.acts_on(verb, _paths_from(strings))
    yield from command.acts_on(Verb.IMPORT, [f"{module.replace('.', '/')}.py" for module in _imported(code)])


def _paths_from(strings: list[str]) -> list[str]:
    """Returns the paths that the strings make, alone or joined. One with no slash and no dot is more likely a word."""
    joined = {"/".join(strings[start:end]) for start, end in combinations(range(len(strings) + 1), 2)}
    return sorted(path for path in joined if "/" in path or "." in path)


def _is_written(run: re.Match[str], last_string: str) -> bool:
    before = run.string[max(0, run.start() - _CONTEXT) : run.start()]
    after = run.string[run.end() : run.end() + _CONTEXT]
    if re.search(r"(remove|unlink|writeFile)\w*\($", before) or after.startswith((".write_", ".unlink")):
        return True
    return before.endswith("open(") and re.fullmatch(r"[wa]b?\+?", last_string) is not None


def _imported(code: str) -> Iterator[str]:
    """Yields each name that may be a module that the code imports."""
    for package, names, module in re.findall(_IMPORT, code):
        yield module or package
        for name in re.findall(r"\w+", names):
            yield f"{package}.{name}"
