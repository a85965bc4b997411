"""Every guess that the scanner makes from a name: of a variable, a key, a function, a file or a folder.

A guess may make a bare word count as a reference, or lower an error to a warning. It never silences a path.
What a language or a well-known tool does is no guess, and is in `tools` and `evaluation.library`.
"""

import re
from collections.abc import Iterable
from enum import Enum, auto
from functools import lru_cache

from holdout_guard.content.file_types import PROGRAMS, language_of
from holdout_guard.core.wording import word_set
from holdout_guard.references.paths import ELSEWHERE, GUESSED, OUTPUT, UNKNOWN

_COMMON = word_set(
    "test testing testset testdata eval evaluation val valid validation dev train data dataset set case example "
    "sample fixture raw processed clean split bench benchmark label input output result question answer query queries "
    "image file item task src lib main all default public final gold v text corpus prompt doc part target reference"
)
_BOILERPLATE = word_set("manifest metadata meta config index info data dataset schema summary stats readme result")
_SPLIT = word_set("split dataset set subset suite partition benchmark data eval only")
_FOLDER = word_set("dir folder directory path root cwd")
_LOADING = word_set("load read open dataset split evaluate")
_OTHER_DATA = word_set("dev train val")
_WRITTEN = word_set("out output save")
_OUTPUT = _WRITTEN | word_set("tmp temp result report log cache figure plot artifact checkpoint")
_UNOPENED = word_set("exclude excluded ignore ignored omit skip deny forbidden note description message comment")
_RECORDS = word_set(
    "result report output run log artifact wandb mlrun meta metadata manifest metric summary prediction"
)
_OUTCOMES = word_set("accuracy f score precision recall auc loss timestamp")


class Hint(Enum):
    """Why a path that leads to the set may be harmless. The value completes the finding's message."""

    OTHER_FOLDER = "though the name of its folder suggests another place"
    UNOPENED = "though a name suggests that it is only left out or spoken of"
    RECORD = "though the file looks like a program's output"
    STUBBED = "though this unit test replaces parts of the code, and may give it other data"
    UNIT_TEST = "though a unit test often makes a file of its own by that name"


class Role(Enum):
    """What the place where a string stands says of it."""

    PLAIN = auto()
    SPLIT = auto()  # A bare name selects data.
    FOLDER = auto()  # A bare name is a path.
    COMMAND = auto()
    INERT = auto()  # A known tool prints it or stays away from it.
    UNOPENED = auto()  # Its name suggests the same.


@lru_cache(maxsize=4096)
def words_of(name: str) -> tuple[str, ...]:
    """`evalSplit`, `EVAL_SPLITS` and `--eval-split` all give ("eval", "split")."""
    words = (word.lower() for word in re.findall(r"[A-Z]?[^\W\dA-Z_]++|[A-Z]{1,40}(?![a-z])", name[-200:]))
    return tuple(word if word.endswith(("ss", "us", "ies", "stats")) else word.removesuffix("s") for word in words)


def is_distinctive(name: str) -> bool:
    """Whether a file or folder's name is unlikely to turn up with another meaning."""
    return len(name) > 3 and not all(word in _COMMON or len(word) < 2 for word in words_of(name))


def is_telling_file_name(name: str) -> bool:
    """Any tool may write a `manifest.json`, so that name alone does not point to the set."""
    stem, _, suffix = name.partition(".")
    return bool(suffix) and len(stem) > 2 and not stem.isdigit() and stem.removesuffix("s") not in _BOILERPLATE


def says_held_out(folder: str) -> bool:
    return re.search("hold|held|seal|lock|blind|hidden", folder) is not None


def is_unit_test(path: str) -> bool:
    return re.search(r"(?:^|/)(?:tests?|__tests__|spec)/|(?:^|/)test_[^/]*$|[._](?:test|spec)\.\w+$", path) is not None


def is_stubbed_test(path: str, text: str) -> bool:
    return is_unit_test(path) and re.search(r"monkeypatch|[mM]ock|patch\(|tmp_path", text) is not None


@lru_cache(maxsize=4096)
def role_of(key: str) -> Role:
    """What a variable, a key or an option holds."""
    words = words_of(key)
    if not _UNOPENED.isdisjoint(words):
        return Role.UNOPENED
    last = words[-2:-1] if words[-1:] == ("name",) else words[-1:]
    if not _OUTPUT.isdisjoint(words):
        return Role.PLAIN
    return Role.FOLDER if not _FOLDER.isdisjoint(last) else Role.PLAIN if _SPLIT.isdisjoint(last) else Role.SPLIT


@lru_cache(maxsize=4096)
def role_of_argument(function: str) -> Role:
    """Like `role_of`, for what is passed by position to a function that cannot be followed."""
    words = words_of(function)
    if words[:1] != ("read",) and not _UNOPENED.isdisjoint(words[:1] + words[-1:]):
        return Role.UNOPENED
    is_loader = words != ("split",) and not _LOADING.isdisjoint(words) and _OUTPUT.isdisjoint(words)
    return Role.SPLIT if is_loader else Role.PLAIN


def folder_for(variable: str, parents: set[str]) -> str:
    """What a variable of unknown value stands for in a path. `parents` are the folders above the set."""
    words = [word for word in words_of(variable) if word not in ("dir", "path", "folder")]
    if parent := next((name for name in sorted(parents) if words and words == list(words_of(name))), None):
        return f"{UNKNOWN}/{parent}{GUESSED}"
    telling = (_OTHER_DATA | _OUTPUT).intersection(words)
    if not telling or any(word in words for name in parents for word in words_of(name)):
        return UNKNOWN
    return OUTPUT if telling <= _WRITTEN else ELSEWHERE


def is_record(path: str, settings: Iterable[tuple[str, str]] = ()) -> bool:
    """Whether a program seems to have written the file, from its path or from its keys and values."""
    *folders, name = path.split("/")
    if (language := language_of(path)) in ("text", "toml", *PROGRAMS):
        return False
    in_folder = any(_is_record_folder(folder) for folder in folders)
    is_settings = re.search("(?i)conf(?!us|ir)|settings", "/".join(folders) if in_folder else path)
    if is_settings or language == "yaml":  # People write YAML too, and keep it beside their runs and reports.
        return not is_settings and in_folder and {"runs", "reports"}.isdisjoint(folders)
    is_named = not _RECORDS.isdisjoint(words_of(name.partition(".")[0])[-1:])
    return in_folder or (language != "table" and (is_named or any(_is_recorded(*setting) for setting in settings)))


def _is_record_folder(name: str) -> bool:
    return bool(re.match(r"20\d\d-?\d\d-?\d\d", name)) or (len(words := words_of(name)) == 1 and words[0] in _RECORDS)


def _is_recorded(key: str, value: str) -> bool:
    """A measurement, the time of an event, or a path on one person's machine."""
    if re.fullmatch(r"\d++\.\d++|\d{4}-\d\d-\d\d.*", value):
        return key.endswith(("_at", "At")) or not _OUTCOMES.isdisjoint(words_of(key)[-1:])
    return re.match(r"(?:[A-Z]:|/mnt/\w)?[/\\](?:home|Users)[/\\]", value) is not None
