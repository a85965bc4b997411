"""What the next command puts away after a run was killed, and what it leaves to a run that is alive."""

import json
import os

import pytest
from keys import encrypt
from reads import python, status
from sandbox import DATA, LOG, Repo, write_cases
from steps import posix_only

from holdout_guard.ledger.lock import locked

READ = "0123456789ab"
MARKS = ".git/holdout-guard/running"
FORMER_DECRYPTED = ".git/holdout-guard/decrypted"
FORMER_REVEALED = ".git/holdout-guard-revealed"


def kill_a_run(repo, *options):
    killed = repo.spawn("run", "--reason", "x", *options, *python("import os; os.kill(os.getppid(), 9)"))
    assert killed.code == -9


def private_folders(repo):
    return list((repo / "../tmp").glob("holdout-guard-data-*"))


@posix_only
def test_a_hook_removes_the_plaintext_and_leaves_the_hiding_to_the_next_command(repo, key):
    encrypt(repo, key)
    repo.must("hide")
    kill_a_run(repo, "--identity", key.path)
    assert private_folders(repo)
    repo.must("hook", "pre-commit")
    assert not private_folders(repo)
    assert (repo / f"{DATA}.age").exists()
    repo.must("log")
    assert not (repo / f"{DATA}.age").exists()
    assert os.listdir(repo / MARKS) == []


@posix_only
def test_a_set_is_hidden_again_by_a_command_in_its_own_work_tree_even_after_a_move(repo):
    repo.git("worktree", "add", "-q", "../linked")
    repo.must("hide")
    kill_a_run(repo)
    Repo(repo / "../linked").must("log")
    assert (repo / DATA).exists()
    moved = Repo(repo.path.rename(repo.path.parent / "moved"))
    moved.must("log")
    assert not (moved / DATA).exists()


@posix_only
def test_a_mark_goes_with_its_work_tree(repo):
    repo.must("hide")
    repo.git("worktree", "add", "-q", "../linked")
    kill_a_run(Repo(repo / "../linked"))
    repo.git("worktree", "remove", "--force", "../linked")
    repo.must("log")
    assert os.listdir(repo / MARKS) == []


@pytest.mark.parametrize(("name", "is_ours"), [("holdout-guard-data-1f2e", True), ("thesis", False)])
def test_plaintext_of_an_earlier_release_is_removed_once_its_run_has_ended(repo, tmp_path, name, is_ours):
    folder = tmp_path / name
    write_cases(Repo(folder))
    repo.write(f"{FORMER_DECRYPTED}/{READ}", str(folder).encode())
    with locked(str(repo / f"{FORMER_DECRYPTED}/{READ}.lock")):
        repo.must("hook", "pre-commit")
        assert folder.exists()
    repo.must("hook", "pre-commit")
    assert folder.exists() != is_ours
    assert not (repo / FORMER_DECRYPTED).exists()


def test_a_set_that_an_earlier_release_revealed_is_hidden_once_its_run_has_ended(repo):
    repo.must("hide")
    state = json.loads(repo.read(".git/holdout-guard-hidden.json"))
    state["lines"] = [line.removeprefix("!") for line in state["lines"]]
    repo.write(".git/holdout-guard-hidden.json", json.dumps(state))
    repo.git("sparse-checkout", "set", "--no-cone", "/*", *state["lines"])
    repo.write(f"{FORMER_REVEALED}/{READ}", LOG.encode())
    with locked(str(repo / f"{FORMER_REVEALED}/{READ}.lock")):
        assert status(repo)["hidden"] is False
    repo.must("log")
    assert not (repo / DATA).exists()
    assert not (repo / FORMER_REVEALED).exists()
