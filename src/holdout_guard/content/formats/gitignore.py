"""Whether a tree's own .gitignore files cover a path: the same answer in every clone, bare ones included."""

import re
import warnings
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from holdout_guard.content.text import decode_text
from holdout_guard.core.files import encode
from holdout_guard.core.paths import join
from holdout_guard.core.tree import Tree

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_FEW_STARS = 3


class Ignores:
    """The paths that are ignored by the tree's files of this name. Each path is taken for a file."""

    def __init__(self, tree: Tree, name: str = ".gitignore") -> None:
        self._tree, self._name = tree, name
        self._files: dict[str, _IgnoreFile | None] = {}

    def __contains__(self, path: str) -> bool:
        names = path.split("/")
        # Git does not look into an ignored folder, so no rule can bring back what lies in one.
        if any(self._is_ignored(names[:depth], is_folder=True) for depth in range(1, len(names))):
            return True
        return self._is_ignored(names, is_folder=False)

    def _is_ignored(self, names: list[str], *, is_folder: bool) -> bool:
        """Asks the ignore file of each folder above the path, the nearest first, until one has a rule for it."""
        for depth in reversed(range(len(names))):
            file = self._file_in("/".join(names[:depth]))
            if file is None:
                continue
            verdict = file.ignores("/".join(names[depth:]), is_folder=is_folder)
            if verdict is not None:
                return verdict
        return False

    def _file_in(self, folder: str) -> "_IgnoreFile | None":
        if folder not in self._files:
            raw = self._tree.read(join(folder, self._name))
            self._files[folder] = _IgnoreFile(decode_text(raw)) if raw else None
        return self._files[folder]


class _IgnoreFile:
    """One file's rules, asked about one path itself and not about the folders above it.

    pathspec also applies a folder's rule to all that the folder holds. With several files that is wrong, since
    another file may overrule it. But pathspec prefers a rule that matches the path itself, so each list starts with
    `*`, which wins exactly when no other rule does. A folder is asked about as if it were a file.
    """

    def __init__(self, text: str) -> None:
        for_files, for_folders = ["*"], ["*"]
        for line in _bytewise(text).split("\n"):
            if line.rstrip().endswith("/"):
                for_folders.append(line.rstrip().removesuffix("/"))
            else:
                for_folders.append(line)
                for_files.append(line)
        self._for_files = _compiled(for_files)
        self._for_folders = _compiled(for_folders)

    def ignores(self, path: str, *, is_folder: bool) -> bool | None:
        """Returns what the last rule that matches says, or None if none matches."""
        spec = self._for_folders if is_folder else self._for_files
        result = spec.check_file(_bytewise(path))
        return None if result.index == 0 else result.include


def _bytewise(text: str) -> str:
    """Returns the text with one character for each of its bytes, since to git a `?` matches one byte."""
    return encode(text).decode("ascii", "surrogateescape")


def _compiled(lines: list[str]) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec
    from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

    patterns = []
    with warnings.catch_warnings(action="ignore"):  # `re` warns of brackets such as `[[]`.
        for line in lines:
            with suppress(ValueError, re.error):  # Git, too, passes over a rule that makes no sense.
                patterns.append(GitIgnoreSpecPattern(line))
    for pattern in patterns:
        if pattern.regex and str(pattern.pattern).count("*") > _FEW_STARS:
            pattern.regex = _without_backtracking(pattern.regex)
    return GitIgnoreSpec(patterns, backend="simple")  # The answer must not depend on what else is installed.


def _without_backtracking(expression: re.Pattern[Any]) -> Any:
    """Compiles it again with `regex`, which tries no place twice. `re` takes hours for `*a*a*a*a*a*a*a*b`."""
    import regex

    return regex.compile(expression.pattern)
