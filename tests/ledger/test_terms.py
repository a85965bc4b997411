"""A read must be allowed by the working policy, the committed one and the default branch's."""

import pytest
from reads import clone, last_result, python, score, started, status, with_keys
from sandbox import LOG, POLICY

LOOSENINGS = {
    "budget: {reads: 1}": "budget: {reads: 50}",
    "budget: {reads: 2, reserve: 1}": "budget: {reads: 2}",
    "once: true": "once: false",
}


@pytest.mark.parametrize("strict", LOOSENINGS)
def test_a_looser_policy_holds_only_once_it_is_on_the_remotes_default_branch(repo, strict):
    repo.log()
    with_keys(repo, strict)
    repo.replace(POLICY, strict, LOOSENINGS[strict])
    assert "according to the committed policy" in score(repo).err
    repo.save()
    assert "according to the policy on origin/main" in score(repo).err
    assert started(repo) == 0
    repo.publish()
    assert score(repo).code == 0


def test_an_older_commit_has_todays_budget(repo):
    repo.log()
    with_keys(repo, "budget: {reads: 1}")
    repo.git("checkout", "-q", "HEAD~")
    assert (score(repo).code, status(repo)["remaining"]) == (1, 0)
    assert "stricter than yours" in repo.must("status").out


def test_with_no_remote_the_local_default_branch_binds(repo):
    with_keys(repo, "budget: {reads: 0}")
    repo.git("remote", "remove", "origin")
    repo.git("checkout", "-qb", "topic")
    repo.replace(POLICY, "reads: 0", "reads: 9")
    repo.save()
    assert "according to the policy on main" in score(repo).err


def test_a_new_name_and_a_new_log_make_no_new_set(repo):
    repo.log()
    with_keys(repo, "budget: {reads: 1}")
    repo.write(
        POLICY, "version: 1", "sets: {fresh: {paths: [evals/holdout/cases.jsonl], log: x/READS.log, freeze: x/F.json}}"
    )
    repo.git("add", "-A")
    repo.must("freeze")
    repo.save()
    assert (score(repo).code, started(repo)) == (1, 0)


def test_a_default_branch_whose_policy_cannot_be_read_starts_nothing(repo):
    with_keys(repo, "no_such_key: 1")
    repo.git("checkout", "-qb", "topic", "HEAD~")
    assert (score(repo).code, started(repo)) == (3, 0)


@pytest.mark.parametrize("key", ["reveal: score", "thresholdout: {tolerance: 0.01}"])
def test_deleting_a_key_from_the_working_policy_shows_no_more(repo, key):
    with_keys(repo, key)
    repo.replace(POLICY, f"    {key}\n", "")
    result = repo.spawn("run", "--reason", "x", "--dev-score", "0.5", *python("print('case 3 is wrong')"))
    assert (result.code, result.out) == (0, "")


def test_the_metric_cannot_be_picked_by_an_uncommitted_edit(repo):
    with_keys(repo, "metric: acc")
    repo.replace(POLICY, "metric: acc", "metric: f1")
    assert "the metric stays acc" in score(repo, acc=0.5, f1=0.9, n=5).err
    assert last_result(repo)["result"]["score"] == 0.5


def test_a_shared_budget_is_pushed_without_being_asked(repo, monkeypatch):
    with_keys(repo, "budget: {reads: 2, shared: true}")
    other = clone(repo, "other")
    assert "--no-push is not allowed" in score(repo, "--no-push").err
    monkeypatch.setenv("CI", "true")
    assert score(repo).code == 0
    repo.must("log", "add", "--reason", "a look")
    assert "a look" in repo.git("show", f"origin/holdout-guard/reads:{LOG}")
    assert "is spent" in score(other).err
    assert started(repo) == 1


def test_a_shared_budget_with_no_way_to_the_remote_starts_nothing(repo):
    with_keys(repo, "budget: {reads: 2, shared: true}")
    repo.git("remote", "set-url", "origin", "../gone.git")
    assert (score(repo).code, started(repo)) == (3, 0)


@pytest.mark.parametrize("key", ["reveal: score", "budget: {reads: 20, shared: true}"])
def test_giving_up_either_key_is_a_loosening(repo, key):
    with_keys(repo, key)
    repo.replace(POLICY, f"    {key}\n", "")
    result = repo.staged()
    assert ("policy", POLICY) in result.errors + result.warnings
