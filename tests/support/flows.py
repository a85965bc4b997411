"""Programs for the rule `leak`. None is ever run. A comment `# fit` marks an error's line, and `# fit?` a warning's."""

import re
import textwrap

import pytest
from sandbox import POLICY, new_repo

from holdout_guard.check import changes, engine
from holdout_guard.git.repository import Repository

IMPORTS = """\
import json, os, pickle
import joblib, keras, numpy as np, pandas as pd, torch
import matplotlib.pyplot as plt
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import *
from sklearn.model_selection import *
from sklearn.preprocessing import *
from sklearn.svm import SVC
from torch.utils.data import DataLoader, Dataset, Subset, TensorDataset, random_split
"""
TABLES = """\
train, val, test = (pd.read_csv(f"data/{name}.csv") for name in ("train", "val", "test"))
X, y = train.drop(columns="sick"), train["sick"]
Xv, yv = val.drop(columns="sick"), val["sick"]
Xt, yt = test.drop(columns="sick"), test["sick"]
"""
WHOLE = """\
rows = pd.read_csv("visits.csv")
X, y = rows.drop(columns="sick"), rows["sick"]
"""
IN_FILE = "paths: [data/test.csv]"
IN_CODE = "defined_in: [train.py]"
_MARK = re.compile(r"# (fit|preprocess|selection|repeat)(\?)?$")


def study(path, *keys):
    """Makes a repository with three tables and the set "final", whose runner is train.py."""
    repo = new_repo(path)
    for name in ("train", "val", "test"):
        repo.write(f"data/{name}.csv", "weight,sick", f"{len(name)}.5,1")
    repo.write(POLICY, "version: 1", "sets:", "  final:", *(f"    {key}" for key in ("runners: [train.py]", *keys)))
    return repo


def program(repo, name, *pieces):
    repo.write(name, *"".join(map(textwrap.dedent, pieces)).splitlines())


def marked(repo):
    """Returns the path, line, kind and severity of each finding that a comment asks for."""
    wanted = []
    for file in sorted(repo.path.rglob("*.py")):
        for number, line in enumerate(file.read_text().splitlines(), 1):
            if mark := _MARK.search(line):
                severity = "warning" if mark[2] or mark[1] == "repeat" else "error"
                wanted.append((file.relative_to(repo.path).as_posix(), number, mark[1], severity))
    return wanted


def leaks(repo):
    """Returns the same of each finding that there is."""
    repo.git("add", "-A")
    with Repository(str(repo.path)) as repository:
        report = engine.check(changes.worktree(repository), ["leak"])
    assert report.unchecked == []
    return sorted((one.path, one.line, one.kind.name.lower(), one.severity) for one in report.findings)


def cases_in(text):
    """Splits a text into programs, each after a line `## its title`."""
    parts = re.split(r"(?m)^## (.+)\n", text)[1:]
    return [pytest.param(code, id=title) for title, code in zip(parts[::2], parts[1::2], strict=True)]


def assert_as_marked(path, key, start, code):
    repo = study(path / "study", key)
    program(repo, "train.py", IMPORTS, start, code)
    found, wanted = leaks(repo), marked(repo)
    assert found == wanted, f"found {found}, but wanted {wanted}"
