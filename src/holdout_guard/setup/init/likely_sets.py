"""Finds a repository's held-out set and its training files, from how its data is laid out and what its code loads."""

import re
from collections.abc import Iterable, Sequence
from enum import Enum
from typing import NamedTuple

from holdout_guard.content.file_types import PROGRAMS, is_media, language_of
from holdout_guard.core.paths import PathSet, folder_of, join
from holdout_guard.core.wording import word_set
from holdout_guard.references.hints import is_unit_test, words_of
from holdout_guard.setup.init.inventory import Inventory, is_table, stem_of, words_in

_HELD_OUT = re.compile(
    r"(?<![a-z])(?:hold[-_ ]?outs?(?!-guard)|held[-_ ]?out|sealed|lockbox"
    r"|(?:final|locked|blind|private|hidden)[-_](?:test|eval|exam|set))(?![a-z])"
)
_TEST = word_set("test testing testset testdata")
_TRAIN = word_set("train training trainset traindata")
_DEV = word_set("dev val valid validation development")
_EVALUATION = word_set("eval evaluation evaluate evalset golden gold benchmark bench")
_DATA = word_set("data dataset")
_OUTCOMES = word_set("result prediction pred metric submission")
_NOT_CASES = _OUTCOMES | word_set(
    "report score summary output log run manifest config figure doc confirmation checkpoint cache baseline history "
    "analysis error"
)
_DESCRIPTIONS = word_set("stats meta metadata schema model index")  # A table by such a name may hold the cases.
_MOST_LISTED = 8  # paths, beyond which a glob is sought


class Evidence(Enum):
    """Why some data is taken for the held-out set, from the surest kind to the least."""

    NAMED = "sure: it is named like a held-out set"
    BESIDE_TRAINING = "sure: it lies beside training or dev data"
    NAMED_AND_LOADED = "fairly sure: it is named like evaluation data, and your code loads it"
    LOADED = "a guess: it is the data that your evaluation script loads"
    POSSIBLE = "unsure"


class Candidate(NamedTuple):
    paths: list[str]
    evidence: Evidence


def candidates(inventory: Inventory) -> list[Candidate]:
    """All that there is evidence for, the likeliest first. No file is in two of them."""
    found = [Candidate(paths, Evidence.NAMED) for paths in _named_held_out(inventory.data)]

    def rest() -> list[str]:
        taken = PathSet(path for candidate in found for path in candidate.paths)
        return [path for path in inventory.data if path not in taken and not _is_about_cases(path)]

    if paths := _final_split(inventory, rest(), _TEST) or _final_split(inventory, rest(), _EVALUATION):
        found.append(Candidate(sorted({*paths, *_other_parts(inventory, paths)}), Evidence.BESIDE_TRAINING))
    found += _loaded(
        inventory, [path for path in rest() if not words_in(path) & (_TRAIN | _DEV) and not is_media(path)]
    )
    return [one._replace(paths=_with_pointers(_shortened(one.paths, inventory), inventory)) for one in found]


def chosen(found: Sequence[Candidate]) -> list[Candidate]:
    """Those with the best evidence, unless there is none to speak of."""
    return [one for one in found if one.evidence is found[0].evidence is not Evidence.POSSIBLE]


def _is_about_cases(path: str) -> bool:
    """Whether it is a result, a setting or a description. A folder of data inside `runs/` is still data."""
    *folders, _ = path.split("/")
    last_data = max((at for at, name in enumerate(folders) if words_in(name) & _DATA), default=-1)
    return _is_named_for_output(path) or bool(words_in("/".join(folders[last_data + 1 :])) & _NOT_CASES)


def _is_named_for_output(path: str) -> bool:
    return bool(words_in(stem_of(path)) & (_NOT_CASES if is_table(path) else _NOT_CASES | _DESCRIPTIONS))


def _named_held_out(data: Iterable[str]) -> list[list[str]]:
    """The folders that are so named, then the files, grouped by their folder."""
    folders: set[str] = set()
    loose: dict[str, list[str]] = {}
    for path in (path for path in data if _HELD_OUT.search(path.lower())):
        *parents, _ = path.split("/")
        depth = next((depth for depth, name in enumerate(parents, 1) if _HELD_OUT.search(name.lower())), None)
        if depth and not _is_about_cases(path):
            folders.add("/".join(parents[:depth]) + "/")
        elif not depth and not _is_named_for_output(path) and _is_data(path):
            loose.setdefault(folder_of(path), []).append(path)
    # If a set's folder was found, a loose table in a results folder is taken for a result.
    has_better = bool(folders) or not all(_is_about_cases(files[0]) for files in loose.values())
    groups = [files for files in loose.values() if not (has_better and _is_about_cases(files[0]))]
    return [[folder] for folder in sorted(folders)] + groups


