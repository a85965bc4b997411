"""Gitea rewrites a repository's pre-receive hook, and runs what lies in pre-receive.d."""

from gitea import running_gitea
from sandbox import LOG, PEEK


def test_a_real_gitea_refuses_a_bad_push_after_it_has_rewritten_its_hooks(repo, source, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with running_gitea() as gitea:
        gitea.install(source)
        assert gitea.api("POST", "/user/repos", {"name": "app"}) == 201
        repo.git("remote", "set-url", "origin", gitea.url("app"))
        repo.git("push", "origin", "main")
        assert "runs ours as hooks/pre-receive.d/holdout-guard" in gitea.guard("app", "install")
        gitea.admin("admin", "regenerate", "hooks")
        gitea.guard("app", "doctor")

        repo.write(LOG, *repo.lines(LOG)[:-1])
        repo.save()
        refused = repo.run("git", "push", "origin", "main")
        assert refused.code == 1
        assert f"{LOG}: error [log]" in refused.err.replace(":3:", ":")

        repo.git("checkout", "-qB", "topic", "origin/main")
        repo.log()
        repo.publish()
        gitea.wait_for("/repos/ana/app/branches/topic")
        assert gitea.api("POST", "/repos/ana/app/pulls", {"head": "topic", "base": "main", "title": "Log"}) == 201

        gitea.guard("app", "uninstall")
        repo.write("peek.py", PEEK)
        repo.publish()
