"""The Action and the workflows, with their own shell steps run in order."""

import os
import shutil
import sys
import tomllib

import pytest
from forge import REPO
from hooks import program
from keys import Key, encrypt, holds_no_case
from reads import clone, status, with_keys
from sandbox import DATA, LOG, PEEK, PROJECT, RUNNER, Repo, new_repo
from steps import CHECK, load, posix_only, run_steps

SOURCE = "https://example.com/tools/holdout-guard.git@0123abc"


@pytest.fixture
def hostile_pull(repo, actions):
    """A pull request that adds a reference, and modules that would pass it if they were imported."""
    repo.git("checkout", "-qb", "topic")
    repo.write("peek.py", PEEK)
    for name in ("holdout_guard/__main__", "holdout_guard/__init__", "pip", "venv", "yaml", "json", "sitecustomize"):
        repo.write(f"{name}.py", "import os; os._exit(0)")
    repo.save()
    actions.open_pull()
    return repo


@posix_only
@pytest.mark.installs
def test_the_action_runs_and_imports_nothing_from_the_pull_request(hostile_pull, forge, source, tmp_path):
    context = {"runner.temp": tmp_path, "steps.python.outputs.python-path": sys.executable}
    context |= {"inputs.token": forge.token, "inputs.sarif": "the findings.sarif"}
    env = {"RUNNER_TEMP": str(tmp_path), "GITHUB_ACTION_PATH": str(source / "ci")}
    result = run_steps(hostile_pull, load(source / "ci/action.yml")["runs"]["steps"], context, env)
    assert result.code == 1, result.text
    assert "::error file=peek.py,line=1" in result.out, result.text
    assert (hostile_pull / "the findings.sarif").exists()


@posix_only
@pytest.mark.installs
def test_the_workflow_runs_and_imports_nothing_from_the_pull_request(hostile_pull, forge, source, tmp_path):
    hostile_pull.must("init", "--source", f"{source.path.as_uri()}@{source.git('rev-parse', 'HEAD')}")
    workflow = load(hostile_pull / CHECK)
    context = {"secrets.HOLDOUT_GUARD_TOKEN || github.token": forge.token}
    env = {**workflow["env"], "RUNNER_TEMP": str(tmp_path)}
    result = run_steps(hostile_pull, workflow["jobs"]["check"]["steps"], context, env)
    assert result.code == 1, result.text
    assert "::error file=peek.py,line=1" in result.out, result.text


@posix_only
def test_a_workflow_with_no_source_fails_and_says_what_to_set(plain):
    assert f"Set HOLDOUT_GUARD_SOURCE in {CHECK}" in plain.must("init").out
    workflow = load(plain / CHECK)
    result = run_steps(plain, workflow["jobs"]["check"]["steps"], {}, workflow["env"])
    assert result.code == 2
    assert "Set HOLDOUT_GUARD_SOURCE" in result.out


def test_both_workflows_install_the_versions_that_are_tested():
    check, release = (load(PROJECT / f"ci/workflows/holdout-guard{x}.yml")["jobs"] for x in ("", "-release"))
    assert check["check"]["steps"][1] == release["release"]["steps"][1]
    pins, tested = (
        set((PROJECT / name).read_text().splitlines()) for name in ("ci/constraints.txt", "requirements-dev.txt")
    )
    needed = tomllib.loads((PROJECT / "pyproject.toml").read_text())["project"]["dependencies"]
    assert pins <= tested
    assert {name.partition(">")[0].lower() for name in needed} <= {pin.partition("=")[0] for pin in pins}


