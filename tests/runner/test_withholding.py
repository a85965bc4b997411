"""Under `reveal: score` and thresholdout, what the command writes is set aside, and nothing is destroyed."""

import json

import pytest
from reads import last_read, python, status, with_keys
from results import RIGHT, promptfoo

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
    assert (result.out, "case 2" in result.err, aside in result.err) == ("", False, True)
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
    assert ("pass_rate 1 (n = 4" in said, (repo / "report.json").exists()) == (True, False)
    assert status(repo)["bits"] - before == pytest.approx(2 * 2.322, abs=0.002)
    assert repo.must("compare", *reads, "--format", "json").json["b_only"] == 1
