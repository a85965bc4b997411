"""The repository as `init` sees it: its data files, wherever they are kept, and what its programs say."""

import re
from collections import Counter
from functools import cached_property

from holdout_guard.content.archives import plain_name
from holdout_guard.content.file_types import CONFIGURATION, PROGRAMS, is_media, language_of
from holdout_guard.content.text import decode_text
from holdout_guard.core.paths import folder_of, is_junk_file
from holdout_guard.core.tree import Tree
from holdout_guard.core.wording import word_set
from holdout_guard.git.repository import Repository
from holdout_guard.setup.init.names import file_name, is_table

_VENDORED = word_set("node_modules vendor third_party site-packages venv env target")
_UNIT_TEST_FOLDERS = word_set("tests __tests__ spec")  # in any case
_FIXTURE_FOLDERS = word_set("fixtures __fixtures__ testdata")
_PROJECT_FILES = ("package", "requirements", "tsconfig")  # how their names start
_LARGEST_PROGRAM = 2 << 20  # bytes


class Inventory:
    def __init__(self, repository: Repository, tree: Tree, *, reads_programs: bool = True) -> None:
        self._repository = repository
        self._tree = tree
        self._reads_programs = reads_programs

    @cached_property
    def paths(self) -> list[str]:
        """Lists the tracked, untracked and ignored files, less links, hidden files and other people's packages.

        A DVC pointer is listed beside the file that it stands for.
        """
        entries = self._tree.under("")
        paths = {path.rstrip("/") for path in (*entries, *self._repository.index.all_files(""))}
        paths |= {path.removesuffix(".dvc") for path in paths}
        paths -= {path for path, entry in entries.items() if entry.is_symlink}
        return sorted(filter(_is_projects_own, paths))

    @cached_property
    def data(self) -> list[str]:
        """Lists the files that may hold cases, outside the folders of unit tests."""
        unit_tests = tuple(self._unit_test_folders())
        return [path for path in self.paths if _may_hold_cases(path) and not path.startswith(unit_tests)]

    def _unit_test_folders(self) -> set[str]:
        """Returns the folders of unit tests. One named `test` is among them if a tenth of its files are programs."""
        folders = set()
        files: Counter[str] = Counter()  # in each folder named `test`
        programs: Counter[str] = Counter()
        for path in self.paths:
            folder = ""
            for name in path.split("/")[:-1]:
                folder += f"{name}/"
                if name.lower() in _UNIT_TEST_FOLDERS or name in _FIXTURE_FOLDERS:
                    folders.add(folder)
                elif name.lower() == "test":
                    files[folder] += 1
                    if language_of(path) in PROGRAMS:
                        programs[folder] += 1
        return folders | {folder for folder in files if programs[folder] * 10 >= files[folder]}

    @cached_property
    def texts(self) -> dict[str, str]:
        """Reads the programs, and the configuration that people write."""
        if not self._reads_programs:
            return {}
        entries = self._tree.under("")
        files = [(path, entries[path]) for path in self.paths if path in entries and _is_handwritten(path)]
        return {blob.path: decode_text(blob.read()) for blob in self._tree.blobs(files) if blob.size < _LARGEST_PROGRAM}

    def naming(self, path: str) -> list[str]:
        """Returns the programs that spell the file's name."""
        name = file_name(path)
        spelled = re.compile(rf"(?<![\w.-]){re.escape(name)}\b")
        return [program for program, text in self.texts.items() if name in text and spelled.search(text)]

    def is_named(self, pattern: str) -> bool:
        """Says whether any program has a match for the regular expression, in either case."""
        expression = re.compile(pattern, re.IGNORECASE)
        return any(expression.search(text) for text in self.texts.values())


def _is_projects_own(path: str) -> bool:
    is_hidden = path.startswith(".") or "/." in path
    return not is_hidden and not is_junk_file(path) and _VENDORED.isdisjoint(path.split("/")[:-1])


def _is_handwritten(path: str) -> bool:
    language = language_of(path)
    if language == "json" and "conf" not in path.lower():
        return False
    return language in PROGRAMS or language in CONFIGURATION


def _may_hold_cases(path: str) -> bool:
    name = file_name(path).lower()
    language = language_of(plain_name(path))
    is_media_in_folder = is_media(path) and folder_of(path)
    if is_table(path) or is_media_in_folder or "." not in name:
        return language not in PROGRAMS and language not in ("prose", "listing")
    return language in ("json", "yaml", "table", "text") and not name.startswith(_PROJECT_FILES)
