"""What the names that programmers choose say about the values that they hold."""

from __future__ import annotations

import re
from functools import lru_cache

from holdout_guard.core.wording import word_set

_COMMON = word_set(
    "test tests testing testset testdata eval evals evaluation val valid validation dev train data dataset datasets "
    "set sets case cases example examples sample samples fixture fixtures raw processed clean split splits bench "
    "benchmark benchmarks label labels input inputs output outputs result results question questions answer answers "
    "query queries image images file files item items task tasks src lib main all default public final gold v "
    "text corpus prompt prompts doc docs json jsonl csv part target targets reference references expected latest"
)
_DATA = word_set(
    "split splits dataset datasets set sets subset subsets suite suites partition partitions fold corpus benchmark "
    "benchmarks bench data eval evals cases only cohort on"
)
_FOLDER = word_set("dir dirs folder folders directory directories path paths root cwd workdir subdir subfolder")
_OUTPUT = word_set(
    "tmp temp tmpdir tempdir tempfile mkdtemp temporary scratch out output outputs outdir result results report "
    "reports log logs cache fig figs figure figures plot plots artifact artifacts save checkpoint checkpoints"
)
_EXCLUDING = word_set(
    "exclude excludes excluded exclusion exclusions ignore ignores ignored omit skip skipped norecursedirs prune "
    "deny denied denylist blocklist blacklist forbidden protected"
)
_TELLING = word_set(
    "help description desc message msg note notes comment comments reason title summary doc docs usage epilog "
    "caption purpose rationale hint"
)
_SPEAKING = word_set(
    "print println printf eprintln eprint fprintf fprintln puts echo log logger logging console warn warning info "
    "debug error errorf exception fatal fatalf critical panic bail exit fail skip stop message cat write writeln"
)
_LOADING = word_set("load loader read open fetch dataset split evaluate eval suite cases iter")
_LISTING = word_set("listdir scandir walk chdir readdir setwd path glob copytree dir folder")
_GRAMMAR = word_set(
    "the is are was were be been not never must should a an of to this that it its has have will no only and or but "
    "with you your we our see please cannot by at into under before after"
)


@lru_cache(maxsize=4096)
def words_of(name: str) -> tuple[str, ...]:
    """`evalSplit`, `EVAL_SPLIT` and `--eval-split` all give ("eval", "split")."""
    return tuple(word.lower() for word in re.findall(r"[A-Z]?[^\W\dA-Z_]++|[A-Z]{1,40}(?![a-z])", name[-200:]))


def is_distinctive(name: str) -> bool:
    """Whether a file or folder's name is unlikely to turn up with another meaning."""
    return len(name) > 3 and not _COMMON.issuperset(words_of(name))


def role_of(key: str) -> str:
    """What a variable, key or option holds: "split", "folder", "exclusion", "message", or "" for anything else."""
    words = words_of(key)
    if not _EXCLUDING.isdisjoint(words):
        return "exclusion"
    while words and words[-1] in ("name", "names", "id", "list", "default", "choices"):
        words = words[:-1]
    if words and words[-1] in _TELLING:
        return "message"
    if not words or words == ("on",) or not _OUTPUT.isdisjoint(words):
        return ""
    return "folder" if words[-1] in _FOLDER else "split" if words[-1] in _DATA else ""


def role_of_argument(function: str) -> str:
    """The same, for what is passed to a function by position."""
    words, last = words_of(function), words_of(function.rpartition(".")[2])
    if not last or last in (("split",), ("set",)):
        return ""
    if not _EXCLUDING.isdisjoint(last) and last != ("skip",):
        return "exclusion"
    if last[-1] in _SPEAKING or words[0] in ("console", "logger", "logging"):
        return "message"
    if not _OUTPUT.isdisjoint(last) or not {"metrics", "scores", "is"}.isdisjoint(last):
        return ""
    if not _LISTING.isdisjoint(last):
        return "folder"
    return "" if _LOADING.isdisjoint(last) else "split"


def is_output(name: str) -> bool:
    return not _OUTPUT.isdisjoint(words_of(name))


def is_configuration(path: str) -> bool:
    return not {"conf", "config", "configs", "configuration", "settings"}.isdisjoint(words_of(path))


def is_sentence(words: list[str]) -> bool:
    """Whether words read as English, and not as a command and its arguments."""
    return sum(word.lower() in _GRAMMAR for word in words) >= 2