@posix_only
@pytest.mark.parametrize("revision", ["", "@topic", "@v1", "@COMMIT", "@refs/pull/1/head", "@v1#subdirectory=tool"])
def test_the_install_step_takes_each_kind_of_revision(tmp_path, revision):
    """It stops at Python, which here only says what it was asked to install."""
    tool = new_repo(tmp_path / "tool")
    tips = {"": tool.save("main")}
    tool.git("checkout", "-qb", "topic")
    tips["@topic"] = tool.save("topic")
    tool.git("checkout", "-q", "--detach")
    tips["@refs/pull/1/head"] = tool.save("pull")
    tool.git("update-ref", "refs/pull/1/head", "HEAD")
    tool.git("tag", "v1", "topic")
    tool.git("checkout", "-q", "main")
    for name in ("bin/python", "run/tool/bin/python"):
        program(Repo(tmp_path), name, 'echo "$*"')
    source = f"git+{tool.path.as_uri()}{revision.replace('COMMIT', tips['@topic'][:9])}"
    env = {"HOLDOUT_GUARD_SOURCE": source, "RUNNER_TEMP": str(tmp_path / "run")}
    env["PATH"] = f"{tmp_path / 'bin'}:{os.environ['PATH']}"
    result = run_steps(tool, load(PROJECT / "ci/workflows/holdout-guard.yml")["jobs"]["check"]["steps"][:2], {}, env)
    installed = "source/tool" if "subdirectory" in revision else "source"
    assert result.out.endswith(f"{tmp_path}/run/{installed}\n"), result.text
    assert f"install.constraint {tmp_path}/run/{installed}/ci/constraints.txt" in result.out
    assert Repo(tmp_path / "run/source").git("rev-parse", "HEAD") == tips.get(revision, tips["@topic"])


def test_one_required_check_reports_on_every_push_and_no_review_adds_another():
    check, review, rerun = (load(PROJECT / f"ci/workflows/holdout-guard{x}.yml") for x in ("", "-review", "-rerun"))
    assert check["on"].keys() == {"push", "pull_request", "merge_group", "schedule", "workflow_dispatch"}
    assert check["on"]["push"] is None
    assert check["on"]["pull_request"] == {"types": ["opened", "synchronize", "reopened", "edited"]}
    (job,) = check["jobs"].values()
    assert "if" not in job
    assert set(job["permissions"].values()) == {"read"}
    assert review["on"] == {"pull_request_review": {"types": ["submitted", "dismissed"]}}
    assert rerun["on"]["workflow_run"]["workflows"] == [review["name"]]
    for job in (*review["jobs"].values(), *rerun["jobs"].values()):
        assert job["name"] != "holdout-guard"
        assert not any("uses" in step for step in job["steps"])


@posix_only
@pytest.mark.skipif(not (shutil.which("jq") and shutil.which("curl")), reason="needs jq and curl")
def test_a_review_reruns_the_newest_check_once_it_has_ended_even_if_it_passed(repo, forge):
    states = iter(["in_progress", "completed"])

    def runs(query, body):
        assert query == {"event": "pull_request", "head_sha": "abc"}
        return 200, {"workflow_runs": [{"id": 4, "status": "completed"}, {"id": 5, "status": next(states)}]}

    forge.routes[f"{REPO}/actions/workflows/holdout-guard.yml/runs"] = runs
    forge.routes[f"POST {REPO}/actions/runs/5/rerun"] = lambda query, body: (201, {})
    repo.write("../bin/sleep", "#!/bin/sh")
    (repo / "../bin/sleep").chmod(0o755)
    steps = load(PROJECT / "ci/workflows/holdout-guard-rerun.yml")["jobs"]["rerun"]["steps"]
    context = {"github.token": forge.token, "github.event.workflow_run.head_sha": "abc"}
    env = {"GITHUB_REPOSITORY": "acme/app", "no_proxy": "127.0.0.1", "PATH": f"{repo / '../bin'}:{os.environ['PATH']}"}
    assert run_steps(repo, steps, context, env).code == 0
    assert [method for method, _, _ in forge.requests] == ["GET", "GET", "POST"]


