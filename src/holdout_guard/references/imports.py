"""Imports that reach a set: of its own modules, of a whole runner, and of names that hold or load its path."""

import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping

from holdout_guard.content.text import decode_text
from holdout_guard.core.paths import folder_of, join
from holdout_guard.core.tree import Entry
from holdout_guard.references.dispatch import parse_file
from holdout_guard.references.facts import FileFacts, Import
from holdout_guard.references.paths import ROOT, UNKNOWN, normal
from holdout_guard.references.targets import Target

_SCRIPTS = (".ts", ".tsx", ".js", ".jsx", ".mjs", ".cjs", ".mts", ".cts")
_ENDINGS = {
    "python": (".py", "/__init__.py"),
    "dotted": (".py", "/__init__.py"),
    "javascript": ("", *_SCRIPTS, *(f"/index{suffix}" for suffix in _SCRIPTS)),
    "rust": (".rs", "/mod.rs"),
    "path": ("",),
}


class Imports:
    def __init__(self, target: Target, sources: Mapping[str, Entry]) -> None:
        """`sources` are the runners and the waived files."""
        self.target, self.tree, self.sources = target, target.tree, sources
        self._facts: dict[str, FileFacts] = {}
        self._holders: dict[str, set[str]] = {}
        self._resolved: dict[tuple[str, str, str], list[str]] = {}
        self._by_name: defaultdict[str, list[str]] = defaultdict(list)
        for path in sources:
            self._by_name[path.rpartition("/")[2]].append(path)

    def judge(self, facts: FileFacts) -> None:
        """Add the file's offending imports, and its uses of `module.NAME`, to its hits."""
        facts.owners = ()
        self._load(facts)
        reached: dict[str, str] = {}
        for item in facts.imports:
            for name, fact, here in self._brought(facts, item):
                if here:
                    facts.hit(item.line, item.line, fact)
                else:
                    reached[name] = fact
        for line, name in facts.mentions if reached else ():
            facts.hit(line, line, next((reached[part] for part in _prefixes(name) if part in reached), None))

    def _brought(self, facts: FileFacts, item: Import) -> Iterator[tuple[str, str, bool]]:
        """(local name, fact, whether the import itself offends) for each way in which it reaches the set."""
        held_out, shown = self.target.held_out, self.target.shown
        paths, name = self._files(facts, item)
        if not paths and item.language in ("javascript", "path"):
            relative = item.language == "javascript" and item.module.startswith(".")
            spelled = f"{ROOT}/{facts.folder}/{item.module}" if relative else item.module.lstrip("@~$#").lstrip("/")
            if fact := self.target.as_path(spelled, facts.folder):
                yield item.alias, fact, True
        for path in paths:
            if path in held_out.runners and name in (None, "*") and item.language != "dotted":
                yield item.alias, f"imports the runner {path} and so reaches {shown}", True
            elif path in held_out.paths and path not in held_out.runners:
                yield item.alias, f"imports a module inside {shown}", True
                continue
            holders = self._holders.get(path, set()) if item.language != "dotted" else set()
            for holder in sorted(holders) if name in (None, "*") else holders & {name}:
                fact = f"imports {holder} from {path} and so reaches {shown}"
                if name is None:
                    yield item.alias if holder == "default" else f"{item.alias}.{holder}", fact, False
                elif name == "*":
                    yield holder, fact, item.language in ("javascript", "path") and facts.path.endswith(_SCRIPTS)
                else:
                    yield item.alias, fact, True

    # --- Which names hold the path ---

    def _load(self, facts: FileFacts) -> None:
        """Read every source that the file's imports lead to, and work out its holders."""
        pending, new = [facts], []
        for importer in pending:
            paths = {path for item in importer.imports for path in self._files(importer, item)[0]}
            wanted = [(path, self.sources[path]) for path in paths if path in self.sources and path not in self._facts]
            for blob in self.tree.blobs(sorted(wanted)):
                found = parse_file(self.target, blob.path, decode_text(blob.read())).facts
                self._facts[blob.path] = found
                pending.append(found)
                new.append(found)
        changed = True
        while changed:  # sources may import each other in a circle
            changed = False
            for source in reversed(new):
                holders = self._spread(source)
                changed |= holders != self._holders.get(source.path, set())
                self._holders[source.path] = holders

    def _spread(self, facts: FileFacts) -> set[str]:
        users = defaultdict(set)
        for name, owners in facts.users.items():
            for part in _prefixes(name):
                users[part].update(owners)
        holders = facts.holders | {name for item in facts.imports for name, _, _ in self._brought(facts, item) if name}
        pending = list(holders)
        for name in pending:
            pending += users[name] - holders
            holders |= users[name]
        return {name for name in holders if "." not in name}

    # --- Which files an import means ---

    def _files(self, facts: FileFacts, item: Import) -> tuple[list[str], str | None]:
        """The files, and the name taken from them: `from package import module` takes none."""
        if item.language in ("python", "rust") and item.name not in (None, "*"):
            glue = "::" if item.language == "rust" else "" if item.module.endswith(".") else "."
            if inner := self._resolve(facts, item.language, f"{item.module}{glue}{item.name}"):
                return inner, None
        return self._resolve(facts, item.language, item.module), item.name

    def _resolve(self, facts: FileFacts, language: str, module: str) -> list[str]:
        key = (facts.folder, language, module)
        if key not in self._resolved:
            self._resolved[key] = self._search(facts.folder, language, module) if len(module) < 300 else []
        return self._resolved[key]

    def _search(self, folder: str, language: str, module: str) -> list[str]:
        if language == "go":
            return self._package(module)
        parts = folder.split("/") if folder else []
        bases = ["/".join(parts[:depth]) for depth in range(len(parts), -1, -1)] + ["src"]
        relative = module.startswith(".") and language != "path"
        if language in ("python", "dotted"):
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
            if language in ("python", "dotted", "rust") and self._has_modules(path, endings[0]):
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
            inside = [path for path in self.target.files if path.endswith(tail)] if "/" in stem else []
            for path in (*self._by_name.get(tail.rpartition("/")[2], ()), *inside):
                if path.endswith(tail) and not self.tree.entry(f"{path.removesuffix(tail)}/__init__.py"):
                    found.append(path)
        return found

    def _package(self, module: str) -> list[str]:
        files = (path for path in (*self.sources, *self.target.files) if path.endswith(".go") and "/" in path)
        return [path for path in files if module.endswith(f"/{folder_of(path)}")]


def _prefixes(name: str) -> list[str]:
    parts = name.split(".", 8)
    return [".".join(parts[: count + 1]) for count in range(len(parts))]
