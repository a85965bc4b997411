"""Which files are linked by an import or by a file's name. It parses nothing, so that every commit can afford it."""

import re
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from holdout_guard.content.file_types import CONFIGURATION, language_of
from holdout_guard.core.paths import folder_of, is_junk_file
from holdout_guard.core.tree import Entry, Tree

_IMPORT = rb"(?m)^[ \t\"]*(?:lazy )?(?:from ([\w.]+) )?import (\([^()]*\)|[^\n#;\\\"]*)"
_FILE_NAME = rb"""([\w.-]+\.[A-Za-z]\w{1,7})\\?["']"""
_WRITING = (
    rb"\.(?:to_(?:csv|parquet|pickle|json|feather|excel)|savez?|savez_compressed|savetxt|save_to_disk|dump|write\w*)\("
)
_OTHER_PEOPLES = frozenset({"site-packages", "node_modules"})
_LARGEST = 64 << 20


class Links(NamedTuple):
    imports: list[tuple[str, str | None]]  # each a module, and what is taken from it
    file_names: set[str]
    may_write: bool


def is_python(path: str) -> bool:
    is_own = not is_junk_file(path) and _OTHER_PEOPLES.isdisjoint(path.split("/"))
    return path.lower().endswith((".py", ".pyw", ".ipynb", ".qmd")) and is_own


def is_settings(path: str) -> bool:
    return language_of(path) in CONFIGURATION


def may_affect(tree: Tree, programs: Iterable[str], changed: Collection[str]) -> bool:
    """Says whether a change of these files may alter what any of the programs does."""
    changed = [path for path in changed if is_python(path) or is_settings(path)]
    return bool(changed) and Reach(tree, programs).is_touched_by(changed)


class Reach:
    """Some programs, with all that they import."""

    def __init__(self, tree: Tree, programs: Iterable[str]) -> None:
        from holdout_guard.source.imports import Resolver

        self._tree = tree
        self._resolver = Resolver(tree)
        self.files: dict[str, Links] = {}
        waiting = sorted(filter(is_python, programs))
        while waiting:
            found = dict(links_of(tree, {path: entry for path in waiting if (entry := tree.entry(path))}))
            self.files.update(found)
            imported = {file for path, links in found.items() for file in self.imported(path, links)}
            waiting = sorted(imported - self.files.keys())

    def imported(self, path: str, links: Links) -> Iterator[str]:
        for module, name in links.imports:
            yield from self._resolver.imported(folder_of(path), "python", module).files
            if name:
                yield from self._resolver.imported(folder_of(path), "python", module, name).files

    @property
    def file_names(self) -> set[str]:
        return {name for links in self.files.values() for name in links.file_names}

    @property
    def may_write(self) -> bool:
        return any(links.may_write for links in self.files.values())

    def is_touched_by(self, changed: Iterable[str]) -> bool:
        names = self.file_names
        return any(path in self.files or path.rpartition("/")[2] in names for path in changed)


def links_of(tree: Tree, files: dict[str, Entry]) -> Iterator[tuple[str, Links]]:
    for blob in tree.blobs(sorted(files.items())):
        content = blob.read().replace(b"\0", b"") if blob.size <= _LARGEST else b""
        file_names = {name.decode() for name in re.findall(_FILE_NAME, content)}
        yield blob.path, Links(list(_imports(content)), file_names, bool(re.search(_WRITING, content)))


def _imports(content: bytes) -> Iterator[tuple[str, str | None]]:
    for module, listed in re.findall(_IMPORT, content):
        for name in re.findall(rb"(?:^|[(,])\s*([\w.]+)", listed) or [b"*"]:
            yield (module.decode(), name.decode()) if module else (name.decode(), None)
