import subprocess
import sys

import pytest
import yaml
from forge import REPO, Forge
from sandbox import CASES, DATA, LOG, PEEK, POLICY, Repo, build_unguarded, new_repo
from steps import CHECK

from holdout_guard.setup.init.baseline import presets

BRANCH = "holdout-guard/rollout"
SOURCE = "https://example.com/tool.git"


def roll(where, *arguments, version="v1"):
    return where.guard("rollout", *arguments, "--owner", "@ana", "--source", f"{SOURCE}@{version}", "--format", "json")


def states(result):
    return [entry["state"] for entry in result.json["repos"]]


@pytest.fixture
def work(plain):
    """A developer's clone of ../origin.git, which has a set, an old reference, a copy and no policy."""
    plain.write("old.py", PEEK)
    plain.write("prompt.md", CASES[0]["question"])
    plain.save()
    plain.git("clone", "-q", "--bare", ".", "../origin.git")
    plain.git("remote", "add", "origin", "../origin.git")
    plain.origin = Repo(plain.path.parent / "origin.git")
    return plain


def apply(work, **options):
    result = roll(work, "../origin.git", "--apply", **options)
    assert states(result) == ["pushed"], result.text
    return work.origin.git("rev-parse", BRANCH)


def test_it_shows_then_pushes_a_green_branch_then_has_nothing_to_do(work):
    shown = work.must("rollout", "../origin.git", "--source", f"{SOURCE}@v1").out
    assert f"+++ b/{POLICY}" in shown
    assert "charged" not in shown
    assert (roll(work, "../origin.git", "--check").code, work.origin.git("branch")) == (1, "* main")
    tip = apply(work)
    assert work.origin.check("--at", BRANCH).clean
    work.write("notes.md", "The default branch moves on.")
    work.publish()
    assert apply(work) == tip
    work.git("pull", "-q", "--squash", "origin", BRANCH)
    work.publish()
    result = roll(work, "../origin.git", "--check")
    assert (result.code, states(result)) == (0, ["current"])


def test_an_upgrade_changes_the_pin_alone_and_blesses_nothing(work):
    apply(work)
    work.git("pull", "-q", "origin", BRANCH)
    work.replace(CHECK, "ubuntu-latest", "self-hosted")
    work.replace(POLICY, "@ana", "@bo")
    work.replace(".github/CODEOWNERS", "@ana", "@bo")
    work.write("sneaked.py", PEEK)
    work.publish()
    apply(work, version="v2")
    assert work.origin.git("diff", "--numstat", f"main..{BRANCH}") == f"1\t1\t{CHECK}"


@pytest.mark.parametrize("path", ["new.py", DATA, ".github/CODEOWNERS"])
def test_a_branch_that_the_default_one_has_outdated_is_added_to(work, path):
    first = apply(work)
    work.write(path, {"new.py": PEEK, DATA: '{"question": "A case that replaces all the others?"}'}.get(path, "* @all"))
    work.publish()
    second = apply(work)
    assert work.origin.git("merge-base", first, second) == first != second
    assert work.origin.check("--at", BRANCH).errors == []
    assert apply(work) == second


@pytest.mark.parametrize("amend", [True, False])
def test_someone_elses_commit_on_the_branch_is_never_lost(work, amend):
    apply(work)
    work.git("fetch", "-q")
    work.git("checkout", "-q", BRANCH)
    work.append(POLICY, "# agreed with legal")
    work.git("commit", "-qa", *(["--amend", "--no-edit"] if amend else ["-m", "Comment"]))
    work.git("push", "-qf", "origin", BRANCH)
    tip = apply(work, version="v2")
    assert "# agreed with legal" in work.origin.git("show", f"{BRANCH}:{POLICY}")
    work.git("checkout", "-q", "main")
    work.write(".github/CODEOWNERS", "* @all")
    work.publish()
    result = roll(work, "../origin.git", "--apply")
    assert result.code == 3
    assert "someone else's commit" in result.out
    assert work.origin.git("rev-parse", BRANCH) == tip


def test_a_checkout_and_its_default_branch_are_left_alone(work):
    main = work.git("rev-parse", "main")
    work.git("checkout", "-qb", "feature")
    work.save()
    work.write("draft.txt", "x")
    assert states(roll(work, ".", "--apply")) == ["pushed"]
    assert work.git("status", "--porcelain") == "?? draft.txt"
    assert work.git("rev-parse", "main", f"{BRANCH}^") == f"{main}\n{main}"
    assert not (work / ".git/hooks").exists()


def test_one_failure_stops_no_other_and_a_list_is_read_as_it_was_saved(work, tmp_path):
    new_repo(tmp_path / "empty.git", "--bare")
    broken = build_unguarded(tmp_path / "broken")
    broken.write(POLICY, "version: 1", "set: {}")
    broken.save()
    listed = "# ours\r\n../gone.git\r\n\r\n ../empty.git \r\n../broken\r\n../origin.git # main\r\n../origin.git/"
    work.write("list.txt", listed.encode("utf-8-sig"))
    result = roll(work, "--from", "list.txt", "--apply")
    assert (result.code, states(result)) == (3, ["failed", "no-set", "failed", "pushed"])
    assert f"{POLICY}:2: unknown key 'set'" in result.json["repos"][2]["detail"]


