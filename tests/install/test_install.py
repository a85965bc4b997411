"""Installing, running and removing the hooks. Most tests put a recorder in the tool's place, to see each call."""

import itertools
import os
import shutil
import sys

import pytest
from hooks import (
    BARE_PATH,
    HOOK,
    Recorder,
    commit,
    faults,
    files,
    installed,
    program,
    push_line,
    recording,
    uninstalled,
)
from sandbox import LOG, PEEK, Repo

from holdout_guard.cli import hook
from holdout_guard.core.errors import CannotCheck, GuardError, Refused, UsageError
from holdout_guard.git.repository import Repository
from holdout_guard.git.transaction import Transaction
from holdout_guard.install.scripts import script


def test_the_real_tool_blocks_a_commit_with_a_bare_path_and_a_decoy_package(repo):
    installed(repo)
    repo.write("holdout_guard/__init__.py")
    repo.write("holdout_guard/cli.py", "def main(): return 0")
    assert commit(repo, env=BARE_PATH).code == 0
    repo.append("evals/iterate.py", PEEK)
    result = commit(repo, env=BARE_PATH | {"PYTHONPATH": "."})
    assert result.code == 1 and "evals/iterate.py:2: error [reference]" in result.text


def test_commit_merge_and_push_each_call_the_tool(repo):
    calls = recording(repo)
    assert faults(repo) == []
    repo.git("checkout", "-qb", "topic")
    commit(repo)
    repo.git("checkout", "-q", "main")
    repo.git("merge", "--no-ff", "topic")
    repo.git("push", "origin", "HEAD:topic")
    assert calls.take() == [
        "hook pre-commit",
        "hook pre-merge-commit",
        "hook pre-push origin ../origin.git",
        push_line(repo),
    ]


def test_install_is_idempotent_upgrades_and_is_undone_exactly(repo):
    program(repo, HOOK, "true")
    repo.write(".git/info/attributes", b"*.png binary")
    before = files(repo.path)
    installed(repo)
    once = files(repo.path)
    repo.append(HOOK, "# an older version")
    installed(repo)
    assert files(repo.path) == once
    assert str(repo.path) not in repo.read(HOOK) and sys.prefix not in repo.read(HOOK)
    uninstalled(repo)
    assert files(repo.path) == before
    assert "Nothing to remove" in uninstalled(repo)


def test_an_earlier_hook_runs_first_with_the_same_arguments_and_input(repo):
    program(repo, ".git/hooks/pre-push", '{ echo "theirs $*"; cat; } >>../calls')
    calls = recording(repo)
    repo.git("push", "origin", "HEAD:topic")
    line = push_line(repo)
    assert calls.take() == ["theirs origin ../origin.git", line, "hook pre-push origin ../origin.git", line]
    repo.git("push", "origin", "HEAD:topic")
    assert calls.take() == ["theirs origin ../origin.git", "hook pre-push origin ../origin.git"]


@pytest.mark.parametrize(("theirs", "ours"), [("false", 0), ("true", 1)])
def test_either_failure_blocks(repo, theirs, ours):
    (repo / ".git/hooks").mkdir()
    shutil.copy(shutil.which(theirs), repo / HOOK)  # a binary
    recording(repo, ours)
    assert commit(repo).code == 1


def test_an_earlier_hook_keeps_its_name_its_neighbours_and_its_depth(repo):
    repo.write(".git/hooks/library.sh", "word=neighbour")
    program(
        repo,
        HOOK,
        'here=$(dirname "$0"); . "$here/library.sh"; touch "$here/stamp"',
        'echo "$(basename "$0") $word $(cd "$here/../.." && pwd)" >>../calls',
    )
    calls = recording(repo)
    assert commit(repo).code == 0
    assert calls.take() == [f"pre-commit neighbour {repo.path}", "hook pre-commit"]
    assert (repo / ".git/hooks/stamp").exists()
    assert not list((repo / ".git").glob(".holdout-guard*"))


def test_a_linked_hook_still_finds_its_target_which_is_left_alone(repo):
    lines = ["import os, sys", "print(os.path.basename(sys.argv[0]), os.path.realpath(__file__))"]
    program(repo, "tools/dispatch", *lines, shebang=f"#!{sys.executable}")
    (repo / ".git/hooks").mkdir()
    (repo / HOOK).symlink_to("../../tools/dispatch")
    (repo / ".git/hooks/pre-push").symlink_to("nowhere")
    before = files(repo.path)
    installed(repo)
    uninstalled(repo)
    assert files(repo.path) == before
    recording(repo)
    assert f"pre-commit {repo / 'tools/dispatch'}" in commit(repo).text
    repo.git("push")


