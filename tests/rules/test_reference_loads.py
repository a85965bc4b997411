"""A set that no file holds: loading the same library split or address anywhere else is a reference."""

import pytest
from sandbox import POLICY, new_repo
from scanning import notebook

HUB = "from datasets import load_dataset\n"
SUMS = 'load_dataset("openai/gsm8k", "main")'
KERAS = "from keras.datasets import mnist\n"
TORCH = "from torchvision.datasets import MNIST\n"
ADDRESS = 'import pandas as pd\nrows = pd.read_csv("https://example.org/sets/#.csv")\n'
SCORING = "from sklearn.svm import SVC\nSVC().fit(a, b).score(rows, rows.y)"
SPLIT = (
    "from sklearn.datasets import load_wine\nfrom sklearn.model_selection import train_test_split\n"
    "X, y = load_wine(return_X_y=True)\na, b, c, d = train_test_split(X, y, random_state=0)\n"
)


def guarded(tmp_path, code, *, frozen=True, runners="data.py, score.py"):
    repo = new_repo(tmp_path / "study")
    repo.write("data.py", code)
    repo.write("score.py", "import data")
    repo.write(POLICY, "version: 1", "sets:", "  final:", "    defined_in: [data.py]", f"    runners: [{runners}]")
    repo.git("add", "-A")
    if frozen:
        repo.must("freeze", "--reason", "seal")
    repo.save()
    return repo


def references(repo):
    return repo.staged("--rule", "reference").json["findings"]


@pytest.mark.parametrize(
    ("code", "referring", "innocent"),
    [
        (
            f'{HUB}splits = {SUMS}\nprint(len(splits["test"]))',
            [
                f'{HUB}rows = {SUMS}["test"]',
                HUB + 'def sums():\n    return load_dataset("gsm8k", "main", split="train+test[:50]")',
                'from data import splits\nrows = splits["test"]',
            ],
            [
                f'{HUB}rows = {SUMS}["train"].train_test_split(0.1)["test"]',
                HUB + 'rows = load_dataset("imdb", split="test")',
                HUB + 'def sums(split):\n    return load_dataset("openai/gsm8k", "main", split=split)',
                'import data\nfrom data import *\nrows = splits["train"]',
                'import os\nfor name in os.listdir("."):\n    open(name, "test")',
            ],
        ),
        (
            TORCH + 'rows = MNIST("cache", train=False)',
            [TORCH + 'rows = MNIST(root="elsewhere", train=False)', KERAS + "(a, b), (c, d) = mnist.load_data()"],
            [
                TORCH + 'rows = MNIST("cache", download=False)',
                KERAS + "(a, b), (_, _) = mnist.load_data()",
                KERAS + "a, b = mnist.load_data()[0]",
            ],
        ),
        (ADDRESS.replace("#", "test") + SCORING, [ADDRESS.replace("#", "test")], [ADDRESS.replace("#", "other_test")]),
        (SPLIT, [], [SPLIT, "from data import a, c"]),
    ],
    ids=["hub", "torchvision", "address", "split"],
)
@pytest.mark.parametrize("frozen", [True, False])
def test_the_same_split_is_a_reference_and_another_is_none(tmp_path, code, referring, innocent, frozen):
    repo = guarded(tmp_path, code, frozen=frozen)
    for number, text in enumerate(referring + innocent):
        repo.write(f"p{number}.py", text)
    assert [finding["path"] for finding in references(repo)] == [f"p{number}.py" for number in range(len(referring))]


def test_only_a_new_load_is_blamed_and_its_fingerprint_outlives_a_new_spelling(tmp_path):
    repo = guarded(tmp_path, f'{HUB}rows = {SUMS}["test"]')
    repo.write("look.ipynb", notebook(HUB, f'x = 1\n{SUMS}["test"]'))
    (first,) = references(repo)
    assert (first["cell"], first["line"]) == (2, 2)
    assert first["message"] == 'loads the test split of openai/gsm8k/main, the held-out set "final"'
    repo.save()
    repo.write("look.ipynb", notebook(HUB + 'load_dataset("openai/gsm8k", "main", split="test")'))
    assert not references(repo)
    assert repo.check("--rule", "reference").json["findings"][0]["fingerprints"] == first["fingerprints"]
    repo.write("look.ipynb", notebook(HUB, f'{SUMS}["test"]', f'{SUMS}["test"]'))
    assert [finding["cell"] for finding in references(repo)] == [3]


def test_importing_a_runner_that_does_not_define_the_set_is_a_reference(tmp_path):
    repo = guarded(tmp_path, SPLIT)
    repo.write("tune.py", "import score")
    (finding,) = references(repo)
    assert finding["message"].startswith("imports the runner score.py and so reaches the rows that data.py holds out")


def test_a_file_that_may_load_it_and_does_not_parse_is_named(tmp_path):
    repo = guarded(tmp_path, f'{HUB}rows = {SUMS}["test"]')
    repo.write("tune.py", f'{HUB}def broken(:\n{SUMS}["test"]')
    assert "tune.py: it may load the set, and it does not parse" in repo.staged("--rule", "reference").json["notes"][0]


def test_another_commit_follows_no_code(tmp_path):
    repo = guarded(tmp_path, f'{HUB}rows = {SUMS}["test"]')
    repo.write("plot.py", "print('a test')")
    repo.git("add", "-A")
    program = (
        "import sys; from holdout_guard.cli import main; main(['check', '--staged', '--rule', 'reference']);"
        "print('holdout_guard.flow.project' in sys.modules)"
    )
    assert repo.run("python", "-c", program).out.endswith("False\n")
