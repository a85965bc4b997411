"""Our pre-push hook has the place of git-lfs's, so it must upload the content or stop the push."""

import shutil

import pytest
from hooks import installed, program
from lfs import commit_in_lfs, is_uploaded
from sandbox import CASES, PEEK, Repo, needs, new_repo

pytestmark = needs("git-lfs")


def is_pushed(repo):
    return repo.git("rev-parse", "HEAD") in repo.git("ls-remote", "origin")


@pytest.mark.parametrize("setting", [None, "lfs.storage", "core.hooksPath", "an earlier hook"])
def test_content_is_uploaded_when_lfs_is_taken_up_after_install(repo, tmp_path, setting):
    if setting == "an earlier hook":
        program(repo, ".git/hooks/pre-push", "cat >/dev/null # git lfs pre-push")
    elif setting:
        repo.git("config", setting, tmp_path / "elsewhere")
    installed(repo)
    first = commit_in_lfs(repo)
    repo.git("checkout", "-qb", "topic", "origin/main")
    second = commit_in_lfs(repo, "other.bin", "other weights")
    repo.git("push", "origin", "main", "topic")
    assert is_uploaded(repo, first)
    assert is_uploaded(repo, second)
    repo.git("push", "origin", ":topic")


def test_content_is_uploaded_where_there_is_no_policy(tmp_path):
    new_repo(tmp_path / "origin.git", "--bare")
    repo = new_repo(tmp_path / "app")
    repo.git("remote", "add", "origin", "../origin.git")
    installed(repo)
    oid = commit_in_lfs(repo)
    repo.git("push", "origin", "main")
    assert is_uploaded(repo, oid)


def test_content_is_uploaded_once_where_git_lfs_had_its_hook_first(repo):
    oid = commit_in_lfs(repo)
    installed(repo)
    result = repo.run("git", "push", env={"GIT_TRACE": "1"})
    assert result.err.count("run_command: git-lfs pre-push") == 1
    assert is_uploaded(repo, oid)


def test_a_blocked_push_uploads_nothing(repo):
    installed(repo)
    repo.write("peek.py", PEEK)
    oid = commit_in_lfs(repo)
    assert repo.run("git", "push").code == 1
    assert not is_uploaded(repo, oid)


def test_a_failed_upload_stops_the_push(repo):
    installed(repo)
    commit_in_lfs(repo)
    repo.git("config", "lfs.url", (repo.path.parent / "nowhere.git").as_uri())
    assert "git-lfs did not upload" in repo.run("git", "push").err
    assert not is_pushed(repo)


@pytest.mark.parametrize("still_in_use", [True, False])
def test_without_git_lfs_a_push_that_needs_it_is_stopped(repo, tmp_path, still_in_use):
    installed(repo)
    commit_in_lfs(repo)
    if not still_in_use:
        repo.git("reset", "-q", "--hard", "origin/main")
        repo.save()
    (tmp_path / "bin").mkdir()
    for name in ("git", "sh"):
        (tmp_path / "bin" / name).symlink_to(shutil.which(name))
    result = repo.run("git", "push", env={"PATH": str(tmp_path / "bin")})
    assert ("git-lfs is not on PATH" in result.err) == still_in_use
    assert is_pushed(repo) != still_in_use


def test_uninstall_gives_the_hook_to_git_lfs(repo):
    installed(repo)
    oid = commit_in_lfs(repo)
    assert "git-lfs's own hooks" in repo.must("uninstall").out
    repo.git("push")
    assert is_uploaded(repo, oid)


def test_a_mirror_reads_its_own_store(repo):
    commit_in_lfs(repo, "web.txt", CASES[0]["question"])
    repo.git("clone", "-q", "--mirror", ".", "../mirror.git")
    mirror = Repo(repo.path.parent / "mirror.git")
    assert mirror.check("--at", "main", "--rule", "copy").warnings == [("copy", "web.txt")]
    shutil.copytree(repo / ".git/lfs", mirror / "lfs")
    assert mirror.check("--at", "main", "--rule", "copy").errors == [("copy", "web.txt")]