def test_a_hook_that_was_off_stays_off(repo):
    repo.write(HOOK, "#!/bin/sh", "exit 1")
    assert "stays off, as it is not executable" in installed(repo)
    Recorder(repo)
    assert commit(repo).code == 0


def test_a_hook_written_over_the_shim_is_chained_and_none_is_lost(repo):
    program(repo, HOOK, "echo first >>../calls")
    installed(repo)
    program(repo, HOOK, "echo second >>../calls")
    assert faults(repo) == ["the pre-commit hook is another program's"]
    calls = recording(repo)
    commit(repo)
    assert calls.take() == ["second", "hook pre-commit"]
    assert "echo first" in repo.read(f"{HOOK}.before-holdout-guard.1")


def test_a_wrapper_that_calls_the_shim_does_not_recurse(repo):
    installed(repo)
    (repo / HOOK).rename(repo / f"{HOOK}.mine")
    program(repo, HOOK, 'echo wrapper >>../calls; "$0.mine"')
    calls = recording(repo)
    assert commit(repo).code == 0
    assert calls.take().count("wrapper") == 1


@pytest.mark.parametrize("python", ["deleted", "emptied"])
def test_a_tool_that_is_gone_fails_and_says_what_to_do(repo, python):
    installed(repo)
    program(repo, "../emptied", f'exec "{sys.executable}" -S "$@"')
    repo.git("config", "holdout-guard.python", repo.path.parent / python)
    result = commit(repo, env=BARE_PATH)
    assert result.code == 1 and "holdout-guard install" in result.err and f"delete {HOOK}" in result.err
    assert "pip install" not in result.err
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", BARE_PATH["PATH"])
        (fault,) = faults(repo)
        assert "cannot find holdout-guard" in fault
    program(repo, "../bin/holdout-guard", 'echo "from PATH: $*"')
    result = commit(repo, env={"PATH": f"{repo.path.parent / 'bin'}{os.pathsep}{BARE_PATH['PATH']}"})
    assert result.code == 0 and "from PATH: hook pre-commit" in result.text


def diverge(repo):
    repo.git("checkout", "-qb", "topic")
    repo.log(reason="theirs")
    repo.save()
    repo.git("checkout", "-q", "main")
    repo.log(reason="ours")
    repo.save()


def test_the_driver_is_called_from_a_linked_worktree(repo):
    diverge(repo)
    repo.git("worktree", "add", "-q", "../linked tree", "-b", "linked")
    linked = Repo(repo.path.parent / "linked tree")
    calls = recording(linked)
    linked.git("merge", "topic")
    driver, merge_hook = calls.take()
    assert driver.startswith("log merge ") and driver.endswith(f" {LOG}") and merge_hook == "hook pre-merge-commit"
    assert faults(repo) == []


def test_without_the_tool_the_driver_leaves_a_conflict_that_shows_both_sides(repo):
    diverge(repo)
    installed(repo)
    repo.git("config", "holdout-guard.python", "deleted")
    assert repo.run("git", "merge", "topic", env=BARE_PATH).code == 1
    assert all(word in repo.read(LOG) for word in ("<<<<<<<", '"ours"', '"theirs"'))


def test_odd_log_names_get_the_driver_and_their_lookalikes_do_not(repo):
    logs = ["a b/reads.txt", "x[1]/*.log", 'say "hi"', "#1", "!no", "back\\slash", "café\t.log", "two\nlines"]
    installed(repo, logs)
    assert faults(repo, [*logs, "any/depth/READS.log"]) == []
    assert len(faults(repo, ["x1/a.log", "sub/#1"])) == 2


def test_a_bare_repository_gets_pre_receive_alone(repo):
    origin = Repo(repo.path.parent / "origin.git")
    program(origin, "hooks/pre-receive", "cat >>../calls")
    calls = recording(origin, status=1)
    assert sorted(os.listdir(origin / "hooks")) == ["pre-receive", "pre-receive.before-holdout-guard"]
    assert repo.run("git", "push", "origin", "HEAD:topic").code == 1
    line = f"{'0' * 40} {repo.git('rev-parse', 'HEAD')} refs/heads/topic"
    assert calls.take() == [line, "hook pre-receive", line]
    assert faults(origin) == []


