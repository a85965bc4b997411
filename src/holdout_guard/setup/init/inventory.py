"""The repository as `init` sees it: its data files, wherever they are kept, and what its programs say."""

import re
from functools import cached_property

from holdout_guard.content.archives import plain_name
from holdout_guard.content.file_types import CONFIGURATION, PROGRAMS, is_media, language_of
from holdout_guard.content.tables import table_kind
from holdout_guard.content.text import decode_text
from holdout_guard.core.paths import folder_of, is_junk_file
from holdout_guard.core.tree import Tree
from holdout_guard.core.wording import word_set
from holdout_guard.git.repository import Repository
from holdout_guard.references.hints import words_of

_ARRAYS = word_set("arrow feather npy npz pkl pickle h5 h5ad hdf5 tfrecord arff rds mat conll conllu libsvm")
_VENDORED = word_set("node_modules vendor third_party site-packages venv env target")
_UNIT_TEST_FOLDERS = word_set("test tests __tests__ spec")
_LARGEST_PROGRAM = 2 << 20


def words_in(path: str) -> set[str]:
    return set(words_of(path))


def stem_of(path: str) -> str:
    return plain_name(path).rpartition("/")[2].rsplit(".", 1)[0]


def is_table(path: str) -> bool:
    """In a format that holds only data."""
    return table_kind(path) not in (None, "json", "yaml") or plain_name(path).lower().rpartition(".")[2] in _ARRAYS


class Inventory:
    def __init__(self, repository: Repository, tree: Tree, *, reads_programs: bool = True) -> None:
        self._repository, self._tree, self._reads_programs = repository, tree, reads_programs

    @cached_property
    def paths(self) -> list[str]:
        """Tracked, untracked and ignored, less links, hidden files and other people's packages.

        A DVC pointer is listed beside the file that it stands for.
        """
        entries = self._tree.under("")
        paths = {path.rstrip("/") for path in (*entries, *self._repository.index.all_files(""))}
        paths |= {path.removesuffix(".dvc") for path in paths}
        own = (path for path in paths if not is_junk_file(path) and not re.search(r"(?:^|/)\.", path))
        linked = {path for path, entry in entries.items() if entry.is_symlink}
        return sorted(path for path in own if _VENDORED.isdisjoint(path.split("/")[:-1]) and path not in linked)

    @cached_property
    def data(self) -> list[str]:
        """The files that may hold cases, outside the folders of unit tests."""
        unit_tests = tuple(self._unit_test_folders())
        return [path for path in self.paths if _may_hold_cases(path) and not path.startswith(unit_tests)]

    def _unit_test_folders(self) -> set[str]:
        """One named `test` holds unit tests if a tenth of its files are programs. One named `tests` always does."""
        counts: dict[str, list[int]] = {}
        for path in self.paths:
            names = path.split("/")
            for depth, name in enumerate(names[:-1], 1):
                if name.lower() in _UNIT_TEST_FOLDERS or name in ("fixtures", "__fixtures__", "testdata"):
                    count = counts.setdefault("/".join(names[:depth]) + "/", [0, 0])
                    count[0] += name.lower() != "test" or language_of(path) in PROGRAMS
                    count[1] += 1
        return {folder for folder, (programs, files) in counts.items() if programs * 10 >= files}

    @cached_property
    def texts(self) -> dict[str, str]:
        """The programs, and the configuration that people write."""
        entries = self._tree.under("") if self._reads_programs else {}
        written = (path for path in self.paths if language_of(path) != "json" or "conf" in path.lower())
        files = [(p, entries[p]) for p in written if p in entries and language_of(p) in PROGRAMS | CONFIGURATION]
        return {blob.path: decode_text(blob.read()) for blob in self._tree.blobs(files) if blob.size < _LARGEST_PROGRAM}

    def naming(self, path: str) -> list[str]:
        """The programs that spell the file's name."""
        name = path.rpartition("/")[2]
        spelled = re.compile(rf"(?<![\w.-]){re.escape(name)}\b")
        return [program for program, text in self.texts.items() if name in text and spelled.search(text)]

    def is_named(self, pattern: str) -> bool:
        return any(map(re.compile(pattern, re.IGNORECASE).search, self.texts.values()))


def _may_hold_cases(path: str) -> bool:
    name, language = path.rpartition("/")[2].lower(), language_of(plain_name(path))
    if is_table(path) or (is_media(path) and folder_of(path)) or "." not in name:
        return language not in PROGRAMS | {"prose", "listing"}
    return language in ("json", "yaml", "table", "text") and not name.startswith(
        ("package", "requirements", "tsconfig")
    )
