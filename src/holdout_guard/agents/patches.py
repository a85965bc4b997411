"""Keeps cases out of git's patches and searches in one clone, by having git take their files for binary.

`git log -p` and `git grep` reach the set in history, where no hiding helps. To deny them all would cry wolf.
"""

import re
from collections.abc import Iterable, Iterator

from holdout_guard.cases.parts import parts_of_cases
from holdout_guard.core.files import decode, encode, read_file, replace_file
from holdout_guard.core.paths import is_glob
from holdout_guard.core.policy import HeldOutSet, Policy
from holdout_guard.core.tree import Tree
from holdout_guard.git.patterns import attribute_pattern, attributes_file, exact_glob, quoted_for_attributes

_BEGIN = "# holdout-guard: no case in a patch or a search\n"
_END = "# holdout-guard: end of those\n"
_OUR_LINES = re.compile(f"(?s){_BEGIN}.*?{_END}")


def revealing_paths(held_out: HeldOutSet) -> list[str]:
    """Returns the patterns of all that can show a set's cases: its data, what that was drawn from, and results."""
    return [*held_out.plain_paths, *held_out.drawn_from, *held_out.results]


def attribute_lines(policy: Policy, sets: Iterable[HeldOutSet], tree: Tree) -> list[str]:
    """Returns the lines that make these sets' cases binary, and leave their logs, runners and loaders readable.

    A set may also be given as it once was, in another place.
    """
    covered: list[str] = []
    readable = set(policy.records)
    for held_out in sets:
        covered += revealing_paths(held_out)
        data = policy.data(held_out, tree)
        readable |= data.keys() - set(parts_of_cases(held_out, data, tree, tree.read))
        readable |= {held_out.log, held_out.freeze, *tree.select(held_out.runners), *held_out.quoted_in}
    if not covered:
        return []
    lines = []
    for path in dict.fromkeys(covered):
        lines += [f"{quoted_for_attributes(glob)} -diff\n" for glob in _globs(path)]
    return lines + [f"{attribute_pattern(path)} !diff\n" for path in sorted(readable)]


def _globs(path: str) -> Iterator[str]:
    """Yields git's globs for a pattern of the policy, which is both a literal name and perhaps a glob."""
    name = path.rstrip("/")
    readings = [exact_glob(name)]
    if is_glob(name):
        readings.append(f"/{name}")
    for glob in readings:
        yield glob
        yield f"{glob}/**"  # An attribute of a folder does not reach the files in it.


def with_lines(existing: bytes | None, lines: list[str]) -> bytes:
    """Returns the attributes file with our lines, which come first so that the end stays the user's to add to."""
    theirs = _OUR_LINES.sub("", decode(existing or b""))
    if not lines:
        return encode(theirs)
    return encode("".join([_BEGIN, *lines, _END, theirs]))


def ensure_lines(common_dir: str, lines: list[str]) -> None:
    """Writes our lines if any is missing, as in a clone where nobody has run `install` since they were needed."""
    path = attributes_file(common_dir)
    existing = read_file(path)
    present = decode(existing or b"").splitlines(keepends=True)
    if not set(lines).issubset(present):
        replace_file(path, with_lines(existing, lines))
