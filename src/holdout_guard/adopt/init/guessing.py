"""Guesses, from file names alone, where a repository keeps a held-out set and which file scores it."""

import re
from collections.abc import Iterable

from holdout_guard.core.paths import folder_of, is_junk_file

_HELD_OUT = (
    r"hold[-_ ]?outs?|held[-_ ]?out|sealed|lockbox|(?:final|locked|blind|private|hidden)[-_](?:test|eval|exam|set)"
)
_TABLES = (
    *(".jsonl", ".ndjson", ".csv", ".tsv", ".parquet", ".arrow", ".feather", ".xlsx", ".npy", ".npz", ".pkl"),
    *(".h5", ".h5ad", ".tfrecord", ".jsonl.gz", ".csv.gz", ".dvc"),
)
_CODE = (".py", ".js", ".mjs", ".ts", ".tsx", ".rs", ".go", ".r", ".sh", ".ipynb", ".java", ".c", ".cpp", ".h")
_PROSE = (".md", ".rst")
_NOT_DATA = {
    *("result", "results", "report", "reports", "prediction", "predictions", "preds", "metrics", "scores", "summary"),
    *("output", "outputs", "log", "logs", "runs", "manifest", "config", "configs", "figures", "docs", "confirmation"),
}
_VENDORED = {"node_modules", "vendor", "third_party", "site-packages", ".venv", "venv", ".github"}
_SCORING = {"run": 3, "runner": 3, "score": 3, "scoring": 3, "eval": 2, "evaluate": 3, "evaluation": 2, "report": 1}
_OTHER_JOBS = {"test", "tests", "train", "tune", "sweep", "build", "make", "gen", "generate", "create", "iterate"}


def _words(path: str) -> list[str]:
    return re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", path).lower())


def _says_held_out(name: str) -> bool:
    return "holdout-guard" not in name and bool(re.search(f"(?<![a-z])(?:{_HELD_OUT})(?![a-z])", name.lower()))


def likely_sets(paths: Iterable[str]) -> list[list[str]]:
    """The folders that are named like a held-out set, then data files so named, grouped by their folder."""
    folders: set[str] = set()
    loose: dict[str, list[str]] = {}
    for path in sorted(filter(_says_held_out, paths)):
        *parents, name = path.split("/")
        is_code_or_prose = name.lower().endswith(_CODE + _PROSE)
        if is_junk_file(path) or not _VENDORED.isdisjoint(parents) or name.startswith(".") or is_code_or_prose:
            continue
        depth = next((depth for depth, parent in enumerate(parents, 1) if _says_held_out(parent)), None)
        if depth:
            if _NOT_DATA.isdisjoint(_words("/".join(parents[:depth]))) and not _describes_data(name):
                folders.add("/".join(parents[:depth]) + "/")
        elif _is_data_file(path, name):
            loose.setdefault(folder_of(path), []).append(path)
    # If a set's folder was found, a loose table in a results folder is taken for a result.
    groups = [files for folder, files in loose.items() if not folders or _NOT_DATA.isdisjoint(_words(folder))]
    return [[folder] for folder in sorted(folders)] + [_with_dvc_outputs(files) for files in groups]


def _describes_data(name: str) -> bool:
    words = _words(name)
    about = not name.lower().endswith(_TABLES) and not {"meta", "metadata", "package", "requirements"}.isdisjoint(words)
    return about or not _NOT_DATA.isdisjoint(words)


def _is_data_file(path: str, name: str) -> bool:
    if name.lower().endswith(_TABLES):
        return _NOT_DATA.isdisjoint(_words(name))
    in_data_folder = not {"data", "datasets", "dataset", "eval", "evals"}.isdisjoint(_words(folder_of(path)))
    may_be_data = name.lower().endswith((".json", ".txt", ".yaml", ".yml"))
    return may_be_data and in_data_folder and _NOT_DATA.isdisjoint(_words(path))


def _with_dvc_outputs(files: list[str]) -> list[str]:
    return list(dict.fromkeys([*files, *(path.removesuffix(".dvc") for path in files)]))


def set_name(pattern: str, taken: Iterable[str]) -> str:
    segments = [segment for segment in pattern.split("/") if segment and not re.search(r"[*?[]", segment)]
    last = segments[-1] if segments else ""
    base = re.sub(r"[^A-Za-z0-9_-]+", "-", last.lstrip(".").partition(".")[0]).strip("-") or "holdout"
    used = set(taken)
    return next(name for n in range(1, len(used) + 2) if (name := base if n == 1 else f"{base}-{n}") not in used)


def likely_runner(readers: Iterable[str]) -> str | None:
    """Of the files that reach the set, the one whose name best says that it scores it."""

    def merit(path: str) -> int:
        name = path.rpartition("/")[2]
        if not name.lower().endswith(_CODE) or not _OTHER_JOBS.isdisjoint(_words(path)):
            return 0
        scoring = max(_SCORING.get(word, 0) for word in _words(name))
        return scoring and scoring + 4 * _says_held_out(name)

    best = max(sorted(readers), key=merit, default=None)
    return best if best and merit(best) else None
