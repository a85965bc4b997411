"""What `run` does when the data on disk is not the frozen data, or is not there."""

import hashlib
import shutil

import pytest
from reads import python, score, scoring, started, status, with_keys
from sandbox import DATA, LOG, Repo, new_repo, write_cases

SCORE = scoring()[-1]


def outside_git(repo):
    repo.git("rm", "-q", "--cached", DATA)
    repo.write(".gitignore", "cases.jsonl")


def in_dvc(repo):
    outside_git(repo)
    md5 = hashlib.md5((repo / DATA).read_bytes()).hexdigest()
    repo.write(f"{DATA}.dvc", "outs:", f"- md5: {md5}", "  hash: md5", "  path: cases.jsonl")


def in_lfs(repo):
    if not shutil.which("git-lfs"):
        pytest.skip("needs git-lfs")
    repo.git("lfs", "install", "--local", "--skip-repo")
    repo.git("lfs", "track", DATA)
    repo.git("add", "--renormalize", DATA)


@pytest.fixture(params=[lambda repo: None, outside_git, in_dvc, in_lfs], ids=["git", "ignored", "dvc", "lfs"])
def stored(repo, request):
    """The set, with a copy of its data at ../store, from where a command can fetch it."""
    shutil.copy(repo / DATA, repo / "../store")
    request.param(repo)
    repo.git("add", "-A")
    repo.must("freeze", "--reason", "another way to store it")
    repo.publish()
    return repo


def take_away(repo):
    pointer = repo.run("git", "show", f"HEAD:{DATA}").out
    (repo / DATA).unlink()
    if pointer.startswith("version "):
        repo.write(DATA, pointer.encode())


def test_data_that_differs_is_refused_at_no_charge(stored):
    stored.replace(DATA, "twice", "thrice")
    result = score(stored)
    assert result.code == 1
    assert DATA in result.err
    assert started(stored) == 0
    assert status(stored)["used"] == 0


def test_a_run_that_fails_for_want_of_the_data_is_not_charged(stored):
    take_away(stored)
    result = stored.guard("run", "--reason", "x", *python("raise SystemExit(1)"))
    assert result.code == 1
    assert "fetch: evals/holdout/" in result.err
    assert "no charge" in result.err
    assert [status(stored)[key] for key in ("reads", "used")] == [3, 0]


def test_a_command_may_fetch_the_data_and_is_then_charged_even_if_it_fails(stored):
    fetch = f"import shutil; shutil.copy('../store', {DATA!r})"
    for code in (f"{fetch}; raise SystemExit(1)", f"{fetch}; {SCORE}"):
        take_away(stored)
        stored.guard("run", "--reason", "x", *python(code))
    assert (status(stored)["used"], status(stored)["score"]["caveats"]) == (2, [])


def test_a_score_is_unverified_unless_the_data_then_matches(stored):
    stored.must("run", "--reason", "x", *python(f"open({DATA!r}, 'a').write('{{}}'); {SCORE}"))
    assert status(stored)["score"]["caveats"] == ["unverified"]
    take_away(stored)
    assert "unverified" in score(stored).err
    assert status(stored)["used"] == 2


def test_a_run_that_found_no_data_does_not_use_up_once(tmp_path):
    repo = new_repo(tmp_path / "locked")
    write_cases(repo)
    repo.write(".holdout-guard.yaml", "version: 1", "sets: {a: {paths: [evals/holdout/], once: true}}")
    repo.git("add", "-A")
    repo.must("freeze")
    repo.save()
    (repo / DATA).unlink()
    assert repo.guard("run", "--reason", "x", *python("raise SystemExit(5)")).code == 5
    repo.git("checkout", DATA)
    assert [score(repo).code for _ in range(2)] == [0, 1]


def test_a_submodule_is_compared_file_by_file(tmp_path):
    data, repo = new_repo(tmp_path / "data"), new_repo(tmp_path / "app")
    write_cases(data, "cases.jsonl")
    data.save()
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", "../data", "exam")
    repo.write(".holdout-guard.yaml", "version: 1", "sets: {a: {paths: [exam/], log: READS.log, freeze: FREEZE.json}}")
    repo.git("add", "-A")
    repo.must("freeze")
    repo.save()
    assert (score(repo).code, status(repo)["score"]["caveats"]) == (0, [])
    Repo(repo / "exam").replace("cases.jsonl", "twice", "thrice")
    assert (score(repo).code, started(repo)) == (1, 1)


def test_a_dry_run_says_what_a_run_would_and_changes_nothing(repo):
    with_keys(repo, "budget: {reads: 1, shared: true}")
    assert "would start" in score(repo, "--dry-run").out
    assert started(repo) == 0
    assert repo.git("status", "--porcelain") == ""
    assert repo.git("ls-remote", "origin", "*reads") == ""
    score(repo)
    log = repo.read(LOG)
    assert "is spent" in repo.refused(1, "run", "--reason", "x", "--dry-run")
    assert repo.read(LOG) == log


def test_status_and_run_say_when_the_hooks_are_off(repo):
    def warned():
        return ["hooks are off" in result.text for result in (repo.must("status"), score(repo, "--dry-run"))]

    assert warned() == [True, True]
    repo.must("install")
    assert warned() == [False, False]
    repo.git("config", "core.hooksPath", "elsewhere")
    assert warned() == [True, True]
