"""Whether a tree's own .gitignore files cover a path: the same answer in every clone, bare ones included."""

import re

from holdout_guard.content.text import decode_text
from holdout_guard.core.paths import glob_matches, join
from holdout_guard.core.tree import Tree


class Ignores:
    def __init__(self, tree: Tree, name: str = ".gitignore") -> None:
        self._tree, self._name = tree, name
        self._rules: dict[str, list[tuple[str, bool, bool]]] = {}

    def __contains__(self, path: str) -> bool:
        names = path.split("/")
        return any(self._ignores(names[:depth], depth < len(names)) for depth in range(1, len(names) + 1))

    def _ignores(self, names: list[str], is_folder: bool) -> bool:
        for depth in reversed(range(len(names))):
            rest = "/".join(names[depth:])
            for glob, folders_only, ignores in reversed(self._rules_in("/".join(names[:depth]))):
                if (is_folder or not folders_only) and glob_matches(glob, rest):
                    return ignores
        return False

    def _rules_in(self, folder: str) -> list[tuple[str, bool, bool]]:
        if folder not in self._rules:
            rules = self._rules[folder] = []
            for line in decode_text(self._tree.read(join(folder, self._name)) or b"").split("\n"):
                if line.strip() and not line.startswith("#"):
                    glob = re.sub(r"\\(.)", r"[\1]", line.rstrip().removeprefix("!")).replace("[!]", "!")
                    anchored = "/" in glob.rstrip("/")
                    rules.append((glob if anchored else f"**/{glob}", glob.endswith("/"), not line.startswith("!")))
        return self._rules[folder]
