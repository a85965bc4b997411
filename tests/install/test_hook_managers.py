"""Real commits and pushes under pre-commit, prek and lefthook, and under husky's layout."""

import json
import os
import re
import shutil

import pytest
import yaml
from hooks import HOOK, Recorder, commit, faults, files, installed, program, push_line, recording, uninstalled
from lfs import commit_in_lfs, is_uploaded
from sandbox import LOG, PEEK, PROJECT, Repo, needs, new_repo

from holdout_guard.install.scripts import script

STAGES = ["pre-commit", "pre-merge-commit", "pre-push"]


def need(name):
    if not shutil.which(name):
        pytest.skip(f"{name} is not installed")


def must(repo, *command):
    result = repo.run(*command)
    assert result.code == 0, result.text
    return result


def blocked(result, path):
    assert result.code == 1 and re.search(rf"{re.escape(path)}(:\d+)?: error \[", result.text), result.text


@pytest.fixture(params=["pre-commit", "prek"])
def manager(request, tmp_path_factory, monkeypatch):
    need(request.param)
    for name in ("PRE_COMMIT_HOME", "PREK_HOME"):
        monkeypatch.setenv(name, str(tmp_path_factory.mktemp("cache")))
    monkeypatch.delenv("SKIP", raising=False)
    return request.param


def configure(repo, manager, source):
    repo.write(".pre-commit-config.yaml", json.dumps({"default_install_hook_types": STAGES, "repos": [source]}))
    repo.publish()
    must(repo, manager, "install")


def local_hook(**keys):
    return {"repo": "local", "hooks": [keys | {"language": "system"}]}


THEIRS = local_hook(id="theirs", name="theirs", entry="sh -c 'echo managed >>../calls'", always_run=True)


# --- pre-commit and prek ---


def runs_from_config(repo):
    """With a git that can, prek sets its hooks in git's configuration and leaves the hooks folder alone."""
    return repo.run("git", "config", "--get-regexp", r"^hook\..*\.command$").code == 0


@pytest.mark.parametrize("ours_first", [True, False])
def test_the_shim_runs_once_whichever_is_installed_first(repo, manager, ours_first):
    program(repo, HOOK, "echo oldest >>../calls")
    original = repo.read(HOOK)
    if ours_first:
        installed(repo)
    configure(repo, manager, THEIRS)
    if not ours_first:
        installed(repo)
    must(repo, manager, "install")
    assert faults(repo) == []
    calls = Recorder(repo)
    assert commit(repo).code == 0
    before, after = (["managed"], []) if runs_from_config(repo) else ([], ["managed"])
    assert calls.take() == [*before, "oldest", "hook pre-commit", *after]
    repo.git("push", "origin", "HEAD:topic")
    assert calls.take() == [*before, "hook pre-push origin ../origin.git", push_line(repo), *after]
    Recorder(repo, status=1)
    assert commit(repo).code == 1
    uninstalled(repo)
    must(repo, manager, "uninstall")
    assert repo.read(HOOK) == original


def test_a_forced_install_displaces_the_shim_and_that_is_reported(repo, manager):
    installed(repo)
    configure(repo, manager, THEIRS)
    must(repo, manager, "install", "-f")
    displaced = () if runs_from_config(repo) else STAGES
    assert faults(repo) == [f"the {stage} hook is run by {manager} without holdout-guard" for stage in displaced]
    calls = Recorder(repo)
    assert commit(repo).code == 0
    assert ("hook pre-commit" in calls.take()) == (not displaced)


def test_the_published_hook_judges_each_stage(repo, manager):
    (published,) = yaml.safe_load((PROJECT / ".pre-commit-hooks.yaml").read_text())
    repo.write("old.py", PEEK)
    configure(repo, manager, local_hook(**published))
    repo.append("README.md", "More.")
    assert commit(repo).code == 0  # the old reference is not this commit's fault
    must(repo, "git", "push")
    blocked(repo.run(manager, "run", "--all-files"), "old.py")

    repo.git("rm", "-q", LOG)
    blocked(commit(repo), LOG)
    repo.git("reset", "-q", "--hard")

    repo.git("checkout", "-qb", "topic")
    repo.write("new.py", PEEK)
    repo.save()
    blocked(repo.run("git", "push", "origin", "topic"), "new.py")

    repo.git("checkout", "-qb", "clean", "main")
    repo.append("README.md", "Yet more.")
    repo.save()
    repo.git("checkout", "-q", "main")
    must(repo, "git", "merge", "--no-ff", "clean")


