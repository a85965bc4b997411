"""Every guess that the scanner makes from a name: of a variable, a key, a function, a file or a folder.

Word lists that only guess belong here. A language's own keywords and functions stay with its reader.
"""

import re
from collections.abc import Iterable
from functools import lru_cache

from holdout_guard.core.wording import word_set
from holdout_guard.references.paths import ELSEWHERE, UNKNOWN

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
_HELD_OUT_WORDS = ("hold", "held", "seal", "lock", "blind", "hidden")
# Any tool may write a file with one of these names, so the name alone does not point to the set.
_BOILERPLATE = word_set(
    "manifest metadata meta config index info data dataset schema summary stats results result output input report "
    "freeze lock license readme package version settings hashes checksums provenance state log"
)
_RECORD_FOLDERS = word_set("results result reports outputs runs logs artifacts wandb mlruns multirun evidence")
_RECORD_NAMES = word_set("results result report manifest metrics summary scores predictions provenance freeze hashes")
_HASH_WORDS = word_set("sha hash md checksum digest oid")
_OUTCOMES = word_set("accuracy acc f score precision recall auc auroc loss passed correct mean latency elapsed")
_STAMPS = word_set(
    "timestamp generated_at created_at finished_at completed_at evaluated_at frozen_at ran_at generatedat"
)
_SPEAKERS = word_set("echo printf write-host write-output write-error info warning warn error log die fail label")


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
    """Like `role_of`, for what is passed to a function by position."""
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


def _is_configuration(path: str) -> bool:
    return not {"conf", "config", "configs", "configuration", "settings"}.isdisjoint(words_of(path))


def is_sentence(words: list[str]) -> bool:
    """Whether words read as English, and not as a command and its arguments."""
    return sum(word.lower() in _GRAMMAR for word in words) >= 2


def is_printing_command(program: str) -> bool:
    return program in _SPEAKERS


def says_held_out(folder: str) -> bool:
    return any(word in folder for word in _HELD_OUT_WORDS)


def is_telling_file_name(name: str) -> bool:
    stem, _, suffix = name.partition(".")
    return bool(suffix) and len(stem) > 2 and not stem.isdigit() and stem not in _BOILERPLATE


def folder_for(variable: str, parents: set[str]) -> str:
    """What a variable of unknown value stands for at the start of a path. `parents` are the folders above the set."""
    words = [word for word in words_of(variable.rpartition(".")[2]) if word not in ("dir", "path", "folder")]
    if len(words) == 1 and words[0] in parents:
        return f"{UNKNOWN}/{words[0]}"
    is_other = not {"dev", "train", "val"}.isdisjoint(words) or not _OUTPUT.isdisjoint(words_of(variable))
    return ELSEWHERE if is_other and parents.isdisjoint(words) else UNKNOWN


def hash_subject(key: str) -> str:
    """`labels_sha256` and `labels_path` are about the same thing; a bare `sha256` is about its whole object."""
    return " ".join(word for word in words_of(key) if word not in _HASH_WORDS and word not in ("path", "file"))


def is_output_file(path: str, language: str) -> bool:
    """Whether the path says that a program wrote the file, as with results and manifests of hashes."""
    *folders, name = path.lower().split("/")
    if language in ("text", "toml") or _is_configuration(path):
        return False
    named = language in ("json", "jsonl") and not _RECORD_NAMES.isdisjoint(words_of(name.partition(".")[0])[-1:])
    # People write YAML too, and keep the settings of their runs and reports in folders of those names.
    output_folders = _RECORD_FOLDERS - {"runs", "reports"} if language == "yaml" else _RECORD_FOLDERS
    return named or not output_folders.isdisjoint(folders)


def is_output_json(path: str, settings: Iterable[tuple[tuple[str, ...], str]]) -> bool:
    """Whether its (keys, value) pairs say that a program wrote the file: it holds a time or a measurement."""
    for keys, value in () if _is_configuration(path) else settings:
        words = words_of(keys[-1]) if keys else ()
        if words and len(keys) < 3 and keys[-1].lower() in _STAMPS:
            return True
        measured = words and words[-1] in _OUTCOMES and re.fullmatch(r"\d++\.\d++", value)
        if measured and not any(word in "".join(keys).lower() for word in ("min", "max", "threshold", "target")):
            return True
    return False
