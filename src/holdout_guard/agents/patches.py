"""Keeps cases out of git's patches and searches in one clone, by having git take their files for binary.

`git log -p` and `git grep` reach the set in history, where no hiding helps. To deny them all would cry wolf.
"""

import os
import re
from collections.abc import Iterable, Iterator

from holdout_guard.cases.parts import parts_of_cases
from holdout_guard.core.files import decode, encode, read_file, replace_file
from holdout_guard.core.paths import is_glob
from holdout_guard.core.policy import HeldOutSet, Policy
from holdout_guard.core.tree import Tree

_BEGIN, _END = "# holdout-guard: no case in a patch or a search\n", "# holdout-guard: end of those\n"
_BLOCK = re.compile(f"(?s){_BEGIN}(.*?){_END}")


def attributes_file(common_dir: str) -> str:
    return os.path.join(common_dir, "info", "attributes")


def attribute_lines(policy: Policy, sets: Iterable[HeldOutSet], tree: Tree) -> list[str]:
    """A set may also be given as it once was, in another place. Logs, runners and loaders stay readable."""
    covered: list[str] = []
    readable = set(policy.records)
    for held_out in sets:
        covered += [*held_out.plain_paths, *held_out.drawn_from, *held_out.results]
        data = policy.data(held_out, tree)
        readable |= data.keys() - set(parts_of_cases(held_out, data, tree, tree.read))
        readable |= {held_out.log, held_out.freeze, *tree.select(held_out.runners), *held_out.quoted_in}
    if not covered:
        return []
    lines = [f"{pattern} -diff\n" for path in dict.fromkeys(covered) for pattern in _patterns(path)]
    return lines + [f"{_quoted(_literal(path))} !diff\n" for path in sorted(readable)]


def _patterns(path: str) -> Iterator[str]:
    """An attribute of a folder does not reach the files in it."""
    name = path.rstrip("/")
    for base in dict.fromkeys([_literal(name), f"/{name}" if is_glob(name) else _literal(name)]):
        yield from map(_quoted, (base, f"{base}/**"))


def _literal(path: str) -> str:
    return "/" + re.sub(r"[\\*?\[]", r"\\\g<0>", path)


def _quoted(pattern: str) -> str:
    escaped = re.sub(r'["\\\x00-\x1f]', lambda match: f"\\{ord(match[0]):03o}", pattern)
    return pattern if escaped == pattern and " " not in pattern else f'"{escaped}"'


def with_lines(existing: bytes | None, lines: list[str]) -> bytes:
    """The attributes file with our lines, which come first so that the end stays the user's to add to."""
    rest = _BLOCK.sub("", decode(existing or b""))
    return encode("".join([_BEGIN, *lines, _END]) + rest if lines else rest)


def keep_cases_out(common_dir: str, lines: list[str]) -> None:
    """For a clone in which nobody has run `install` since these lines were needed."""
    existing = read_file(path := attributes_file(common_dir))
    if not set(lines) <= set(decode(existing or b"").splitlines(keepends=True)):
        replace_file(path, with_lines(existing, lines))
