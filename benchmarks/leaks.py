"""Measures the rule `leak`: python benchmarks/leaks.py [FOLDER_OF_CLONES]

It times commits, and with a folder that holds each repository of leak_labels.jsonl as OWNER+NAME, scores `audit` too.
"""

import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from harness import ENV, Command, interleaved, row, sh, shown, write

LABELS = Path(__file__).with_name("leak_labels.jsonl")
KINDS = ("fit", "preprocess", "selection")
START = """\
import pandas as pd
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

train, val, test = (pd.read_csv(f"data/{name}.csv") for name in ("train", "val", "test"))
"""
EXPERIMENT = """

def experiment_{0}(learn, check):
    X, y = learn.drop(columns="sick").fillna(learn["weight"].mean()), learn["sick"]
    scaler, best, kept = StandardScaler().fit(X), 0, None
    for c in range(1, 9):
        model = SVC(C=c).fit(scaler.transform(X), y)
        now = model.score(scaler.transform(check.drop(columns="sick")), check["sick"])
        if now > best:
            best, kept = now, model
    return kept


print(experiment_{0}(train, val))
"""


def staged(folder: Path, path: str, added: str) -> Path:
    """A guarded project with a training script of 500 lines, in which an addition to one file is staged."""
    for name in ("train", "val", "test"):
        write(folder, f"data/{name}.csv", "weight,sick\n" + "".join(f"{n}.{len(name)},{n % 2}\n" for n in range(99)))
    write(folder, "train.py", START + "".join(EXPERIMENT.format(number) for number in range(36)))
    write(folder, "app.py", "import sys\n")
    sh(folder, "git init -q", "git add -A", "holdout-guard init data/test.csv --runner train.py --yes")
    sh(folder, "git commit -qm Guard")
    write(folder, path, (folder / path).read_text() + added)
    sh(folder, "git add -A")
    return folder


def print_timings(scratch: Path) -> None:
    commits = {
        "Python that the set cannot reach": ("app.py", "print(1)\n", 0),
        "a training script of 500 lines": ("train.py", "print(1)\n", 0),
        "the same, with a new leak": ("train.py", 'SVC().fit(test[["weight"]], test["sick"])\n', 1),
    }
    commands = []
    for number, (path, added, code) in enumerate(commits.values()):
        commands.append(Command(staged(scratch / str(number), path, added), "holdout-guard hook pre-commit", code))
    for what, timing in zip(commits, interleaved(*commands), strict=True):
        row(what, shown(timing))


def git(clone: Path, *arguments: str) -> bytes:
    return subprocess.run(["git", "-C", clone, *arguments], env=ENV, capture_output=True).stdout


def flagged(clone: Path, commit: str, paths: list[str]) -> set[tuple[str, str]]:
    """Audits these files by themselves, and returns the path and the kind of each leak that is an error."""
    with tempfile.TemporaryDirectory() as name:
        for path in paths:
            (Path(name) / path).parent.mkdir(parents=True, exist_ok=True)
            (Path(name) / path).write_bytes(git(clone, "cat-file", "blob", f"{commit}:{path}"))
        sh(Path(name), "git init -q", "git add -Af", "git commit -qm Start")
        done = subprocess.run(["holdout-guard", "audit", "--format", "json"], cwd=name, env=ENV, capture_output=True)
    findings = [] if done.returncode == 2 else json.loads(done.stdout)["findings"]
    return {(one["path"], one["kind"]) for one in findings if (one["rule"], one["severity"]) == ("leak", "error")}


def outcomes(clone: Path, labelled: dict) -> Counter:
    """Counts the files and kinds of one repository, by their label and by whether they were flagged."""
    commit, files = labelled["commit"], labelled["files"]
    if not git(clone, "ls-tree", commit):
        sys.exit(f"{clone} lacks the commit {commit}")
    if labelled["as"] == "script":
        found = {leak for path in files for leak in flagged(clone, commit, [path])}
    else:
        found = flagged(clone, commit, git(clone, "ls-tree", "-rz", "--name-only", commit).decode().split("\0")[:-1])
    counts = Counter()
    for path, labels in files.items():
        for kind in KINDS:
            counts[labels[kind], any((place, kind) in found for place in [path, *labels.get("also", [])])] += 1
    return counts


def print_scores(clones: Path) -> None:
    total = Counter()
    for line in LABELS.read_text(encoding="utf-8").splitlines():
        labelled = json.loads(line)
        total += outcomes(clones / labelled["repo"].replace("/", "+"), labelled)
    hits = total["leak", True]
    row(f"precision {hits} of {hits + total['clean', True]}", f"recall {hits} of {hits + total['leak', False]}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print_timings(Path(scratch))
    if sys.argv[1:]:
        print_scores(Path(sys.argv[1]))
