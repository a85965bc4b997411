"""lefthook pushes other hooks aside when it syncs, so we go into its uncommitted local configuration.

We are a script there and not a command: lefthook skips commands when it sees no changed file.
"""

import json
import os
from itertools import product
from typing import Any

from holdout_guard.core.files import encode
from holdout_guard.git.repository import Repository
from holdout_guard.git.transaction import Transaction
from holdout_guard.install.blocks import remove_blocks, with_block, without_blocks
from holdout_guard.install.scripts import is_ours, read_text, write_script

_NAME = "holdout-guard"
_STEMS = ("lefthook", ".lefthook", ".config/lefthook")
_YAML = (".yml", ".yaml")
_ENDINGS = (*_YAML, ".toml", ".json", ".jsonc")


class Lefthook:
    """lefthook's configuration in one work tree: a main file that is committed, and a local one that is not."""

    def __init__(self, root: str) -> None:
        self._root = root
        self._main = self._find("")
        local = self._find("-local")
        self.in_use = bool(self._main or local)
        main_stem = os.path.splitext(self._main)[0] if self._main else os.path.join(root, "lefthook")
        self.local = local or f"{main_stem}-local.yml"
        settings = _load(self._main) | _load(local)
        self._scripts = os.path.normpath(os.path.join(root, str(settings.get("source_dir_local", ".lefthook-local"))))

    def _find(self, suffix: str) -> str:
        """Returns the file that lefthook would read, or an empty text if there is none."""
        for stem, ending in product(_STEMS, _ENDINGS):
            path = os.path.join(self._root, *f"{stem}{suffix}{ending}".split("/"))
            if os.path.isfile(path):
                return path
        return ""

    def _script(self, hook: str) -> str:
        return os.path.join(self._scripts, hook, _NAME)

    def _hook_settings(self, hook: str) -> dict[str, Any]:
        return _mapping(_load(self._main).get(hook)) | _mapping(_load(self.local).get(hook))

    def configures(self, hook: str) -> bool:
        """Says whether a sync would take this hook even without our entry."""
        return hook in _load(self._main) or hook in _parse(self.local, without_blocks(self.local) or "")

    def has_us(self, hook: str) -> bool:
        return bool(_our_entry(self._hook_settings(hook))) and is_ours(self._script(hook))

    def limit_on(self, hook: str) -> str | None:
        """Returns why lefthook would not always run our script. A hook's `only` and `skip` hold for all in it."""
        of_the_hook = self._hook_settings(hook)
        for settings, key in product((of_the_hook, _our_entry(of_the_hook)), ("only", "skip")):
            if settings.get(key):
                return f"can be skipped by lefthook's `{key}`: move that from the hook to the commands that need it"
        return None

    def install(self, transaction: Transaction, hooks: list[str]) -> list[str]:
        """Adds our script to these hooks. Returns the paths written, from the root, or none if it cannot be added."""
        paths = [self.local, *map(self._script, hooks)]
        if not self.local.endswith(_YAML) or not all(map(self._is_inside, paths)):
            return []
        text = _with_entries(without_blocks(self.local), hooks)
        if text is None:
            return []
        for hook in hooks:
            write_script(transaction, self._script(hook), "lefthook", hook)
        transaction.write(os.path.realpath(self.local), encode(text))
        return [os.path.relpath(path, self._root).replace(os.sep, "/") for path in paths]

    def _is_inside(self, path: str) -> bool:
        """Says whether a path stays in the work tree. With a link, a repository could send our writes elsewhere."""
        return os.path.realpath(path).startswith(os.path.join(os.path.realpath(self._root), ""))

    def uninstall(self, transaction: Transaction, hooks: tuple[str, ...]) -> bool:
        """Removes our entries and scripts, and returns whether there was an entry."""
        had_entry = remove_blocks(transaction, self.local)
        for path in map(self._script, hooks):
            if is_ours(path):
                transaction.remove(path)
                transaction.remove_if_empty(os.path.dirname(path))
                transaction.remove_if_empty(self._scripts)
        return had_entry


def in_other_work_trees(repository: Repository) -> list[Lefthook]:
    """Returns the configuration of each other work tree that uses lefthook. They share hooks, but no local file."""
    others = [Lefthook(root) for root in repository.work_trees() if root != repository.root]
    return [lefthook for lefthook in others if lefthook.in_use]


def _mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _our_entry(hook_settings: dict[str, Any]) -> dict[str, Any]:
    return _mapping(_mapping(hook_settings.get("scripts")).get(_NAME))


def _load(path: str) -> dict[str, Any]:
    return _parse(path, read_text(path))


def _parse(path: str, text: str) -> dict[str, Any]:
    """Returns a file's settings, or none if it cannot be read: reporting that is lefthook's job."""
    if not text:
        return {}
    import tomllib

    import yaml

    try:
        if path.endswith(_YAML):
            return _mapping(yaml.safe_load(text))
        return _mapping(tomllib.loads(text) if path.endswith(".toml") else json.loads(text))
    except (yaml.YAMLError, ValueError):
        return {}


def _with_entries(text: str | None, hooks: list[str]) -> str | None:
    """Returns the local file with our entry in each of these hooks, or None if it is not one that we can add to."""
    import yaml

    try:
        for hook in hooks:
            text = _with_entry(text, hook)
    except (yaml.YAMLError, ValueError):
        return None
    return text


def _with_entry(text: str | None, hook: str) -> str:
    """Adds lines and rewrites none, to keep comments and layout. Raises ValueError if that changes another setting."""
    import yaml

    entry: dict[str, object] = {"runner": "sh", "use_stdin": True} if hook == "pre-push" else {"runner": "sh"}
    missing_keys, at, indent = _place_for([hook, "scripts", _NAME], text or "")
    addition = entry
    for key in reversed(missing_keys):
        addition = {key: addition}
    result = with_block(text, yaml.safe_dump(addition), at, indent)

    expected = _mapping(yaml.safe_load(text or ""))
    settings = _mapping(expected.get(hook))
    expected[hook] = settings | {"scripts": _mapping(settings.get("scripts")) | {_NAME: entry}}
    if yaml.safe_load(result) != expected:
        raise ValueError("the layout is one that lines cannot be added to")
    return result


def _place_for(keys: list[str], text: str) -> tuple[list[str], int | None, int]:
    """Follows nested keys as far as the text has them. Returns the rest, with the offset and indent to add them at.

    A top-level key goes at the end, which is the offset None, and any other goes first in its mapping.
    """
    import yaml

    node = yaml.compose(text, yaml.SafeLoader)
    at = None
    indent = 0
    for depth, key in enumerate(keys):
        if not isinstance(node, yaml.MappingNode) or not node.value:
            return keys[depth:], at, indent
        first_key = node.value[0][0].start_mark
        indent = first_key.column
        if depth > 0:
            at = first_key.index - first_key.column
        node = next((value for name, value in node.value if name.value == key), None)
        if node is None:
            return keys[depth:], at, indent
    raise ValueError("the name is taken")
