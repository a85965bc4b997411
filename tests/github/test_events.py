"""Each event of GitHub Actions, and what `ci` writes for it."""

import copy
import json
import sys

import jsonschema
import published
import pytest
from forge import REPO, ZEROS
from sandbox import DATA, LOG, PEEK, Repo, new_repo

ITERATE = "evals/iterate.py"


def branch(repo, *lines, name="topic"):
    repo.git("checkout", "-qb", name)
    repo.append(ITERATE, *lines)
    return repo.save()


def test_a_stale_base_does_not_blame_the_pull_request(repo, actions):
    old = repo.git("rev-parse", "main")
    branch(repo, "x = 1")
    repo.git("checkout", "-q", "main")
    repo.write("theirs.py", PEEK)
    repo.replace(DATA, "twice", "thrice")
    repo.write(LOG, *repo.lines(LOG)[:-1])
    repo.save()
    actions.open_pull(base=old)
    result = actions.ci()
    assert (result.code, sorted(result.warnings)) == (0, [("freeze", DATA), ("log", LOG), ("reference", "theirs.py")])


def test_a_pull_request_whose_own_head_is_checked_out(repo, actions):
    branch(repo, PEEK)
    actions.event("pull_request", "refs/pull/7/merge", action="opened", pull_request=actions.pull("contributor"))
    assert actions.ci().errors == [("reference", ITERATE)]


def test_a_forks_force_push_may_not_lose_a_read(repo, actions):
    repo.git("checkout", "-qb", "topic")
    repo.log()
    before = repo.save()
    repo.git("checkout", "-q", "main")
    repo.git("branch", "-qD", "topic")
    branch(repo, "x = 1")
    actions.open_pull(before=before)
    assert actions.ci().errors == [("log", LOG)]


def test_a_new_branch_starts_at_its_merge_base(repo, actions):
    repo.write("old.py", PEEK)
    repo.publish()
    branch(repo, "x = 1")
    actions.pushed("contributor", ZEROS)
    assert (actions.ci().code, actions.ci().warnings) == (0, [("reference", "old.py")])
    repo.append(ITERATE, PEEK)
    repo.save()
    actions.pushed("contributor", ZEROS)
    assert actions.ci().errors == [("reference", ITERATE)]


def test_a_force_push_is_not_blamed_for_the_discarded_tip(repo, actions):
    before = branch(repo, PEEK)
    repo.git("reset", "-q", "--hard", "main")
    repo.save()
    actions.pushed("contributor", before)
    assert actions.ci().clean


def test_a_replaced_tip_is_fetched_and_if_it_cannot_be_that_is_exit_3(repo, actions):
    repo.git("clone", "-q", "../origin.git", "../other")
    other = Repo(repo.path.parent / "other")
    other.log()
    before = other.publish()
    repo.save()
    repo.git("push", "-qf", "origin", "main")
    actions.pushed("eval-owner", before)
    assert actions.ci().errors == [("log", LOG)]
    for unknown in ("1" * 40, "--upload-pack=x"):
        actions.pushed("eval-owner", unknown)
        assert actions.ci().code == 3


def test_every_push_to_the_default_branch_rechecks_the_freeze(repo, actions):
    repo.replace(DATA, "twice", "thrice")
    before = repo.publish()
    repo.publish()
    actions.pushed("contributor", before)
    assert actions.ci().errors == [("freeze", DATA)]


def test_only_the_squash_of_a_pull_request_may_reorder_the_log(repo, actions):
    before = repo.git("rev-parse", "HEAD")
    *older, last = repo.lines(LOG)
    repo.write(LOG, *older, "2020-02-20 on the topic branch", last)
    commit = repo.save()
    repo.git("branch", "topic")
    actions.pushed("eval-owner", before)
    assert actions.ci().errors == [("log", LOG)]
    actions.merged(commit)
    assert actions.ci().clean
    actions.forge.faults[f"{REPO}/commits/{commit}/pulls"] = [(401, {}, b"{}")]
    assert actions.ci().code == 3


def test_an_annotated_tag_and_a_deleted_branch(repo, actions):
    tip = branch(repo, PEEK)
    repo.git("tag", "-a", "v1", "-m", "v1")
    actions.pushed("contributor", ZEROS, "refs/tags/v1", after="v1")
    assert actions.ci().errors == [("reference", ITERATE)]
    actions.event("push", ref="refs/heads/topic", before=tip, after=ZEROS, deleted=True)
    assert actions.ci().clean
    assert "refs/heads/topic was deleted, so there is no tree to check" in actions.ci().json["notes"][0]


@pytest.mark.parametrize("name", ["schedule", "workflow_dispatch", "release"])
def test_other_events_get_the_whole_tree(repo, actions, name):
    repo.append(ITERATE, PEEK)
    repo.publish()
    actions.raw_event(name, "refs/heads/main", {"schedule": "23 5 * * 1"})
    result = actions.ci()
    assert result.errors == [("reference", ITERATE)]
    assert ("names no change that is known here" in result.out) == (name == "release")


