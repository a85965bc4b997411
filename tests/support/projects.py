"""Small projects with no policy, for `init` and `audit` to find their sets."""

import random

import yaml
from sandbox import POLICY, new_repo

IMPORTS = """\
import pandas as pd
from sklearn.model_selection import train_test_split
from sklearn.svm import SVC
"""
TRAINS = f"""{IMPORTS}
train = pd.read_csv("data/train.csv")
test = pd.read_csv("data/test.csv")
model = SVC().fit(train[["weight", "pulse"]], train["sick"])
print(model.score(test[["weight", "pulse"]], test["sick"]))
"""
CHEATS = """\
cheat = SVC().fit(test[["weight", "pulse"]], test["sick"])
print(cheat.score(test[["weight", "pulse"]], test["sick"]))
"""
SPLITS = f"""{IMPORTS}
rows = pd.read_csv("data/visits.csv")
X_a, X_b, y_a, y_b = train_test_split(rows.drop(columns="sick"), rows["sick"], random_state=0)
model = SVC().fit(X_a, y_a)
print(model.score(X_b, y_b))
"""


def table(*seeds, more=""):
    """Thirty rows of measurements for each seed. `more` names a further column."""
    lines = ["weight,pulse,glucose,sick" + (more and f",{more}")]
    for seed in seeds:
        draw = random.Random(seed).uniform
        for number in range(30):
            cells = [f"{draw(50, 150):.3f}" for _ in range(3)]
            lines.append(",".join([*cells, str(number % 2)]) + (more and ",1"))
    return "\n".join(lines)


TABLES = {"data/train.csv": table(1), "data/val.csv": table(2), "data/test.csv": table(3)}


def project(tmp_path, files):
    """A repository of one commit. `files` maps paths to their text, or lists paths whose text does not matter."""
    repo = new_repo(tmp_path / "project")
    if isinstance(files, list):
        files = {path: f"row of {path}" for path in files}
    for path, content in files.items():
        repo.write(path, content)
    repo.save()
    return repo


def sets(repo):
    return list(yaml.safe_load(repo.read(POLICY))["sets"].values())