def _is_data(path: str) -> bool:
    """JSON, YAML and text have many other uses, so they must lie among data."""
    is_among_data = words_in(folder_of(path)) & (_EVALUATION | _DATA) and not _is_about_cases(path)
    return is_table(path) or bool(is_among_data and language_of(path) != "text")


def _split_parts(data: Iterable[str], words: frozenset[str]) -> dict[str, str]:
    """The outermost folders, or else the files, that have one of the words in their name. Each with its parent."""
    parts = {}
    for path in data:
        names = [*path.split("/")[:-1], path.rpartition("/")[2].lower()]
        says = [words_in(name) & (_TEST | _TRAIN | _DEV | words) for name in (*path.split("/")[:-1], stem_of(path))]
        says[-1] |= words_in(names[-1].rpartition(".")[2]) & (_TEST | _TRAIN | _DEV)  # as in `en.test`
        depth = next((depth for depth, said in enumerate(says) if said and said <= words), None)
        if depth is None or any(said - words for said in says[depth:]):
            continue
        is_file = depth == len(names) - 1
        if not is_file or not (is_media(path) or language_of(path) == "yaml"):
            parts[path if is_file else "/".join(names[: depth + 1]) + "/"] = "/".join(names[:depth])
    return parts


def _final_split(inventory: Inventory, data: list[str], words: frozenset[str]) -> list[str]:
    # Settings also come in a `dev` and a `test` form, so a dev file is evidence only if it is plainly data.
    dev = (path for path in inventory.data if is_table(path) or is_media(path) or words_in(path) & _DATA)
    others = {**_split_parts(inventory.data, _TRAIN), **_split_parts(dev, _DEV)}
    shapes = {(parent, _shape(path)) for path, parent in others.items()}
    parts = _split_parts(data, words)
    found = [
        path
        for path, parent in parts.items()
        if (parent, _shape(path)) in shapes
        or (is_table(path) and any(folder == parent and shape != "/" for folder, shape in shapes))
        or _has_sibling_in_code(path, words, inventory)
    ]
    # A copy under the same name, such as the raw form of a processed table, belongs to the same split.
    stems = {stem_of(path) for path in found if not path.endswith("/")}
    return [path for path in parts if path in found or (stem_of(path) in stems and is_table(path))]


def _other_parts(inventory: Inventory, split: list[str]) -> list[str]:
    """`test_summaries.txt` may be a result. Beside the split's other files and `train_summaries.txt`, it is data."""
    shapes, data = {(folder_of(path), _shape(path)) for path in split}, set(inventory.data)
    beside = (path for path in inventory.data if (folder_of(path), _shape(path)) in shapes)
    paired = (path for path in beside if (twin := _training_twin(path)) != path and twin in data)
    never_cases = _OUTCOMES | _DESCRIPTIONS
    return [path for path in paired if (words := words_in(stem_of(path))) & _TEST and not words & never_cases]


def _training_twin(path: str) -> str:
    return join(folder_of(path), path.rpartition("/")[2].replace("test", "train"))


def _shape(path: str) -> str:
    """What two splits have in common if they are in one format."""
    _, dot, suffix = path.rpartition("/")[2].lower().rpartition(".")
    return "/" if path.endswith("/") else suffix if dot and suffix not in _TEST | _TRAIN | _DEV else ""


def _has_sibling_in_code(path: str, words: frozenset[str], inventory: Inventory) -> bool:
    """Whether the code names a training file, or folder, that the repository does not hold."""
    *parents, name = path.rstrip("/").split("/")
    spelled = re.escape("/".join([*parents[-1:], name]) if path.endswith("/") else name)
    word = next((word for word in words_of(name) if word in words), "")
    pattern = re.sub(word, "train(?:ing)?", spelled, count=1, flags=re.IGNORECASE)
    return bool(word and (parents or "." in name) and inventory.is_named(rf"(?<![\w-]){pattern}\b"))


