"""What the reader of each language writes down about a file, in terms that all languages share."""

import re
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

from holdout_guard.core.paths import folder_of
from holdout_guard.core.wording import word_set
from holdout_guard.references.paths import UNKNOWN
from holdout_guard.references.targets import Target

PROGRAM_NAMES = word_set(
    "python py node npx npm pnpm yarn tsx ts-node deno bun uv uvx poetry pipenv conda pytest bash sh zsh rscript cargo "
    "go make cat head tail wc cp mv rm ls cd ln grep rg jq awk sed sort shuf tar zip unzip gzip zcat rsync scp curl "
    "wget aws gsutil dvc git docker torchrun accelerate deepspeed srun sbatch duckdb sqlite find diff env sudo time"
)
_DEEPEST = 4  # levels of code inside code
_SPACE = re.compile(r"\s")
_QUERY = re.compile(r"\b(?:from|join|copy|read_\w{1,20}\(\[?) ?['\"]([^'\"\n]++)", re.IGNORECASE)
_DOTTED = re.compile(r"\w++(?:\.\w++)++(?::\w++)?")


class Value(NamedTuple):
    """A string as far as it can be known, and the lines that spell it."""

    text: str
    line: int
    end: int


class Import(NamedTuple):
    line: int
    language: str
    module: str  # as written
    name: str | None  # None: the module itself; "*": all of its names
    alias: str  # what it is called here


# Reads code into the facts, given its text, its language, its first line and, if it lies in a string, its last.
Reader = Callable[["FileFacts", str, str, int, int | None], None]


class FileFacts:
    def __init__(self, target: Target, path: str, read: Reader) -> None:
        self._read = read
        self.target, self.path, self.folder = target, path, folder_of(path)
        self.hits: dict[int, tuple[int, str]] = {}  # By first line: the last line, and what it does.
        self.imports: list[Import] = []
        self.mentions: list[tuple[int, str]] = []  # every dotted name in the code
        self.owners: tuple[str, ...] = ()  # the top-level names being defined
        self.holders: set[str] = set()  # top-level names whose definition has a hit
        self.users: defaultdict[str, set[str]] = defaultdict(set)  # For each name, the definitions that use it.
        self.line_owners: dict[int, str] = {}  # Replaces `owners` where one statement defines a name on each line.
        self.passive = False  # True inside a comparison, which neither holds nor loads the path.
        self.depth = 0  # How deeply the code being read is nested in other code.
        self._symbols = {name.rpartition(".")[2]: name for name in target.held_out.names}

    def read_nested(self, text: str, language: str, line: int = 1, last: int | None = None) -> None:
        """Hand code that lies inside other code, such as a command in a string, back to be read."""
        if self.depth < _DEEPEST:
            self.depth += 1
            self._read(self, text, language, line, last)
            self.depth -= 1

    def hit(self, line: int, end: int, fact: str | None) -> bool:
        if fact:
            self.hits.setdefault(line, (end, fact))
            if not self.passive:
                self.holders.update(self._owners_of(line))
        return fact is not None

    def use(self, name: str, line: int) -> None:
        self.mentions.append((line, name))
        if not self.passive:
            self.users[name].update(self._owners_of(line))
        self.symbol(name, line)

    def _owners_of(self, line: int) -> tuple[str, ...]:
        return (self.line_owners[line],) if line in self.line_owners else self.owners

    def symbol(self, name: str, line: int) -> bool:
        """Records a hit if the name is one of the policy's `names`."""
        for part in re.split(r"[.:]", name) if self._symbols else ():
            if part in self._symbols and self._symbols[part] in name:
                return self.hit(line, line, f"uses {self._symbols[part]}, which stands for {self.target.shown}")
        return False

    def value(self, value: Value, role: str = "") -> bool:
        """Judge a string, given what `role_of` says of the place where it stands."""
        text, line, end = value
        if role == "exclusion" or text == UNKNOWN or not text:
            return False
        spaced = _SPACE.search(text) is not None
        fact = self.target.as_path(text.strip(), self.folder, certain=role == "folder")
        if not fact and role in ("split", "folder"):
            fact = self.target.as_split(text)
        if fact:
            return self.hit(line, end, fact)
        if role == "message":
            return False
        if not spaced and "=" not in text:
            if _DOTTED.fullmatch(text):
                self.imports.append(Import(line, "dotted", text.partition(":")[0], None, ""))
            return self.symbol(text, line)
        before = len(self.hits)
        if not spaced or role == "command" or _looks_like_command(text):
            self.read_nested(text, "shell", line, end)
        elif "'" in text or '"' in text:
            for match in _QUERY.finditer(text) if "select" in text.lower() else ():
                self.hit(line, end, self.target.as_path(match[1], self.folder))
        return len(self.hits) > before


def program_of(word: str) -> str:
    return word.rpartition("/")[2].lower().removesuffix(".exe").rstrip("0123456789.")


def _looks_like_command(text: str) -> bool:
    first, second, *_ = [*text.split(None, 2), "", ""]
    if first.startswith(("--", "./", "#!")) or first.endswith((".py", ".sh")):
        return True
    return (program_of(first) in PROGRAM_NAMES and not first[0].isupper()) or first == "Rscript" or second[:2] == "--"