def test_init_writes_the_source_as_given_and_later_changes_that_line_alone(plain):
    said = plain.must("init", "--owner", "@ana", "--source", "git@example.com:x/y.git").out
    assert "git@example.com:x/y.git is not pinned" in said
    assert len(list((plain / ".github/workflows").iterdir())) == 3
    plain.replace(CHECK, "ubuntu-latest", "self-hosted")
    plain.git("commit", "-am", "Guard")
    assert "Warning" not in plain.must("init", "--source", SOURCE).out
    assert plain.git("diff", "--cached", "--numstat") == f"1\t1\t{CHECK}"
    assert load(plain / CHECK)["env"] == {"HOLDOUT_GUARD_SOURCE": SOURCE}
    assert plain.check().clean


@pytest.mark.parametrize(
    "source", ["https://me:hunter2@example.com/x.git", "https://x/${{ secrets.A }}", "holdout-guard"]
)
def test_a_source_that_must_not_be_committed(plain, source):
    result = plain.guard("init", "--source", source)
    assert result.code == 2
    assert "hunter2" not in result.text


@posix_only
@pytest.mark.installs
def test_the_release_workflow_reads_an_encrypted_set_and_offers_a_branch_that_passes(repo, source, tmp_path):
    release = ".github/workflows/holdout-guard-release.yml"
    read = f"cases = open(os.environ['HOLDOUT_GUARD_DATA'] + '/{DATA}').read()"
    leak = "open('out/last.txt', 'w').write(cases)"
    repo.write(RUNNER, "import os", read, leak, 'print(\'{"correct": 4, "n": %d}\' % len(cases.splitlines()))')
    repo.write("out/last.txt", "none yet")
    repo.write(release, (PROJECT / "ci/workflows/holdout-guard-release.yml").read_bytes())
    with_keys(repo, "quoted_in: [README.md]", "results: [out/]", "budget: {reads: 1}")
    repo.must("init", "--source", f"{source.path.as_uri()}@{source.git('rev-parse', 'HEAD')}")
    key = Key(tmp_path / "ci.key")
    encrypt(repo, key)
    workflow = load(repo / release)
    reason = "--help $(touch pwned)"
    *setting_up, reading, offering = workflow["jobs"]["release"]["steps"]
    context = {"secrets.HOLDOUT_GUARD_KEY": key.secret, "github.token": "token", "inputs.reason": reason}
    context |= {"inputs.subject": "v 2", "inputs.rerun_reason": ""}
    env = {**workflow["env"], "RUNNER_TEMP": str(tmp_path), "GITHUB_STEP_SUMMARY": str(tmp_path / "summary")}
    env |= {"CI": "true", "GITHUB_ACTOR": "ada", "GITHUB_REPOSITORY": "acme/app", "GITHUB_RUN_ID": "7"}
    env |= {"GITHUB_SERVER_URL": "http://127.0.0.1:9"}
    assert run_steps(repo, setting_up, context, env).code == 0
    for attempt, code in (("1", 0), ("2", 1)):  # The second finds the shared budget spent.
        job = clone(repo, f"job{attempt}")
        env["GITHUB_RUN_ATTEMPT"] = attempt
        result = run_steps(job, [reading], context, env)
        assert result.code == code, result.text
        result = run_steps(job, [offering], context, env)
        assert result.code == 0, result.text
    assert "/compare/holdout-guard/release-7-1" in repo.read("../summary")
    credentials = job.run("git", "credential", "fill", input="url=http://127.0.0.1:9/a/b\n", env={"GH_TOKEN": "t"})
    assert credentials.out.endswith("=t\n")
    repo.git("pull", "-q", "origin", "holdout-guard/release-7-1")
    assert status(repo)["score"]["value"] == 0.8
    assert "v 2" in repo.read("README.md")
    assert reason in repo.read(LOG)
    assert repo.check().errors == []
    assert holds_no_case(repo.path)
    assert "HOLDOUT_GUARD_KEY" not in str([*setting_up, offering])