def _loaded(inventory: Inventory, data: list[str]) -> list[Candidate]:
    """With no training split to lie beside, a set shows by its name and by the programs that load it."""
    programs = [path for path in inventory.texts if words_in(path) & _EVALUATION and not is_unit_test(path)]
    scripts = "\n".join(inventory.texts[path] for path in programs if language_of(path) in PROGRAMS)
    possible = [path for path in data if _says_so(path) or path.rpartition("/")[2] in scripts]
    possible = [path for path in possible if language_of(path) != "text" or is_table(path)][:200]
    readers = {path: inventory.naming(path) for path in possible}
    named = [path for path in possible if _says_so(stem_of(path)) and readers[path]]
    folders = (
        path for path, parent in _split_parts(data, _TEST).items() if path[-1] == "/" and words_in(parent) & _DATA
    )
    if own := [folder for folder in folders if any(readers[path] for path in possible if path.startswith(folder))]:
        return [Candidate(own, Evidence.NAMED_AND_LOADED)]
    if scored := [path for path in named if set(readers[path]) & set(programs)]:
        named = scored
    if named:  # Its other parts lie beside it under like names, and a script may put those together.
        kin = {(folder_of(path), word) for path in named for word in words_in(stem_of(path)) & (_EVALUATION | _TEST)}
        named = [p for p in possible if any((folder_of(p), word) in kin for word in words_in(stem_of(p)))]
    loaded = [path for path in possible if path not in named and set(readers[path]) & set(programs)]
    alone = [path for path in loaded if _says_so(path) or set(readers[path]) <= set(programs)]
    found = [Candidate(named, Evidence.NAMED_AND_LOADED)] if named else []
    if len(alone) == 1 and not named:
        found.append(Candidate(alone, Evidence.LOADED))
    doubtful = [path for path in possible if path in loaded or (_says_so(stem_of(path)) and _is_data(path))]
    return found + [Candidate([path], Evidence.POSSIBLE) for path in doubtful if not (found and path in found[0].paths)]


def _says_so(path: str) -> bool:
    return bool(words_in(path) & (_EVALUATION | _TEST))


def training_files(inventory: Inventory, held_out: Sequence[str]) -> list[str]:
    """The files and folders named for training that lie beside the set, or in the folder beside its own."""
    homes = {folder_of(path.rstrip("/")) for path in held_out}
    homes |= {folder_of(home) for home in homes if words_in(home.rpartition("/")[2]) & _TEST or _HELD_OUT.search(home)}
    own = PathSet(held_out)
    twins = set(map(_training_twin, held_out))
    data = (path for path in inventory.data if path not in own and (path in twins or not _is_about_cases(path)))
    parts = _split_parts(data, _TRAIN)
    return _shortened([path for path, parent in parts.items() if parent in homes], inventory)


def _shortened(paths: list[str], inventory: Inventory) -> list[str]:
    """Many files in one folder become a glob, where one matches just those."""
    if len(paths) <= _MOST_LISTED:
        return paths
    for folder in dict.fromkeys(map(folder_of, paths)):
        own = [path for path in paths if folder_of(path) == folder and not path.endswith("/")]
        shared = set.intersection(*(set(re.findall("[A-Za-z]+", stem_of(path))) for path in own)) if own[2:] else set()
        for glob in (PathSet([join(folder, f"*{word}*")]) for word in sorted(shared)):
            if [path for path in inventory.paths if path in glob and not path.endswith(".dvc")] == own:
                paths = [*(path for path in paths if path not in own), *glob]
                break
    return paths


def _with_pointers(paths: list[str], inventory: Inventory) -> list[str]:
    pointers = {f"{path.rstrip('/')}.dvc" for path in paths}.intersection(inventory.paths)
    return [*sorted(pointers), *paths]


def set_name(pattern: str, taken: Iterable[str]) -> str:
    segments = [segment for segment in pattern.split("/") if segment and not re.search(r"[*?[]", segment)]
    last = segments[-1] if segments else ""
    base = re.sub(r"[^A-Za-z0-9_-]+", "-", last.lstrip(".").partition(".")[0]).strip("-") or "holdout"
    used = set(taken)
    return next(name for n in range(1, len(used) + 2) if (name := base if n == 1 else f"{base}-{n}") not in used)
