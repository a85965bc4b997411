import sys

import pytest
from reads import clone, python, score, status, with_keys
from sandbox import DATA, LOG, Repo, write_cases

from holdout_guard.git.repository import Repository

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
    assert repo.git("status", "--porcelain") == ""
    assert repo.check().clean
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


def test_hidden_in_the_policy_hides_the_set_and_its_source_in_each_clone(repo):
    write_cases(repo, "all.jsonl")
    with_keys(repo, "hidden: true", "drawn_from: [all.jsonl]")
    other = clone(repo, "other")
    other.check()
    assert (other / DATA).exists()
    assert "Hid" in other.must("install").out
    assert [(other / path).exists() for path in (DATA, "all.jsonl", LOG)] == [False, False, True]
    assert score(repo).code == 0
    assert not (repo / DATA).exists()


@pytest.mark.parametrize(
    "git", [("sparse-checkout", "disable"), ("checkout", "--ignore-skip-worktree-bits", "HEAD", "--", DATA)]
)
def test_what_git_brings_back_is_hidden_again(repo, git):
    repo.must("hide")
    repo.git(*git)
    assert (repo / DATA).exists()
    assert status(repo)["hidden"] is True
    assert not (repo / DATA).exists()


def test_an_edited_file_is_never_hidden_and_status_says_so(repo):
    with_keys(repo, "hidden: true")
    repo.append(DATA, "{}")
    assert f"not hidden  this is on disk now: {DATA}" in repo.must("status").out
    assert status(repo)["hidden"] is False
    assert repo.lines(DATA)[-1] == "{}"


def test_a_logged_unhide_holds_until_the_next_hide(repo):
    with_keys(repo, "hidden: true")
    repo.must("unhide", "--reason", "relabelling")
    assert status(repo)["used"] == 1
    assert score(repo).code == 0
    assert (repo / DATA).exists()
    repo.must("hide")
    repo.git("sparse-checkout", "disable")
    assert status(repo)["hidden"]


@pytest.mark.parametrize("kind", ["none", "cone"])
def test_a_new_work_tree_is_hidden_too_and_can_be_unhidden_by_itself(repo, kind):
    if SPARSE[kind]:
        repo.git("sparse-checkout", "set", *SPARSE[kind])
    repo.must("hide")
    repo.git("worktree", "add", "-q", "../linked")
    repo.must("unhide", "--reason", "here only")
    linked = Repo(repo / "../linked")
    assert status(linked)["hidden"] is True
    assert not (linked / DATA).exists()
    linked.must("run", "--reason", "x", *python(f"open({DATA!r})"))
    linked.must("unhide", "--reason", "there too")
    assert linked.run("git", "sparse-checkout", "list").out == repo.run("git", "sparse-checkout", "list").out
    assert (linked / DATA).exists()


def test_a_git_that_would_mangle_the_checkout_is_refused(repo, monkeypatch):
    monkeypatch.setattr(Repository, "git_version", lambda _: "git version 2.35.1.windows.2")
    assert "takes git 2.36 or later" in repo.refused(1, "hide")
    with_keys(repo, "hidden: true")
    assert "should be hidden, and is not" in repo.must("status").out
    assert score(repo).code == 0


@pytest.mark.parametrize("index", ["--sparse-index", "--no-sparse-index"])
def test_an_ignored_file_outside_a_cone_outlasts_hiding_a_run_and_unhiding(repo, index):
    repo.write(".gitignore", "*.ckpt")
    repo.publish()
    repo.git("sparse-checkout", "set", "--cone", index, "evals")
    repo.write("config/best.ckpt", "weights")
    repo.must("hide")
    assert score(repo).code == 0
    repo.must("unhide", "--reason", "a look")
    assert (repo.read("config/best.ckpt"), repo.git("sparse-checkout", "list")) == ("weights\n", "evals")
    assert repo.git("config", "index.sparse") == str(index == "--sparse-index").lower()
