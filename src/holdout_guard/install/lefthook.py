"""lefthook pushes other hooks aside when it syncs, so we go into its uncommitted local configuration.

We are a script there and not a command: lefthook skips commands when it sees no changed file.
"""

import json
import os
from typing import Any

from holdout_guard.core.files import encode
from holdout_guard.git.repository import Repository
from holdout_guard.git.transaction import Transaction
from holdout_guard.install.scripts import is_ours, read_text, remove_blocks, with_block, without_blocks, write_script

_NAME = "holdout-guard"
_STEMS = ("lefthook", ".lefthook", ".config/lefthook")
_YAML = (".yml", ".yaml")
_ENDINGS = (*_YAML, ".toml", ".json", ".jsonc")


class Lefthook:
    """lefthook's configuration in one work tree."""

    def __init__(self, root: str) -> None:
        self._root = root
        self._main, local = self._find(""), self._find("-local")
        self.in_use = bool(self._main or local)
        self.local = local or f"{os.path.splitext(self._main or os.path.join(root, _STEMS[0]))[0]}-local.yml"
        settings = _load(self._main) | _load(local)
        self._scripts = os.path.normpath(os.path.join(root, str(settings.get("source_dir_local", ".lefthook-local"))))

    def _find(self, suffix: str) -> str:
        names = (os.path.join(self._root, *f"{stem}{suffix}{end}".split("/")) for stem in _STEMS for end in _ENDINGS)
        return next((name for name in names if os.path.isfile(name)), "")

    def _script(self, hook: str) -> str:
        return os.path.join(self._scripts, hook, _NAME)

    def configures(self, hook: str) -> bool:
        """Whether a sync would take this hook even without our entry."""
        return hook in _load(self._main) or hook in _load(self.local, without_blocks(self.local) or "")

    def _settings(self, hook: str) -> tuple[dict[str, Any], dict[str, Any]]:
        """The hook's, and those of our script in it."""
        settings = _mapping(_load(self._main).get(hook)) | _mapping(_load(self.local).get(hook))
        return settings, _mapping(_mapping(settings.get("scripts")).get(_NAME))

    def has_us(self, hook: str) -> bool:
        return bool(self._settings(hook)[1]) and is_ours(self._script(hook))

    def limit_on(self, hook: str) -> str | None:
        """Why lefthook would not always run our script. A hook's `only` and `skip` hold for everything in it."""
        key = next((key for part in self._settings(hook) for key in ("only", "skip") if part.get(key)), None)
        return key and f"can be skipped by lefthook's `{key}`: move that from the hook to the commands that need it"

    def install(self, transaction: Transaction, hooks: list[str]) -> list[str]:
        """Returns the paths written, from the root; none if the local file is not one that we can add to."""
        import yaml

        # Refuses symbolic links, with which a repository could send our writes elsewhere.
        inside = os.path.join(os.path.realpath(self._root), "")
        written = [self.local, *(self._script(hook) for hook in hooks)]
        if not self.local.endswith(_YAML) or not all(os.path.realpath(path).startswith(inside) for path in written):
            return []
        text = without_blocks(self.local)
        try:
            for hook in hooks:
                text = _with_entry(text, hook)
        except (yaml.YAMLError, ValueError):
            return []
        if text is None:
            return []
        for hook in hooks:
            write_script(transaction, self._script(hook), "lefthook", hook)
        transaction.write(os.path.realpath(self.local), encode(text))
        return [os.path.relpath(path, self._root).replace(os.sep, "/") for path in written]

    def uninstall(self, transaction: Transaction, hooks: tuple[str, ...]) -> bool:
        found = remove_blocks(transaction, self.local)
        for path in map(self._script, hooks):
            if is_ours(path):
                transaction.remove(path)
                transaction.remove_if_empty(os.path.dirname(path))
                transaction.remove_if_empty(self._scripts)
        return found


def in_other_work_trees(repository: Repository) -> list[Lefthook]:
    """Work trees share their hooks, but each has a local configuration of its own."""
    roots = repository.work_trees()
    return [found for root in roots if root != repository.root and (found := Lefthook(root)).in_use]


def _mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _load(path: str, text: str | None = None) -> dict[str, Any]:
    """Empty where the file cannot be read: reporting that is lefthook's job."""
    if not (text := read_text(path) if text is None else text):
        return {}
    import tomllib

    import yaml

    try:
        if path.endswith(_YAML):
            return _mapping(yaml.safe_load(text))
        return _mapping(tomllib.loads(text) if path.endswith(".toml") else json.loads(text))
    except (yaml.YAMLError, ValueError):
        return {}


def _with_entry(text: str | None, hook: str) -> str:
    """Adds lines and rewrites none, to keep comments and layout. ValueError if that would change another setting."""
    keys = [hook, "scripts", _NAME]
    entry: dict[str, object] = {"runner": "sh", "use_stdin": True} if hook == "pre-push" else {"runner": "sh"}
    import yaml

    node, at, indent = yaml.compose(text or "", yaml.SafeLoader), None, 0
    while isinstance(node, yaml.MappingNode) and node.value:
        first = node.value[0][0].start_mark
        indent = first.column
        if keys[0] != hook:
            at = first.index - first.column
        node = next((value for key, value in node.value if key.value == keys[0]), None)
        if node is not None and keys.pop(0) == _NAME:
            raise ValueError("the name is taken")
    addition = entry
    for key in reversed(keys):
        addition = {key: addition}
    result = with_block(text, yaml.safe_dump(addition), at, indent)

    expected = _mapping(yaml.safe_load(text or ""))
    settings = _mapping(expected.get(hook))
    expected[hook] = settings | {"scripts": _mapping(settings.get("scripts")) | {_NAME: entry}}
    if yaml.safe_load(result) != expected:
        raise ValueError("the layout is one that lines cannot be added to")
    return result
