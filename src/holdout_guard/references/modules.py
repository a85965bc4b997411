"""The repository's other files: which one an import or a command means, and what it says once parsed."""

import re
import sys
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from holdout_guard.content.file_types import PROGRAMS, language_of
from holdout_guard.content.text import decode_text
from holdout_guard.core.paths import folder_of, join
from holdout_guard.core.tree import Blob, Entry
from holdout_guard.references import budget
from holdout_guard.references.bundles import SCRIPTS, is_minified
from holdout_guard.references.languages.dispatch import Program, parse_file
from holdout_guard.references.paths import LONGEST_PATH, ROOT, UNKNOWN, normal
from holdout_guard.references.syntax import Block, Import
from holdout_guard.references.targets import Target

_LARGEST = 1 << 20  # of a file that is read only because another one leads to it
_SCRIPTS = (".ts", ".tsx", ".js", ".jsx", ".mjs", ".cjs", ".mts", ".cts")
_ENDINGS = {
    "python": (".py", "/__init__.py"),
    "javascript": ("", *_SCRIPTS, *(f"/index{suffix}" for suffix in _SCRIPTS)),
    "rust": (".rs", "/mod.rs"),
    "path": ("",),
}


class Modules:
    def __init__(self, target: Target, sources: Mapping[str, Entry], needles: Sequence[str]) -> None:
        """`sources` are the runners and the waived files."""
        self.target, self.tree, self.sources = target, target.tree, sources
        self._needles = needles
        self._programs: dict[str, Program] = {}
        self._latest: dict[str, Program] = {}  # the file that is being checked, whose evaluation may ask for it
        self._selecting_lines: dict[str, list[int]] = {}
        self._resolved: dict[tuple[str, str, str], list[str]] = {}
        self._mentioning: dict[str, list[str]] = {}

    def program(self, path: str) -> Program:
        if path in self._latest:
            return self._programs.setdefault(path, self._latest[path])
        if path not in self._programs:
            entry, program = self.tree.entry(path), Program(Block((1, 1)), "")
            for blob in self.tree.blobs([(path, entry)] if entry and not entry.is_symlink else []):
                if blob.size <= _LARGEST or path in self.sources:
                    content = blob.read()
                    if path in self.sources or not _is_bundle(path, content):
                        program = self.parse(blob, decode_text(content))
            self._programs[path] = program
        return self._programs[path]

    def parse(self, blob: Blob, text: str) -> Program:
        """Any version of a file. The tree's own version of a source is kept, since others will ask for it."""
        is_current = blob.entry == self.tree.entry(blob.path)
        program = (self._programs.get(blob.path) if is_current else None) or parse_file(blob.path, text, self._needles)
        if is_current and blob.path in self.sources:
            self._programs[blob.path] = program
        elif is_current and blob.size <= _LARGEST:
            self._latest = {blob.path: program}
        return program

    def spells_selector(self, path: str, first: int, last: int) -> bool:
        """Whether these lines have a string with the set's name in it, or speak of splits."""
        if path not in self._selecting_lines:
            words = "|".join(map(re.escape, self.target.selectors))
            found = re.compile(rf"[\"'`/](?:{words})[\"'`/._]|splits").search
            lines = enumerate(self.program(path).text.lower().split("\n"), 1)
            self._selecting_lines[path] = [number for number, line in lines if found(line)]
        numbers = self._selecting_lines[path]
        return bisect_left(numbers, first) < bisect_left(numbers, last + 1)

    def mentioning(self, key: str) -> list[str]:
        """The programs that may read a setting or an option of this name."""
        if key not in self._mentioning:
            if len("".join(words := re.findall(r"[A-Za-z0-9]+", key))) < 2:
                return []
            with budget.current().paused():
                self._mentioning[key] = list(self._reading(words))
        return self._mentioning[key]

    def _reading(self, words: list[str]) -> Iterator[str]:
        programs = {path: entry for path, entry in self.tree.under("").items() if language_of(path) in PROGRAMS}
        files = self.tree.narrow(programs, [max(words, key=len).lower().encode()])
        read = re.compile(rf"(?i)(?:[.\"'({{$-]|, ){'[-_]?'.join(words)}\b(?!\()".encode())
        for blob in self.tree.blobs(sorted(files.items())):
            if blob.size <= _LARGEST and read.search(content := blob.read()) and not _is_bundle(blob.path, content):
                yield blob.path

    def script(self, word: str, folder: str) -> str | None:
        """The program that a command's word names, by its path or as a module."""
        if len(word) > LONGEST_PATH:
            return None
        path = word.replace("\\", "/").rpartition(UNKNOWN)[2].replace(ROOT, "").lstrip("/@")
        module = path.replace(".", "/")
        for name in (path, f"{module}.py", f"{module}/__main__.py"):
            for found in ("/".join(normal(f"{base}/{name}")) for base in ("", *_bases(folder))):
                is_program = language_of(found, "#!") in PROGRAMS and self.tree.entry(found)
                if found in self.target.held_out.runners or is_program:
                    return found
        return None

    def imported(self, node: Import, folder: str) -> tuple[list[str], str | None]:
        """The files, and the name taken from them: `from package import module` takes none."""
        if node.language in ("python", "rust") and node.name not in (None, "*"):
            glue = "::" if node.language == "rust" else "" if node.module.endswith(".") else "."
            if inner := self._resolve(folder, node.language, f"{node.module}{glue}{node.name}"):
                return inner, None
        return self._resolve(folder, node.language, node.module), node.name

    def _resolve(self, folder: str, language: str, module: str) -> list[str]:
        key = (folder, language, module)
        if key not in self._resolved:
            self._resolved[key] = self._search(folder, language, module) if len(module) < 300 else []
        return self._resolved[key]

    def _search(self, folder: str, language: str, module: str) -> list[str]:
        if language == "go":
            return self._package(module)
        bases = list(_bases(folder))
        relative = module.startswith(".") and language != "path"
        if language == "python":
            dots = len(module) - len(module.lstrip("."))
            stem = "../" * (dots - 1) + module[dots:].replace(".", "/")
            if module.partition(".")[0] in sys.stdlib_module_names:
                bases, relative = bases[:1], True
        elif language == "rust":
            stem = "/".join(name for name in module.split("::") if name not in ("crate", "super", "self"))
        else:
            stem = module.rpartition(UNKNOWN)[2].lstrip("@~$#").lstrip("/")
            if language == "javascript" and stem.endswith(_SCRIPTS):
                stem = stem.rpartition(".")[0]  # TypeScript imports x.ts as x.js
        endings = _ENDINGS.get(language, ())
        for base in bases[:1] if relative else bases:
            path = "/".join(normal(join(base, stem)))
            for ending in endings:
                if self.tree.entry(f"{path}{ending}".lstrip("/")):
                    return [f"{path}{ending}".lstrip("/")]
            if language in ("python", "rust") and self._has_modules(path, endings[0]):
                return [path]
        return [] if relative else self._by_ending(stem, endings, language)

    def _has_modules(self, path: str, suffix: str) -> bool:
        """Whether the path is a package of the set, or a name within one."""
        if path not in self.target.held_out.paths:
            return False
        return any(name.endswith(suffix) for name in self.target.files) or not self.target.files

    def _by_ending(self, stem: str, endings: tuple[str, ...], language: str) -> list[str]:
        """Modules found through a search path that the repository sets somewhere else."""
        if language == "rust":
            stem = stem.partition("/")[2] or stem  # the first name may be the crate's
        found = []
        for tail in (f"/{stem}{ending}" for ending in endings):
            for path in self._by_name.get(tail.rpartition("/")[2], ()):
                is_in_package = self.tree.entry(f"{path.removesuffix(tail)}/__init__.py")
                is_known = path in self.sources or ("/" in stem or path not in self.target.held_out.paths)
                if path.endswith(tail) and not is_in_package and is_known:
                    found.append(path)
        return sorted(found, key=lambda path: path not in self.sources)[:1]

    @cached_property
    def _by_name(self) -> Mapping[str, list[str]]:
        by_name = defaultdict(list)
        for path in self.tree.under(""):
            by_name[path.rpartition("/")[2]].append(path)
        return by_name

    def _package(self, module: str) -> list[str]:
        """A Go package is a folder, and its import path starts with the name of the whole module."""
        names = module.split("/")
        for folder in ("/".join(names[cut:]) for cut in range(1, len(names))):
            files = [path for path in self.tree.under(folder) if folder_of(path) == folder and path.endswith(".go")]
            if files:
                return [path for path in files if not path.endswith("_test.go")]
        return []


def _is_bundle(path: str, content: bytes) -> bool:
    return language_of(path) in SCRIPTS and is_minified(content)


def _bases(folder: str) -> Iterator[str]:
    """Where a module is sought from: the file's own folder, each one above it, and `src`."""
    names = folder.split("/") if folder else []
    yield from ("/".join(names[:depth]) for depth in range(len(names), -1, -1))
    yield "src"