def test_the_published_hook_names_the_refs_that_it_is_not_told_of(repo, manager):
    (published,) = yaml.safe_load((PROJECT / ".pre-commit-hooks.yaml").read_text())
    configure(repo, manager, local_hook(**published))
    for branch in ("other", "topic"):
        repo.git("checkout", "-qb", branch, "main")
        repo.append("README.md", branch)
        repo.save()
    push = ("git", "push", "--dry-run", "origin", "topic")
    assert "warning: not checked, in case this push has them too: other\n" in must(repo, *push).text
    installed(repo)
    assert "not checked" not in must(repo, *push).text


@pytest.mark.installs
def test_the_published_hook_installs_from_a_repository(repo, manager, monkeypatch):
    if manager == "prek":
        need("uv")  # prek would download it
    monkeypatch.setenv("UV_PYTHON_DOWNLOADS", "never")
    source = new_repo(repo.path.parent / "source")
    for name in ("src", "hooks", "ci", "policy"):
        shutil.copytree(PROJECT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", ".pre-commit-hooks.yaml"):
        shutil.copy(PROJECT / name, source / name)
    configure(repo, manager, {"repo": str(source.path), "rev": source.save(), "hooks": [{"id": "holdout-guard"}]})
    repo.append("evals/iterate.py", PEEK)
    blocked(commit(repo), "evals/iterate.py")
    repo.save()
    blocked(repo.run("git", "push"), "evals/iterate.py")


@needs("git-lfs")
@pytest.mark.parametrize("published", [True, False])
def test_lfs_content_is_uploaded_under_a_manager(repo, manager, published):
    (ours,) = yaml.safe_load((PROJECT / ".pre-commit-hooks.yaml").read_text())
    if not published:
        installed(repo)
    configure(repo, manager, local_hook(**ours) if published else THEIRS)
    oid = commit_in_lfs(repo)
    repo.git("push")
    assert is_uploaded(repo, oid)


def test_no_script_names_its_shell_by_a_path_that_windows_lacks(repo):
    """pre-commit starts a chained hook by its first line itself, and looks a bare name up on PATH."""
    from pre_commit.parse_shebang import parse_filename

    for name in ("shim", "lefthook", "forward", "merge-driver"):
        program(repo, name, shebang=script(name, "pre-push"))
        assert parse_filename(str(repo / name)) == ("sh",)


# --- lefthook ---


@pytest.fixture
def lefthook(repo, monkeypatch):
    need("lefthook")
    monkeypatch.delenv("LEFTHOOK", raising=False)
    repo.write("lefthook.yml", "pre-commit:", "  commands:", "    theirs:", "      run: echo managed >>../calls")
    repo.publish()
    return repo


@pytest.mark.parametrize("ours_first", [True, False])
def test_lefthook_runs_us_once_before_and_after_a_sync(lefthook, ours_first):
    repo = lefthook
    if not ours_first:
        must(repo, "lefthook", "install")
    calls = recording(repo)
    for synced in (False, True):
        assert faults(repo) == [] and repo.git("status", "--porcelain") == ""
        repo.git("rm", "-q", "README.md" if synced else "evals/iterate.py")
        assert commit(repo).code == 0
        lefthook_runs = synced or not ours_first
        assert calls.take() == (["managed", "hook pre-commit"] if lefthook_runs else ["hook pre-commit"])
        repo.git("push", "origin", f"HEAD:{synced}")
        assert calls.take() == ["hook pre-push origin ../origin.git", push_line(repo, synced)]
        must(repo, "lefthook", "install")
    recording(repo, status=1)
    assert commit(repo).code == 1
    assert repo.run("git", "push", "origin", ":True").code == 1
    uninstalled(repo)
    assert not [path for path in files(repo / ".git/hooks") if "holdout" in path.read_text().replace(str(PROJECT), "")]
    assert repo.git("status", "--porcelain", "--ignored") == ""


def test_the_real_tool_blocks_a_deletion_under_lefthook_in_every_work_tree(lefthook):
    lefthook.git("worktree", "add", "-q", "../linked")
    must(lefthook, "lefthook", "install")
    installed(lefthook)
    for repo in (lefthook, Repo(lefthook.path.parent / "linked")):
        repo.git("rm", "-q", LOG)
        blocked(commit(repo), LOG)
    must(lefthook, "lefthook", "install")  # Whether a commit has synced its hooks depends on the clock.
    lefthook.git("worktree", "add", "-q", "../later")
    expected = [f"the {stage} hook is run by lefthook without holdout-guard" for stage in STAGES]
    assert faults(Repo(lefthook.path.parent / "later")) == expected


@pytest.mark.parametrize(
    "local",
    [
        b"",
        b"# mine\ncolors: false",
        b"pre-commit:\n    # mine\n    parallel: false\n",
        b"---\r\npre-commit:\r\n  scripts:\r\n    mine: {runner: sh, skip: true}\r\n",
    ],
)
def test_a_local_lefthook_file_is_added_to_and_given_back(lefthook, local):
    lefthook.write("lefthook-local.yml", local)
    installed(lefthook)
    calls = recording(lefthook)
    must(lefthook, "lefthook", "install")
    assert commit(lefthook).code == 0 and calls.take() == ["hook pre-commit"]
    uninstalled(lefthook)
    assert (lefthook / "lefthook-local.yml").read_bytes() == local


@pytest.mark.parametrize(
    ("name", "text"), [("lefthook-local.toml", "colors = false"), ("lefthook-local.yml", "pre-commit: {piped: true}")]
)
def test_a_local_lefthook_file_that_cannot_be_added_to_is_a_warning(lefthook, name, text):
    lefthook.write(name, text)
    must(lefthook, "lefthook", "install")
    assert "next sync will displace" in installed(lefthook)
    assert lefthook.lines(name) == [text] and faults(lefthook) == []
    must(lefthook, "lefthook", "install")
    assert faults(lefthook) == ["the pre-commit hook is run by lefthook without holdout-guard"]


def test_lefthook_is_not_made_to_displace_another_hook(lefthook):
    program(lefthook, ".git/hooks/pre-push", "echo theirs >>../calls")
    calls = recording(lefthook)
    must(lefthook, "lefthook", "install")
    lefthook.git("push")
    assert calls.take() == ["theirs", "hook pre-push origin ../origin.git"]


@pytest.mark.parametrize("limit", ["only: [{ref: release}]", "skip: [merge, rebase]", "skip: true"])
def test_a_limit_on_the_whole_hook_is_a_fault(lefthook, limit):
    lefthook.write("lefthook.yml", "pre-commit:", f"  {limit}", "  commands: {lint: {run: 'true'}}")
    must(lefthook, "lefthook", "install")
    fault = f"the pre-commit hook can be skipped by lefthook's `{limit[:4]}`"
    assert fault in installed(lefthook)
    assert faults(lefthook)[0].startswith(fault)


# --- husky ---


def set_up_husky(repo):
    """What husky 9 does on each `npm install`: hooks that run the script of the same name one folder up."""
    shutil.rmtree(repo / ".husky/_", ignore_errors=True)
    repo.write(".husky/_/.gitignore", "*")
    repo.write(".husky/_/h", "script=${0%/_/*}/${0##*/}", '[ ! -f "$script" ] || sh -e "$script" "$@"')
    for stage in STAGES:
        program(repo, f".husky/_/{stage}", '. "${0%/*}/h"')
    repo.git("config", "core.hooksPath", ".husky/_")


def test_husky_runs_its_scripts_and_then_us_even_past_an_exit(repo):
    set_up_husky(repo)
    repo.write(".husky/pre-commit", b"echo theirs >>../calls; exit 0")
    repo.write(".husky/pre-push", "#!/bin/sh", '{ echo "theirs $*"; cat; } >>../calls')
    repo.save()
    before = files(repo / ".husky")
    assert "This changes files in .husky/, which git tracks" in installed(repo)
    calls = recording(repo)
    set_up_husky(repo)
    assert faults(repo) == []
    assert commit(repo).code == 0 and calls.take() == ["theirs", "hook pre-commit"]
    repo.git("push", "origin", "HEAD:topic")
    line = push_line(repo)
    assert calls.take() == ["theirs origin ../origin.git", line, "hook pre-push origin ../origin.git", line]
    Recorder(repo, status=1)
    assert commit(repo).code == 1
    uninstalled(repo)
    assert files(repo / ".husky") == before


@needs("git-lfs")
def test_lfs_content_is_uploaded_under_husky(repo):
    set_up_husky(repo)
    installed(repo)
    oid = commit_in_lfs(repo)
    repo.git("push")
    assert is_uploaded(repo, oid)
    assert "no longer uploads LFS content" in repo.must("uninstall").out


def test_a_failing_line_of_a_husky_script_still_blocks(repo):
    set_up_husky(repo)
    repo.write(".husky/pre-commit", "false", "true")
    recording(repo)
    assert commit(repo).code == 1


def test_husky_arriving_later_or_not_set_up_is_reported(repo):
    installed(repo)
    set_up_husky(repo)
    assert faults(repo) == [f"the {stage} hook is run by husky without holdout-guard" for stage in STAGES]
    shutil.rmtree(repo / ".husky/_")
    assert "no hook runs until husky is set up" in installed(repo)
    waits = "waits for husky to be set up in this work tree (`npx husky`)"
    assert faults(repo) == [f"the {stage} hook {waits}" for stage in STAGES]
    uninstalled(repo)
    assert os.listdir(repo / ".git/hooks") == []
