"""Under `reveal: score` and thresholdout, what the command writes is set aside, and nothing is destroyed."""

import json

import pytest
from reads import last_read, last_result, python, status, with_keys
from results import RIGHT, promptfoo
from sandbox import DATA
from steps import posix_only

WRITES = """import os
print('case 2 is wrong')
open('out/notes.md', 'a').write('saved during the run')
open('out/new.txt', 'w').write('case 2 is wrong')
os.remove('out/old.txt')
print('{"score": 0.75, "n": 4}')"""


@pytest.mark.parametrize("key", ["reveal: score", "thresholdout: {tolerance: 0.04}"])
def test_results_are_put_back_and_every_version_of_a_file_is_kept(repo, key):
    with_keys(repo, key, "results: [out/]")
    repo.write("out/notes.md", "not committed")
    repo.write("out/old.txt", "old")
    result = repo.spawn("run", "--reason", "x", "--dev-score", "0.1", *python(WRITES))
    aside = f".git/holdout-guard/withheld/{last_read(repo)}"
    assert result.out == ""
    assert "case 2" not in result.err
    assert aside in result.err
    assert {path.name: path.read_text() for path in (repo / "out").iterdir()} == {
        "notes.md": "not committed\n",
        "old.txt": "old\n",
    }
    assert repo.read(f"{aside}/out/notes.md") == "not committed\nsaved during the run"
    assert repo.read(f"{aside}/out/new.txt") == "case 2 is wrong"


def test_reveal_score_gives_the_exact_figures_and_sets_the_harnesss_file_aside(repo):
    with_keys(repo, "reveal: score")
    before, reads = status(repo)["bits"], []
    for outcomes in (RIGHT, [True] * 4):
        code = f"open('report.json', 'w').write({json.dumps(promptfoo(outcomes))!r})"
        said = repo.must("run", "--reason", "x", "--result", "report.json", *python(code)).err
        reads.append(last_read(repo))
    assert "pass_rate 1 (n = 4" in said
    assert not (repo / "report.json").exists()
    assert status(repo)["bits"] - before == pytest.approx(2 * 2.322, abs=0.002)
    assert repo.must("compare", *reads, "--format", "json").json["b_only"] == 1


def test_a_file_that_was_there_before_stays_with_its_edits(repo):
    repo.write("out/analyse.py", "print(1)")
    repo.write("notes.md", "# Notes")
    with_keys(repo, "reveal: score", "results: [out/]")
    edits = "for name in ('evals/iterate.py', 'out/analyse.py', 'notes.md'): open(name, 'a').write('# more')"
    job = f"{edits}\nopen('score.json', 'w').write('{{\"score\": 0.5, \"n\": 5}}')"
    repo.must("run", "--reason", "release", "--result", ".", *python(job))
    assert [repo.read(name)[-6:] for name in ("evals/iterate.py", "out/analyse.py", "notes.md")] == ["# more"] * 3
    assert not (repo / "score.json").exists()
    assert "per_case" not in last_result(repo)


def test_an_earlier_result_that_is_named_comes_back(repo):
    repo.write("../report.json", '{"score": 0.1}')
    with_keys(repo, "reveal: score")
    job = "open('../report.json', 'w').write('{\"score\": 0.5, \"n\": 5}')"
    repo.must("run", "--reason", "release", "--result", "../report.json", *python(job))
    assert (repo.read("../report.json"), last_result(repo)["result"]["score"]) == ('{"score": 0.1}\n', 0.5)


def test_an_earlier_file_that_now_shows_cases_is_counted(repo):
    repo.write("logs/wrong.jsonl", "")
    with_keys(repo, "reveal: score")
    repo.must(
        "run",
        "--reason",
        "release",
        "--result",
        "logs",
        *python(f"import shutil; shutil.copy({DATA!r}, 'logs/wrong.jsonl')"),
    )
    assert repo.read("logs/wrong.jsonl") == repo.read(DATA)
    assert last_result(repo)["per_case"] is True


@posix_only
@pytest.mark.parametrize("keys", [["reveal: score"], []])
def test_a_killed_run_counts_as_having_shown_every_case(repo, keys):
    with_keys(repo, "results: [out/]", *keys)
    before = status(repo)["bits"]
    assert repo.spawn("run", "--reason", "release", *python("import os; os.kill(os.getppid(), 9)")).code == -9
    assert status(repo)["bits"] == pytest.approx(before + 5, abs=0.01)
