"""What a path's name says of the file: its format, its split, and whether it holds cases at all."""

import re
from collections.abc import Iterable

from holdout_guard.content.archives import plain_name
from holdout_guard.content.file_types import PROGRAMS, is_media, language_of
from holdout_guard.content.tables import table_kind
from holdout_guard.core.paths import folder_of, join, name_of
from holdout_guard.core.wording import word_set
from holdout_guard.references.hints import words_of

HELD_OUT = re.compile(
    r"(?<![a-z])(?:hold[-_ ]?outs?(?![-_]guard)|held[-_ ]?out|sealed|lockbox"
    r"|(?:final|locked|blind|private|hidden)[-_](?:test|eval|exam|set))(?![a-z])"
)
TEST = word_set("test testing testset testdata")
TRAIN = word_set("train training trainset traindata")
DEV = word_set("dev val valid validation development")
EVALUATION = word_set("eval evaluation evaluate evalset golden gold benchmark bench")
DATA = word_set("data dataset")
OUTCOMES = word_set("result prediction pred metric submission")
DESCRIPTIONS = word_set("stats meta metadata schema model index")  # A table by such a name may hold the cases.
_SPLITS = TEST | TRAIN | DEV
_NOT_CASES = OUTCOMES | word_set(
    "report score summary output log run manifest config figure doc checkpoint cache baseline history analysis error"
)
_ARRAYS = word_set("arrow feather npy npz pkl pickle h5 h5ad hdf5 tfrecord arff rds mat conll conllu libsvm")
# Programs in the languages that no rule reads, and their projects' files.
_OTHER_CODE = word_set("m mlx mlapp fig sas do sps f f90 hs ml clj vb fs nb wl stan rproj sln css scss")
FOLDER_FORMAT = "/"


def words_in(path: str) -> set[str]:
    return set(words_of(path))


def stem_of(path: str) -> str:
    return name_of(plain_name(path)).rsplit(".", 1)[0]


def splits_in(path: str) -> set[str]:
    """Returns the words for a split in the last part of the path that has any, as `test` in `train_data/test.csv`."""
    for name in reversed(path.split("/")):
        if splits := words_in(name) & _SPLITS:
            return splits
    return set()


def is_program(path: str) -> bool:
    _, dot, suffix = name_of(path).lower().rpartition(".")
    return language_of(path) in PROGRAMS or (bool(dot) and suffix in _OTHER_CODE)


def is_table(path: str) -> bool:
    """Says whether the file is in a format that holds only data."""
    return table_kind(path) not in (None, "json", "yaml") or plain_name(path).lower().rpartition(".")[2] in _ARRAYS


def format_of(path: str) -> str:
    """Returns what two splits have in common if they are in one format. The `test` of `en.test` names no format."""
    if path.endswith("/"):
        return FOLDER_FORMAT
    _, dot, suffix = name_of(path).lower().rpartition(".")
    return suffix if dot and suffix not in _SPLITS else ""


def twins_of(path: str) -> set[str]:
    """Returns the names that a test file's training and validation files would have."""
    return {join(folder_of(path), name_of(path).replace("test", word)) for word in TRAIN | DEV} - {path}


def is_named_for_output(path: str) -> bool:
    return bool(words_in(stem_of(path)) & (_NOT_CASES if is_table(path) else _NOT_CASES | DESCRIPTIONS))


def is_about_cases(path: str) -> bool:
    """Says whether the file is a result, a setting or a description. A folder of data inside `runs/` is still data."""
    folders = path.split("/")[:-1]
    last_data = max((depth for depth, name in enumerate(folders) if words_in(name) & DATA), default=-1)
    below_data = "/".join(folders[last_data + 1 :])
    return is_named_for_output(path) or bool(words_in(below_data) & _NOT_CASES)


def is_surely_data(path: str) -> bool:
    """Says whether the file is a table or lies among data, as JSON and YAML must, which have many other uses."""
    if is_table(path):
        return True
    is_among_data = bool(words_in(folder_of(path)) & (EVALUATION | DATA))
    return is_among_data and not is_about_cases(path) and language_of(path) != "text"


def parts_of_split(data: Iterable[str], words: frozenset[str]) -> dict[str, str]:
    """Returns the outermost folders, or else the files, that are named with one of the words, each with its parent."""
    parts = {}
    for path in data:
        if part := _part_of_split(path, words):
            parts[part] = folder_of(part.rstrip("/"))
    return parts


def _part_of_split(path: str, words: frozenset[str]) -> str | None:
    """Returns the outermost part of the path that names this split, if nothing in or below it names another."""
    *folders, name = path.split("/")
    splits_by_depth = [words_in(part) & (_SPLITS | words) for part in (*folders, stem_of(path))]
    splits_by_depth[-1] |= words_in(name.lower().rpartition(".")[2]) & _SPLITS  # as in `en.test`
    depth = next((depth for depth, named in enumerate(splits_by_depth) if named and named <= words), None)
    if depth is None or any(named - words for named in splits_by_depth[depth:]):
        return None
    if depth < len(folders):
        return "/".join(folders[: depth + 1]) + "/"
    return None if is_media(path) or language_of(path) == "yaml" else path