def test_a_bare_repository_takes_no_hook_for_agents(repo):
    origin = Repo(repo.path.parent / "origin.git")
    assert "install --agents" in origin.refused(2, "install", "--agents", "claude")
    assert not (origin / "hooks/pre-receive").exists()


@pytest.mark.parametrize("words", [("check", "--staged"), ("hook", "pre-commit"), ("hook",)], ids=" ".join)
def test_each_quick_command_judges_what_is_staged(repo, monkeypatch, capsys, words):
    repo.write("peek.py", PEEK)
    repo.git("add", "peek.py")
    monkeypatch.chdir(repo.path)
    assert hook.run(list(words)) == 1
    assert "peek.py:1: error [reference]" in "".join(capsys.readouterr())


def test_a_clones_git_directory_is_not_taken_for_a_server(repo):
    with pytest.raises(UsageError):
        installed(Repo(repo / ".git"))


def test_a_local_hooks_path_is_used_and_tracked_changes_are_mentioned(repo):
    program(repo, ".githooks/pre-commit", "git add -A; echo theirs >>../calls")
    repo.save()
    repo.git("config", "core.hooksPath", ".githooks")
    assert "This changes files in .githooks/, which git tracks" in installed(repo)
    calls = Recorder(repo)
    assert commit(repo).code == 0
    assert calls.take() == ["theirs", "hook pre-commit"]
    assert repo.git("status", "--porcelain") == "" and ".holdout-guard-" not in repo.git("ls-files")


@pytest.fixture
def shared(repo, monkeypatch):
    folder = Repo(repo.path.parent / "shared hooks")
    for name in ("pre-commit", "commit-msg", "pre-push"):
        program(folder, name, '{ echo "shared ${0##*/} $#"; cat; } >>../calls')
    config = shutil.copy(os.environ["GIT_CONFIG_GLOBAL"], repo.path.parent)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", config)
    repo.git("config", "--global", "core.hooksPath", folder.path)
    return folder


def test_a_global_hooks_path_is_forwarded_to_and_never_written(repo, shared):
    before = files(repo.path.parent)
    installed(repo)
    installed(repo)
    uninstalled(repo)
    assert files(repo.path.parent) == before
    calls = recording(repo)
    program(shared, "post-commit", "echo added later >>../calls")
    commit(repo)
    assert calls.take() == ["shared pre-commit 0", "hook pre-commit", "shared commit-msg 1", "added later"]
    repo.git("push", "origin", "HEAD:topic")
    assert calls.take().count(push_line(repo)) == 2
    assert faults(repo) == [] and len(os.listdir(shared.path)) == 4


def test_install_follows_a_dropped_global_setting(repo, shared):
    installed(repo)
    moved = Repo(repo.path.rename(repo.path.with_name("moved")))
    assert faults(moved) == [] and not repo.path.exists()
    moved.git("config", "--global", "--unset", "core.hooksPath")
    installed(moved)
    assert faults(moved) == [] and "hooksPath" not in moved.read(".git/config")


def test_missing_names_each_part_that_is_off(repo):
    assert len(faults(repo)) == 5
    installed(repo)
    (repo / HOOK).chmod(0o644)
    repo.append(".git/info/attributes", "*.log merge=union")
    assert faults(repo) == ["the pre-commit hook is not executable", f"{LOG} is not given to the merge driver"]
    installed(repo)
    assert faults(repo) == []
    repo.git("config", "core.hooksPath", "elsewhere")
    assert faults(repo) == [
        f"the {name} hook is not installed (core.hooksPath names elsewhere)"
        for name in ("pre-commit", "pre-merge-commit", "pre-push")
    ]