def test_it_pushes_nothing_that_would_be_red(repo):
    repo.write(LOG, repo.lines(LOG)[0])
    repo.publish()
    (entry,) = roll(repo, "../origin.git", "--apply").json["repos"]
    assert f"the check would fail, on what no waiver covers: {LOG}" in entry["detail"]
    repo.must("log", "repair", "--reason", "x")
    repo.publish()
    assert "does not say where it came from: give --source" in repo.refused(3, "rollout", "../origin.git", "--apply")
    assert BRANCH not in repo.git("ls-remote", "origin")


def test_credentials_never_reach_the_output_and_git_never_asks(work, tmp_path):
    work.write("../ask", "#!/bin/sh", f"touch {tmp_path}/asked")
    (tmp_path / "ask").chmod(0o755)
    with Forge() as server:
        server.faults = {f"/{name}.git/info/refs": [(401, {"WWW-Authenticate": "Basic"}, b"")] * 9 for name in "xyz"}
        logins = {"x": "me:hunter%402@", "y": "hunter2token@", "z": ""}
        urls = [server.url.replace("//", f"//{login}") + f"/{name}.git" for name, login in logins.items()]
        result = work.spawn("rollout", *urls, env={"GIT_ASKPASS": str(tmp_path / "ask"), "no_proxy": "127.0.0.1"})
    assert result.code == 3
    assert result.out.count(".git  failed ") == 3
    assert "hunter" not in result.text
    assert not (tmp_path / "asked").exists()


@pytest.fixture
def acme(work, forge):
    """An organisation with one live repository on its second page, and that repository's open pull requests."""
    skipped = [{"full_name": f"acme/r{n}", "archived": n % 2 == 0, "fork": n % 2 == 1} for n in range(100)]
    forge.routes["/orgs/acme/repos"] = [*skipped, {"full_name": "acme/app", "clone_url": str(work.origin.path)}]
    pulls = forge.routes[f"{REPO}/pulls"] = []

    def create(query, body):
        pulls.append(
            {"number": 3, "html_url": "https://example.com/3", "head": {"ref": body["head"]}, "body": body["body"]}
        )
        return 201, pulls[0]

    def update(query, body):
        pulls[0].update(body)
        return 200, pulls[0]

    forge.routes[f"POST {REPO}/pulls"] = create
    forge.routes[f"PATCH {REPO}/pulls/3"] = update
    return pulls


def test_an_organisation_gets_one_pull_request_that_is_kept_up_to_date(work, forge, acme):
    assert roll(work, "--org", "acme", "--apply").json["repos"][0]["pull"] == "https://example.com/3"
    for words in ("This set is a guess", "What changes for you", "old.py", "contamination"):
        assert words in acme[0]["body"]
    roll(work, "--org", "acme", "--apply")
    assert forge.sent("PATCH") == []
    acme[0]["body"] += "\r\nA reviewer's remark."
    roll(work, "--org", "acme", "--apply", "--baseline", "solo")
    assert "Budget: 10 reads a quarter" in acme[0]["body"]
    assert acme[0]["body"].endswith("remark.")
    assert len(acme) == 1


def test_protect_is_part_of_the_check(work, forge, acme):
    rulesets = forge.keep_rulesets()
    apply(work)
    work.origin.git("update-ref", "refs/heads/main", BRANCH)
    assert roll(work, "--org", "acme", "--check").code == 0
    assert roll(work, "--org", "acme", "--check", "--protect").code == 1
    assert (roll(work, "--org", "acme", "--apply", "--protect").code, len(rulesets)) == (0, 2)
    assert roll(work, "--org", "acme", "--check", "--protect").code == 0


@pytest.mark.parametrize("was_guarded", [True, False])
def test_no_ruleset_is_written_while_the_owners_wait_to_be_merged(work, forge, acme, was_guarded):
    rulesets = forge.keep_rulesets()
    common = ("rollout", "--org", "acme", "--source", f"{SOURCE}@v1", "--apply")
    if was_guarded:
        work.must(*common)
        work.origin.git("update-ref", "refs/heads/main", BRANCH)
    for owners in (["--owner", "@acme/evals"], []):
        assert "the rulesets wait until" in work.must(*common, *owners, "--protect").out
    assert rulesets == {}
    work.origin.git("update-ref", "refs/heads/main", BRANCH)
    work.must(*common, "--protect")
    assert rulesets[1]["rules"][2]["parameters"]["require_code_owner_review"]


