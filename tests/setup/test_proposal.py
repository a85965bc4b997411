"""What `init` proposes with no path: the set, its training files, its runner and its results."""

import json

import pytest
import yaml
from corpora import words
from sandbox import POLICY, new_repo

from holdout_guard.setup.init.likely_runner import likely_runner


def project(tmp_path, files):
    repo = new_repo(tmp_path / "project")
    if isinstance(files, list):
        files = {path: f"row of {path}" for path in files}
    for path, content in files.items():
        repo.write(path, content)
    repo.save()
    return repo


def sets(repo):
    return list(yaml.safe_load(repo.read(POLICY))["sets"].values())


@pytest.mark.parametrize(
    ("paths", "expected", "training"),
    [
        (["data/Held-Out/a.png", "results/holdout.csv", "src/holdout.py"], ["data/Held-Out/"], []),
        (["e/holdout.csv", "e/ood_holdout.csv", "e/holdout_scores.csv"], ["e/holdout.csv", "e/ood_holdout.csv"], []),
        (["d/train.csv", "d/dev.csv", "d/test.csv", "d/test_predictions.csv"], ["d/test.csv"], ["d/train.csv"]),
        (
            ["X_train.csv", "X_test.csv", "y_test.csv", "results/test.csv"],
            ["X_test.csv", "y_test.csv"],
            ["X_train.csv"],
        ),
        (["d/train/cat/1.png", "d/test/cat/2.png", "tests/a/train.csv", "tests/a/test.csv"], ["d/test/"], ["d/train/"]),
        (["d/Training/a.txt", "d/Testing/b.txt", "test/test_a.py", "test/a.txt"], ["d/Testing/"], ["d/Training/"]),
        (["d/train_10k.tsv", "d/eval.tsv", "d/test.tsv"], ["d/test.tsv"], ["d/train_10k.tsv"]),
        (
            [f"d/{split}_{part}.csv" for split in ("train", "test") for part in ("text", "summary", "predictions")],
            ["d/test_summary.csv", "d/test_text.csv"],
            ["d/train_summary.csv", "d/train_text.csv"],
        ),
        (["d/train.tsv", "d/eval.tsv"], ["d/eval.tsv"], ["d/train.tsv"]),
        (["ner/en.train", "ner/en.test", ".env.test", ".env.dev"], ["ner/en.test"], ["ner/en.train"]),
        (["d/train.csv", *(f"d/test_{n}.csv" for n in range(12))], ["d/*test*"], ["d/train.csv"]),
    ],
)
def test_the_layout_of_the_data_shows_the_set(tmp_path, paths, expected, training):
    repo = project(tmp_path, paths)
    assert "  sure: " in repo.must("init", "--yes").out
    assert [(one["paths"], one.get("training", [])) for one in sets(repo)] == [(expected, training)]
    repo.git("commit", "-m", "Guard")


@pytest.mark.parametrize(
    "files",
    [{".gitignore": "train.csv", "data/train.csv": "a"}, {"fit.py": 'read("data/train.csv")'}],
    ids=["ignored", "named in code"],
)
def test_the_training_file_need_not_be_in_git(tmp_path, files):
    repo = project(tmp_path, {"data/test.csv": "b", **files})
    repo.must("init", "--yes")
    assert sets(repo)[0]["paths"] == ["data/test.csv"]


@pytest.mark.parametrize(
    ("name", "sureness"),
    [("qa/golden.csv", "fairly sure: it is named like"), ("qa/cases.csv", "a guess: it is the data")],
)
def test_with_no_training_split_the_set_is_what_the_evaluation_loads(tmp_path, name, sureness):
    files = {name: "a", "qa/corpus.csv": "b", "app.py": 'read("qa/corpus.csv")'}
    repo = project(tmp_path, {**files, "evaluate.py": f'read("{name}", "qa/corpus.csv")'})
    assert sureness in repo.must("init", "--yes").out
    assert (sets(repo)[0]["paths"], sets(repo)[0]["runners"]) == ([name], ["evaluate.py"])


def test_where_it_is_unsure_it_lists_a_command_for_each_candidate_and_writes_nothing(tmp_path):
    repo = project(tmp_path, {"a.csv": "a", "b c.csv": "b", "evaluate.py": 'read("a.csv", "b c.csv")'})
    assert "  holdout-guard init a.csv\n  holdout-guard init 'b c.csv'" in repo.refused(2, "init", "--yes")
    assert repo.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    "paths",
    [
        ["src/holdout/__init__.py", "docs/holdout.md", "data/threshold_out.csv", "reports/holdout/a.json"],
        ["train/loop.py", "train/steps.json", "test/test_loop.py", "test/expected.json"],
        ["config/dev.json", "config/test.json", "requirements/dev.txt", "requirements/test.txt"],
        ["locales/dev.json", "locales/test.json", "requirements-dev.txt", "requirements-test.txt"],
    ],
)
def test_other_meanings_of_the_words_are_not_taken_for_a_set(tmp_path, paths):
    repo = project(tmp_path, paths)
    assert "nothing here looks like a held-out set" in repo.refused(2, "init", "--yes")


def test_a_weaker_candidate_is_mentioned(tmp_path):
    repo = project(tmp_path, ["d/holdout.csv", "d/train.csv", "d/test.csv"])
    assert "guard it as well:\n  holdout-guard init d/test.csv\n" in repo.must("init", "--yes").out
    assert [one["paths"] for one in sets(repo)] == [["d/holdout.csv"]]


@pytest.mark.parametrize(
    ("writing", "results"),
    [
        ('open("out/answers.jsonl", "w")', ["out/answers.jsonl"]),
        (
            'def save(path): path.write_text(x)\nsave(Path(__file__).parent / "out" / f"ans{n}.jsonl")',
            ["out/ans*.jsonl"],
        ),
        ('frame.to_json(f"{args.where}/answers.jsonl")', ["out/answers.jsonl"]),
        ('open("out/answers.jsonl")', None),
    ],
)
def test_what_the_runner_writes_becomes_results_and_not_a_waived_copy(tmp_path, writing, results):
    cases = [json.dumps({"question": words(number, 15)}) for number in range(3)]
    files = {"data/test.jsonl": "\n".join(cases), "data/train.jsonl": "{}", "out/answers.jsonl": "\n".join(cases[1:])}
    repo = project(tmp_path, {**files, "evaluate.py": f'read("data/test.jsonl")\n{writing}'})
    repo.must("init", "--yes")
    (held_out,) = sets(repo)
    assert held_out.get("results") == results
    assert [waiver["path"] for waiver in held_out.get("allow", ())] == ([] if results else ["out/answers.jsonl"])


def test_the_runner_is_the_reader_that_scores():
    names = ["train.py", "evaluate.py", "holdout_run.py", "tests/test_eval.py"]
    assert likely_runner(dict.fromkeys(names, "def test_a(): ...")) == "holdout_run.py"
    assert likely_runner({"train.py": "accuracy f1", "eval.yaml": "", "a.py": "model.fit(x); accuracy, f1"}) is None
    assert likely_runner({"plot.py": "", "final.py": "print(accuracy, recall)"}) == "final.py"
