"""The short cuts for a set of many files, a large staged file and a push of many tags lose no finding."""

import re

import pytest
from sandbox import CASES, CODEOWNERS, PEEK, POLICY, new_repo

from holdout_guard.check import tags
from holdout_guard.core.policy import Policy
from holdout_guard.git import trees
from holdout_guard.git.repository import Repository

CASE = "cases/final/scan_7.txt"


def text(number):
    return " ".join(f"w{number * 7919 % 10007}x{word}" for word in range(12))


@pytest.fixture
def many(tmp_path):
    """A set of one file a case, in a clone whose cache is warm."""
    repo = new_repo(tmp_path / "many")
    for number in range(310):
        repo.write(f"cases/final/scan_{number}.txt", text(number))
    repo.write("prompt.txt", "Answer briefly.")
    repo.must("init", "cases/final", "--owner", "@ana")
    repo.set_key("system: [prompt.txt]")
    repo.git("add", "-A")
    repo.must("freeze", "--reason", "with its system")
    repo.save()
    repo.write("app.py", "print(1)")
    assert repo.staged().clean
    return repo


def test_a_commit_that_leaves_the_set_alone_does_not_list_it(many, monkeypatch):
    many.save()
    many.write("other.py", "print(2)")
    monkeypatch.delattr(Policy, "data")
    assert many.staged().clean


@pytest.mark.parametrize(
    ("path", "line", "rule"),
    [
        ("app.py", 'open(folder + "/scan_7.txt")', "reference"),
        ("notes.md", text(7), "copy"),
        (CASE, "edited", "freeze"),
        ("cases/final/new.txt", "added", "freeze"),
        ("prompt.txt", "Answer at length.", "freeze"),
        (".github/workflows/holdout-guard-own.yml", "on: push", "owners"),
    ],
)
def test_each_rule_still_blocks(many, path, line, rule):
    many.write(path, line)
    assert (rule, path) in many.staged().errors


def test_a_file_that_only_the_freeze_names_is_still_held(many):
    many.replace(POLICY, "system: [prompt.txt]", "")
    many.save()
    many.write("prompt.txt", "Answer at length.")
    assert many.staged().errors == [("freeze", "prompt.txt")]


def test_only_a_hook_passes_over_an_old_fault_among_them(many):
    many.write(CASE, "edited")
    many.save()
    many.write("other.py", "print(2)")
    assert many.staged().clean
    many.save()
    assert many.check("--range", "HEAD~1..HEAD").errors == many.check().errors == [("freeze", CASE)]


def test_a_new_case_is_known_at_the_next_commit(many):
    many.write("cases/final/later.txt", text(999))
    many.git("add", "-A")
    many.must("freeze", "--reason", "one more")
    many.save()
    many.write("notes.md", text(999))
    many.write("app.py", 'open(folder + "/later.txt")')
    assert many.staged().errors == [("reference", "app.py"), ("copy", "notes.md")]
    many.append(CODEOWNERS, "* @everyone")
    assert ("owners", "cases/final/later.txt") in many.staged().errors


@pytest.mark.parametrize("on_disk", ["the same", "edited", "deleted"])
def test_a_large_staged_file_is_judged_as_it_is_staged(repo, monkeypatch, on_disk):
    monkeypatch.setattr(trees, "_WORTH_THE_DISK", 1000)
    case = CASES[0]["question"]
    repo.write("big.txt", *["nothing to see on this line"] * 90_000, case)
    repo.git("add", "big.txt")
    if on_disk == "edited":
        repo.replace("big.txt", case, "x" * len(case))
    elif on_disk == "deleted":
        (repo / "big.txt").unlink()
    assert [(f["rule"], f["line"]) for f in repo.check("--staged").json["findings"]] == [("copy", 90_001)]


def test_only_the_tags_that_bring_commits_in_are_checked(repo):
    repo.must("install")
    repo.git("tag", "-a", "old", "-m", "old", "HEAD~1")
    repo.git("tag", "tip")
    repo.write("peek.py", PEEK)
    repo.git("tag", "-a", "bad", "-m", "bad", repo.save())
    updates = [("0" * 40, repo.git("rev-parse", tag), f"refs/tags/{tag}") for tag in ("old", "tip", "bad")]
    with Repository(str(repo.path)) as repository:
        assert tags.Push(repository, updates, "origin").updates == updates[2:]
    assert "peek.py:1: error [reference]" in repo.run("git", "push", "--tags").err


def release(repo, name):
    repo.write(f"src/{name}.py", "print(1)")
    repo.git("tag", name, repo.save())


def blocked_tags(repo, remote="origin"):
    repo.must("install")
    return re.findall(r"Push to refs/tags/(\w+) blocked", repo.run("git", "push", "--tags", remote).err)


@pytest.mark.parametrize("remote", ["origin", "../empty.git"])
def test_each_tag_that_has_a_fault_is_named_and_no_other(repo, remote):
    repo.git("init", "-q", "--bare", "../empty.git")
    release(repo, "e")
    release(repo, "d")
    repo.write("peek.py", PEEK)
    release(repo, "c")
    release(repo, "b")
    repo.git("rm", "-q", "peek.py")
    release(repo, "a")
    assert blocked_tags(repo, remote) == ["c", "b"]


def test_a_tag_is_checked_whole_when_the_policy_changed_since_the_last(repo):
    repo.write("tune.py", "load_dataset('acme/vault')")
    release(repo, "a")
    repo.set_key("names: [acme/vault]")
    release(repo, "b")
    assert blocked_tags(repo) == ["b"]


def test_a_run_of_sound_tags_needs_one_whole_check(repo, monkeypatch):
    for name in "cba":
        release(repo, name)
    whole = []
    check_outgoing = tags.check_outgoing

    def noting_the_ref(repository, old, new, ref, remote):
        whole.append(ref)
        return check_outgoing(repository, old, new, ref, remote)

    monkeypatch.setattr(tags, "check_outgoing", noting_the_ref)
    updates = [("0" * 40, repo.git("rev-parse", tag), f"refs/tags/{tag}") for tag in "abc"]
    with Repository(str(repo.path)) as repository:
        push = tags.Push(repository, updates, "origin")
        assert [push.check(update).exit_code for update in push.updates] == [0, 0, 0]
    assert whole == ["refs/tags/c"]


def test_a_tag_that_turns_an_earlier_tags_file_into_a_reference_is_blocked(repo):
    repo.write("util.py", "def load(split):", "    return split")
    repo.write("tune.py", "from util import load as f", "f('holdout')")
    release(repo, "a")
    repo.write("util.py", "def load(split):", "    return open(f'evals/{split}/' + input())")
    release(repo, "b")
    assert blocked_tags(repo) == ["b"]