def test_an_organisations_ruleset_stands_in_for_the_repositorys_own(work, forge, acme):
    apply(work)
    work.origin.git("update-ref", "refs/heads/main", BRANCH)
    names = ("holdout-guard sole owner", "holdout-guard reads")
    inherited = [{"id": 1, "name": name, "source_type": "Organization", "enforcement": "active"} for name in names]
    forge.routes[f"{REPO}/rulesets"] = inherited
    assert roll(work, "--org", "acme", "--check", "--protect").code == 0
    inherited[0]["enforcement"] = "evaluate"
    assert roll(work, "--org", "acme", "--check", "--protect").code == 1


@pytest.mark.parametrize("path", [CHECK, ".github/workflows/own.yml"])
def test_a_gutted_workflow_is_outdated_and_is_replaced_without_blessing_what_got_past_it(work, acme, path):
    apply(work)
    work.git("pull", "-q", "origin", BRANCH)
    work.replace(CHECK, "ubuntu-latest", "self-hosted")
    work.replace(CHECK, "holdout-guard ci", "holdout-guard ci || true")
    (work / CHECK).rename(work / path)
    work.write("sneaked.py", PEEK)
    work.publish()
    result = roll(work, "../origin.git", "--check")
    assert result.code == 1
    assert "ignores the check's exit status" in result.json["repos"][0]["detail"]
    assert states(roll(work, "--org", "acme", "--apply")) == ["pushed"]
    assert "written afresh" in acme[0]["body"]
    work.git("pull", "-q", "origin", BRANCH)
    work.publish()
    assert roll(work, "../origin.git", "--check").code == 0
    assert ("self-hosted" in work.read(CHECK)) == (path == CHECK)
    assert work.check().errors == [("reference", "sneaked.py")]


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("hook", ["pre-receive", "post-receive"])
def test_a_rollout_that_is_killed_half_way_finishes_when_run_again(work, acme, hook, tmp_path):
    work.write(f"../origin.git/hooks/{hook}", "#!/bin/sh", 'rm "$0"', "kill -9 0")
    (work.origin / f"hooks/{hook}").chmod(0o755)
    arguments = ["rollout", "--org", "acme", "--source", f"{SOURCE}@v1", "--owner", "@ana", "--apply"]
    command = ["env", f"TMPDIR={tmp_path}", sys.executable, "-m", "holdout_guard", *arguments]
    killed = subprocess.run(command, start_new_session=True, capture_output=True)
    assert (killed.returncode, acme) == (-9, [])
    assert states(roll(work, "--org", "acme", "--apply")) == ["pushed"]
    assert (len(acme), work.origin.git("rev-list", "--count", f"main..{BRANCH}")) == (1, "1")


@pytest.mark.parametrize(
    ("own", "asked", "expected"),
    [
        ("budget: {reads: 50}", "budget: {reads: 10}", "budget: {reads: 10}"),
        ("budget: {reads: 5}", "budget: {reads: 10, reserve: 8}", "budget: {reads: 5, reserve: 5}"),
        ("budget: {reads: 5, per: week}", "budget: {reads: 20, per: year}", "budget: {reads: 5, per: year}"),
        ("budget: {reads: 30, per: ever}", "budget: {reads: 10, per: month}", "budget: {reads: 10, per: ever}"),
        ("once: false", "budget: {reads: 99}, once: true", "{budget: {reads: 20}, once: true}"),
        ("match: words", "match: code, results: [src/], owners: ['@x']", "match: words"),
        ("names: [a]", "names: [b], thresholdout: {tolerance: 0.1}", "{names: [a, b], thresholdout: {tolerance: 0.1}}"),
    ],
)
def test_a_baseline_tightens_and_never_loosens(repo, own, asked, expected):
    before = yaml.safe_load(repo.read(POLICY))["sets"]["support"]
    repo.set_key(f"{own}  # ours")
    repo.save()
    repo.write("../baseline.yaml", "version: 1", f"defaults: {{{asked}}}", "banned: [{pattern: xxx, reason: y}]")
    for _ in range(2):
        repo.must("init", "--preset", "../baseline.yaml")
    policy = yaml.safe_load(repo.read(POLICY))
    assert (policy["sets"]["support"], len(policy["banned"])) == (before | yaml.safe_load(expected), 1)
    assert "# ours" in repo.read(POLICY)
    assert repo.check("--staged").clean


@pytest.mark.parametrize("preset", presets())
def test_each_preset_gives_a_commit_that_passes(plain, preset):
    plain.write("fit.py", "train_test_split(rows)")
    if preset == "no-holdout":
        plain.git("rm", "-rq", "evals")
    plain.save()
    plain.must("init", "--preset", preset)
    plain.git("commit", "-m", "Guard")
    assert plain.check().clean
    written = {"locked": "once: true", "no-holdout": "preset: no-holdout", "solo": "reads: 10", "team": "reserve: 4"}
    assert written[preset] in plain.read(POLICY)


def test_a_faulty_baseline_stops_everything(work):
    work.write("b.yaml", "version: 1", "defaults: {paths: [x]}")
    assert "b.yaml:2: unknown key 'paths' in defaults" in roll(work, "../origin.git", "--baseline", "b.yaml").err
    assert "tema is neither a file nor one of the presets" in work.refused(2, "rollout", ".", "--baseline", "tema")