@pytest.mark.parametrize(
    ("spoil", "error"),
    [
        (lambda repo: repo.git("config", "core.hooksPath", os.devnull), Refused),
        (lambda repo: (repo / ".git/hooks/pre-push").mkdir(), Refused),
        (lambda repo: repo.write(".git/info/attributes", "# >>> holdout-guard", "*.png binary"), Refused),
        (lambda repo: repo.write(".git/config.lock"), CannotCheck),
        (lambda repo: repo.write(".git/info"), OSError),
    ],
    ids=["hooks turned off", "folder for a hook", "half a block", "locked config", "file for a folder"],
)
def test_a_failure_leaves_everything_as_it_was(repo, spoil, error):
    program(repo, HOOK, "true")
    spoil(repo)
    before = files(repo.path), sorted(repo.path.rglob("*"))
    with pytest.raises(error):
        installed(repo)
    assert (files(repo.path), sorted(repo.path.rglob("*"))) == before


@pytest.mark.parametrize("killed", [False, True], ids=["interrupted", "killed"])
@pytest.mark.parametrize(("action", "undo"), [(installed, uninstalled), (uninstalled, installed)])
def test_stopping_after_any_step_loses_no_hook(repo, action, undo, killed):
    program(repo, HOOK, "echo theirs")
    original = files(repo.path)
    installed(repo)
    complete = files(repo.path)
    start, end = (original, complete) if action is installed else (complete, original)
    for last_step in itertools.count(1):
        undo(repo)
        steps = itertools.count(1)

        def replace(source, target, real=os.replace, steps=steps, last_step=last_step):
            real(source, target)
            if next(steps) == last_step:
                raise KeyboardInterrupt

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(os, "replace", replace)
            if killed:
                patch.setattr(Transaction, "on_rollback", lambda *_: None)
            try:
                action(repo)
                break
            except KeyboardInterrupt:
                pass
        assert killed or files(repo.path) == start
        assert "theirs" in repo.run(HOOK, env=BARE_PATH).out
        action(repo)
        assert files(repo.path) == end
    assert last_step > 1


def test_a_transaction_puts_back_files_links_folders_and_settings(repo):
    program(repo, "one", "true")
    (repo / "link").symlink_to("one")
    repo.git("config", "--add", "some.key", "a")
    repo.git("config", "--add", "some.key", "b")
    before, called = files(repo.path), []
    with pytest.raises(GuardError), Repository(str(repo.path)) as repository, Transaction() as transaction:
        transaction.on_rollback(lambda: called.append(True))
        transaction.write(str(repo / "new/deep/file"), b"new")
        transaction.write(str(repo / "link"), b"no longer a link")
        transaction.write(str(repo / "one"), b"changed", 0o600)
        transaction.rename(str(repo / "one"), str(repo / "README.md"))
        transaction.remove(str(repo / LOG))
        transaction.set_config(repository, "some.key", "c")
        transaction.set_config(repository, "other.key", "d")
        raise Refused("no")
    assert files(repo.path) == before and called and not (repo / "new").exists()


@pytest.mark.parametrize("name", ["shim", "husky", "lefthook", "forward", "merge-driver"])
def test_every_script_is_complete_and_parses(repo, name):
    text = script(name, "pre-push")
    assert "@HOOK@" not in text and "@FIND_TOOL@" not in text and "\r" not in text
    assert repo.run("sh", "-n", input=text).code == 0


@pytest.mark.parametrize("how", ["moved", "copied"])
def test_a_moved_or_copied_clone_and_its_work_trees_run_both_hooks(repo, shared, how):
    repo.git("worktree", "add", "-q", "../old")
    calls = recording(repo)
    moved = Repo(shutil.copytree(repo.path, repo.path.with_name("moved"), symlinks=True))
    if how == "moved":
        shutil.rmtree(repo.path)
        moved.git("worktree", "repair")
    else:
        uninstalled(repo)
    moved.git("worktree", "add", "-q", "../new")
    for name in ("moved", "new", "old") if how == "moved" else ("moved", "new"):
        tree = Repo(repo.path.with_name(name))
        assert commit(tree).code == 0
        assert calls.take() == ["shared pre-commit 0", "hook pre-commit", "shared commit-msg 1"]
        assert faults(tree) == []
    uninstalled(Repo(repo.path.with_name("new")))
    assert "holdout-guard/" not in moved.read(".git/config")


def test_a_moved_server_runs_its_hook(repo, shared):
    installed(Repo(repo / "../origin.git"))
    (repo / "../origin.git").rename(repo / "../moved.git")
    repo.write("peek.py", PEEK)
    repo.save()
    assert "peek.py:1: error [reference]" in repo.run("git", "push", "--no-verify", "../moved.git", "main").err
