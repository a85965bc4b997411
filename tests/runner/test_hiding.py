import sys

import pytest
from reads import python, status
from sandbox import DATA

SPARSE = {
    "none": None,
    "cone": ["--cone", "evals"],
    "sparse index": ["--cone", "--sparse-index", "evals"],
    "patterns": ["--no-cone", "/evals/", "*.jsonl", "/.holdout-guard.yaml"],
}


@pytest.mark.parametrize("kind", SPARSE)
def test_hiding_respects_the_users_sparse_checkout(repo, kind):
    def state():
        files = sorted(str(p) for p in repo.path.rglob("*") if p.is_file() and ".git" not in p.parts)
        sparse = repo.run("git", "sparse-checkout", "list").out
        return files, sparse, repo.git("config", "--default=false", "index.sparse")

    if SPARSE[kind]:
        repo.git("sparse-checkout", "set", *SPARSE[kind])
    before = state()
    repo.must("hide")
    repo.must("hide")
    assert {*before[0]} - {*state()[0]} == {str(repo / DATA), str(repo / "evals/holdout/loader.py")}
    assert len(state()[0]) == len(before[0]) - 2
    assert (repo.git("status", "--porcelain"), repo.check().clean) == ("", True)
    assert repo.guard("run", "--reason", "x", *python(f"open({DATA!r})")).code == 0
    assert not (repo / DATA).exists()
    assert "unhide is a read, so it needs --reason" in repo.refused(2, "unhide")
    repo.must("unhide", "--reason", "relabelling")
    repo.must("unhide", "--reason", "again")
    assert (state(), status(repo)["used"]) == (before, 2)


def test_hiding_refuses_what_git_could_not_bring_back(repo):
    repo.append(DATA, "{}")
    assert f"so commit them first: {DATA}" in repo.refused(1, "hide")
    assert repo.lines(DATA)[-1] == "{}"


def test_a_command_during_a_read_leaves_the_data_in_place(repo):
    repo.must("hide")
    code = f"import subprocess as s, sys; s.run([sys.executable, '-m', 'holdout_guard', 'status']); open({DATA!r})"
    assert repo.spawn("run", "--reason", "x", "--", sys.executable, "-c", code).code == 0