@pytest.mark.parametrize("event", ["push", "pull_request", "schedule"])
def test_a_shallow_checkout_is_exit_3(repo, actions, event):
    before = repo.git("rev-parse", "HEAD")
    branch(repo, "x = 1")
    if event == "push":
        actions.pushed("x", before)
    elif event == "pull_request":
        actions.open_pull()
    else:
        actions.event(event)
    repo.git("push", "-q", "origin", "HEAD:refs/heads/run")
    shallow = new_repo(repo.path.parent / "shallow")
    shallow.git("remote", "add", "origin", (repo.path.parent / "origin.git").as_uri())
    shallow.git("fetch", "-q", "--depth=1", "origin", "run")
    result = shallow.guard("ci")
    assert result.code == 3
    assert "fetch-depth: 0" in result.out


def test_no_event_and_a_broken_one(repo, actions):
    assert repo.guard("ci").code == 2
    for name, payload in (("push", {}), ("pull_request", {"pull_request": []}), ("merge_group", [])):
        actions.raw_event(name, "refs/heads/main", payload)
        assert actions.ci().code == 3


@published.needed
@pytest.mark.parametrize("name", ["pull_request", "push", "merge_group", "workflow_dispatch"])
def test_githubs_own_example_events(repo, actions, name):
    base, head = repo.git("rev-parse", "main"), branch(repo, PEEK)
    (examples,) = (hook["examples"] for hook in published.load("examples") if hook["name"] == name)
    assert examples
    for example in copy.deepcopy(examples):
        example["repository"]["default_branch"] = "main"
        if name == "pull_request":
            example["pull_request"]["base"]["sha"], example["pull_request"]["head"]["sha"] = base, head
        if name == "merge_group":
            example[name] |= {"base_sha": base, "head_sha": head}
        example |= {k: sha for k, sha in (("before", base), ("after", head)) if example.get(k, ZEROS) != ZEROS}
        actions.raw_event(name, "refs/heads/topic", example)
        result = actions.ci()
        assert not result.json["unchecked"]
        assert result.errors == ([] if example.get("after") == ZEROS else [("reference", ITERATE)])


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX file names")
def test_a_file_name_stays_text_in_annotations_summary_and_sarif(repo, actions):
    name = "a,line=9:%\n::stop-commands::x <img src=x>|[b](c)##[error].py"
    repo.git("checkout", "-qb", "topic")
    repo.write(name, PEEK)
    repo.save()
    actions.open_pull()
    result = repo.guard("ci", "--sarif", "../out.sarif")
    (command,) = (line for line in result.out.split("\n") if line.lstrip().startswith("::") or "##[" in line)
    assert command.startswith("::error file=a%2Cline=9%3A%25%0A%3A%3Astop-commands%3A%3Ax <img")
    (row,) = (line for line in actions.summary.read_text(encoding="utf-8").split("\n") if "stop-commands" in line)
    assert (row.count("|"), "<img" in row, "[b]" in row) == (5, False, False)
    document = json.loads(repo.read("../out.sarif"))
    location = document["runs"][0]["results"][0]["locations"][0]["physicalLocation"]
    assert location["artifactLocation"]["uri"].startswith("a%2Cline%3D9%3A%25%0A")


@published.needed
def test_the_sarif_fits_its_schema(repo):
    repo.write("peek.py", PEEK)
    repo.set_key("allow: [{path: gone.py, reason: unused}]")
    document = repo.guard("check", "--format", "sarif").json
    assert [result["level"] for result in document["runs"][0]["results"]] == ["error", "warning", "warning"]
    jsonschema.validate(document, published.load("sarif"))


@published.needed
def test_the_descriptions_refuse_what_github_would_not_send():
    with pytest.raises(AssertionError, match="GitHub has no GET /repos/acme/app/nonsense"):
        published.check_exchange("GET", f"{REPO}/nonsense", {}, None, 200, {})
    with pytest.raises(AssertionError, match=r"push\.before cannot be 7"):
        published.check_event("push", {"before": 7})


def test_many_findings_fit_githubs_limits(repo, actions):
    branch(repo, *[PEEK] * 6000)
    actions.open_pull()
    assert repo.guard("ci").out.count("::error ") == 10
    assert "6,000 errors" in actions.summary.read_text(encoding="utf-8")
    assert actions.summary.stat().st_size < 1 << 20


def test_a_server_refuses_a_push_that_skipped_the_hooks(repo):
    Repo(repo.path.parent / "origin.git").must("install")
    repo.log()
    repo.publish()
    for name in ("main", "topic"):
        repo.git("checkout", "-qB", name, "origin/main")
        repo.replace(DATA, "twice", "thrice")
        repo.save()
        refused = repo.run("git", "push", "--no-verify", "origin", name)
        assert (refused.code, f"{DATA}: error [freeze]" in refused.err) == (1, True)
    rewound = repo.run("git", "push", "-f", "--no-verify", "origin", "origin/main~1:main")
    assert (rewound.code, "error [log] the force-push removes or changes 1 line" in rewound.err) == (1, True)
