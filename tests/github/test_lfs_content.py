"""A checkout has only LFS pointers, so `ci` fetches what it needs."""

import json
import shutil

import pytest
from forge import Actions
from gitea import running_gitea
from keys import encrypt
from lfs import commit_in_lfs
from pictures import picture, saved
from sandbox import CASES, DATA, Repo, needs

from holdout_guard.github import lfs_content

pytestmark = needs("git-lfs")
COPY, DEV = json.dumps(CASES[0]), "evals/dev/cases.jsonl"


@pytest.fixture
def check_out(repo, forge, monkeypatch):
    """Opens a pull request from `topic`, and gives the run's checkout. The set is in LFS."""
    commit_in_lfs(repo, DATA)
    repo.git("push")
    monkeypatch.setenv("GIT_LFS_SKIP_SMUDGE", "1")

    def run(url=None):
        repo.save()
        repo.git("push", "origin", "main", "topic")
        repo.git("clone", "-q", url or repo.git("remote", "get-url", "origin"), "../runner")
        runner = Repo(repo.path.parent / "runner")
        runner.git("branch", "topic", "origin/topic")
        actions = Actions(runner, forge, monkeypatch)
        actions.open_pull("eval-owner")
        return actions

    return run


def fetched(actions):
    return {path.name for path in (actions.repo / ".git/lfs/objects").rglob("*") if path.is_file()}


def test_a_copy_is_found_whatever_the_change_tells_lfs_to_leave_out(repo, check_out):
    repo.git("checkout", "-qb", "topic")
    repo.append(DEV, COPY)
    repo.write(".lfsconfig", "[lfs]", "fetchexclude = *", "fetchinclude = nothing")
    assert check_out().ci().errors == [("copy", DEV)]


def test_training_data_and_new_files_are_fetched_and_nothing_else(repo, check_out):
    repo.set_key("training: [train.jsonl]")
    training = commit_in_lfs(repo, "train.jsonl", json.dumps(CASES[1]))
    commit_in_lfs(repo, "unrelated.csv", "a,b")
    repo.git("checkout", "-qb", "topic")
    new = commit_in_lfs(repo, "a, [b].jsonl", COPY)
    commit_in_lfs(repo, "weights.safetensors")
    actions = check_out()
    result = actions.ci()
    assert (result.errors, ("copy", "train.jsonl") in result.warnings) == ([("copy", "a, [b].jsonl")], True)
    assert fetched(actions) == {repo.sha(DATA), training, new}


def test_a_new_picture_is_fetched_if_the_set_has_pictures(repo, check_out):
    commit_in_lfs(repo, "evals/holdout/a.png", saved(picture(1)))
    repo.git("checkout", "-qb", "topic")
    commit_in_lfs(repo, "a.jpg", saved(picture(1), "JPEG"))
    assert check_out().ci("--rule", "copy").errors == [("copy", "a.jpg")]


def test_past_the_limit_a_file_is_named_and_the_set_is_still_fetched(repo, check_out, monkeypatch):
    monkeypatch.setattr(lfs_content, "MOST_FETCHED", 10)
    repo.git("checkout", "-qb", "topic")
    commit_in_lfs(repo, "large.jsonl", COPY)
    actions = check_out()
    assert (actions.ci().warnings, fetched(actions)) == ([("copy", "large.jsonl")], {repo.sha(DATA)})


def test_a_set_that_cannot_be_fetched_is_exit_3(repo, check_out):
    repo.git("checkout", "-qb", "topic")
    actions = check_out()
    shutil.rmtree(repo / "../origin.git/lfs")
    result = actions.ci()
    assert (result.code, f"LFS content of {DATA} could not be fetched" in result.out) == (3, True)
    assert actions.ci("--rule", "reference").code == 0


def test_an_encrypted_set_is_not_fetched_without_a_key(repo, check_out, key):
    encrypt(repo, key)
    repo.save()
    repo.git("checkout", "-qb", "topic")
    repo.append(DEV, COPY)
    actions = check_out()
    result = actions.ci()
    assert (result.errors, result.json["unchecked"], fetched(actions)) == ([("copy", DEV)], [], set())


def test_a_private_server_is_given_the_token(repo, check_out, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with running_gitea() as gitea:
        assert gitea.api("POST", "/user/repos", {"name": "app", "private": True}) == 201
        repo.git("remote", "set-url", "origin", gitea.url("app"))
        repo.git("lfs", "push", "--all", "origin")
        repo.git("checkout", "-qb", "topic")
        repo.append(DEV, COPY)
        actions, server = check_out(), f"http://127.0.0.1:{gitea.port}"
        actions.repo.git("remote", "set-url", "origin", f"{server}/ana/app.git")
        monkeypatch.setenv("GITHUB_SERVER_URL", server)
        assert actions.ci().code == 3
        monkeypatch.setenv("GITHUB_TOKEN", token := gitea.new_token())
        assert actions.ci().errors == [("copy", DEV)]
        assert token not in actions.repo.read(".git/config")
