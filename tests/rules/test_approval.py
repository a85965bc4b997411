import pytest
from forge import PULL, REPO, ZEROS, Actions
from sandbox import CODEOWNERS, LOG, POLICY, RUNNER

TEAM = "/orgs/acme/teams/evals"
UNAPPROVED = [("approval", LOG)]


@pytest.fixture
def topic(repo):
    repo.git("checkout", "-qb", "topic")
    repo.log()
    repo.save()
    return repo


def owned_by(repo, *owners):
    repo.git("checkout", "-q", "main")
    repo.replace(CODEOWNERS, "@eval-owner", " ".join(owners))
    repo.replace(POLICY, "@eval-owner", '", "'.join(owners))
    repo.save()


def test_only_guarded_paths_need_approval_and_no_call_is_made_for_others(repo, actions):
    repo.git("checkout", "-qb", "topic")
    repo.append("README.md", "More.")
    repo.save()
    actions.open_pull()
    assert actions.ci().clean
    assert actions.forge.requests == []


def test_the_message_names_who_can_approve_which_path(topic, actions):
    actions.open_pull()
    actions.review("bystander")
    result = actions.ci()
    assert result.errors == UNAPPROVED
    assert "ask @eval-owner to approve" in result.json["findings"][0]["fix"]
    actions.review("Eval-Owner")
    assert actions.ci().clean


@pytest.mark.parametrize(
    ("states", "code"),
    [
        (["APPROVED", "COMMENTED"], 0),
        (["APPROVED", "PENDING"], 0),
        (["CHANGES_REQUESTED", "APPROVED"], 0),
        (["APPROVED", "CHANGES_REQUESTED"], 1),
        (["APPROVED", "DISMISSED"], 1),
        (["COMMENTED"], 1),
    ],
)
def test_an_owners_latest_deciding_review_decides(topic, actions, states, code):
    actions.open_pull()
    actions.review(None)
    for state in states:
        actions.review("eval-owner", state)
    assert actions.ci().code == code


def test_every_page_of_reviews_is_read(topic, actions):
    actions.open_pull()
    actions.review("eval-owner")
    actions.reviews += [{**actions.reviews[0], "state": "COMMENTED"}] * 230
    assert actions.ci().clean
    actions.review("eval-owner", "CHANGES_REQUESTED")
    assert actions.ci().errors == UNAPPROVED


def test_an_author_cannot_approve_unless_they_are_the_only_owner(topic, actions):
    actions.open_pull("eval-owner")
    assert "the author, @eval-owner, is their only owner" in actions.ci().json["notes"][0]
    owned_by(topic, "@eval-owner", "@second")
    actions.open_pull("eval-owner")
    actions.review("eval-owner")
    assert actions.ci().errors == UNAPPROVED


def test_an_approval_with_no_commit_or_no_write_access_does_not_count(topic, actions):
    actions.open_pull()
    actions.review("eval-owner", commit=None)
    assert actions.ci().errors == UNAPPROVED
    actions.review("eval-owner")
    actions.forge.routes[f"{REPO}/collaborators/eval-owner/permission"] = {"permission": "read"}
    assert "no write access" in actions.ci().json["findings"][0]["message"]


@pytest.mark.parametrize(("path", "code"), [(RUNNER, 1), ("README.md", 0)])
def test_an_approval_goes_stale_when_a_guarded_path_changes(topic, actions, path, code):
    actions.review("eval-owner")
    topic.append(path, "# more")
    topic.save()
    actions.open_pull()
    result = actions.ci()
    assert (result.code, f"@eval-owner's approval is stale: {path} changed after it" in result.out) == (
        code,
        bool(code),
    )


@pytest.mark.parametrize("update", [["merge", "main", "-m", "merge"], ["rebase", "main"]])
def test_an_approval_survives_taking_in_the_base_branch(topic, actions, update):
    topic.must("install")
    topic.append(POLICY, "# from topic")
    topic.save()
    actions.review("eval-owner")
    topic.git("checkout", "-q", "main")
    topic.log()
    topic.write(POLICY, "# from main", *topic.lines(POLICY))
    topic.save()
    topic.git("checkout", "-q", "topic")
    topic.git(*update)
    actions.open_pull()
    assert actions.ci().clean


def test_an_approval_does_not_cover_a_merge_that_reverts_the_base(topic, actions):
    actions.review("eval-owner")
    topic.git("checkout", "-q", "main")
    topic.append(RUNNER, "# fixed on main")
    topic.save()
    topic.git("checkout", "-q", "topic")
    topic.git("merge", "-s", "ours", "main", "-m", "merge")
    actions.open_pull()
    assert ("approval", RUNNER) in actions.ci().errors


def test_a_reviewed_commit_is_fetched_and_if_it_cannot_be_that_is_exit_3(topic, actions):
    topic.git("push", "-q", "origin", "topic:refs/heads/kept")
    actions.review("eval-owner")
    topic.git("commit", "--amend", "-qm", "reworded")
    topic.git("update-ref", "-d", "refs/remotes/origin/kept")
    topic.git("reflog", "expire", "--expire=now", "--all")
    topic.git("gc", "-q", "--prune=now")
    assert topic.run("git", "cat-file", "-e", actions.reviews[0]["commit_id"]).code
    actions.open_pull()
    assert actions.ci().clean
    actions.reviews[0]["commit_id"] = "1" * 40
    assert actions.ci().code == 3


def test_a_pull_request_cannot_choose_its_judge(topic, actions):
    for path in (POLICY, CODEOWNERS):
        topic.replace(path, "@eval-owner", "@friend")
    topic.log("retire")
    topic.append(RUNNER, "# more")
    topic.write(".github/workflows/x.yml", "run: holdout-guard ci || true")
    topic.save()
    actions.open_pull()
    actions.review("friend")
    assert {path for _, path in actions.ci().errors} == {POLICY, CODEOWNERS, LOG, RUNNER, ".github/workflows/x.yml"}


def test_without_a_valid_base_policy_the_heads_stands_in(repo, actions):
    good = repo.read(POLICY)
    repo.write(POLICY, "nonsense")
    repo.save()
    repo.git("checkout", "-qb", "topic")
    repo.write(POLICY, good)
    repo.save()
    actions.open_pull()
    assert actions.ci().errors == [("approval", POLICY)]


def test_teams(topic, actions):
    owned_by(topic, "@acme/evals")
    actions.open_pull()
    assert actions.ci().errors == UNAPPROVED
    actions.review("teammate")
    unreadable = actions.ci()
    assert (unreadable.code, "Members: read" in unreadable.out) == (3, True)
    actions.forge.routes[TEAM] = {"slug": "evals"}
    assert actions.ci().errors == UNAPPROVED
    actions.forge.routes[f"{TEAM}/memberships/teammate"] = {"state": "pending"}
    assert actions.ci().errors == UNAPPROVED
    actions.forge.routes[f"{TEAM}/memberships/teammate"] = {"state": "active"}
    assert actions.ci().clean


def test_an_unreadable_team_does_not_matter_once_a_named_owner_approves(topic, actions):
    owned_by(topic, "@acme/evals", "@eval-owner")
    actions.open_pull()
    actions.review("bystander")
    actions.review("eval-owner")
    assert actions.ci().clean


@pytest.mark.parametrize("required", [True, False])
@pytest.mark.parametrize("kind", ["ruleset", "classic"])
def test_an_unreadable_team_is_left_to_github_only_where_it_is_the_gate(topic, actions, kind, required):
    owned_by(topic, "@acme/evals")
    actions.open_pull()
    actions.review("teammate")
    if kind == "ruleset":
        rule = {"type": "pull_request", "parameters": {"require_code_owner_review": required}}
        actions.forge.routes[f"{REPO}/rules/branches/main"] = [rule]
    else:
        reviews = {"require_code_owner_reviews": required}
        actions.forge.routes[f"{REPO}/branches/main/protection"] = {"required_pull_request_reviews": reviews}
    result = actions.ci()
    assert (result.code, "left to GitHub" in result.out) == (0 if required else 3, required)


@pytest.mark.parametrize("forge", [None, "enterprise"], indirect=True)
@pytest.mark.parametrize("rule", [{"requiresCodeOwnerReviews": True}, {"requiresCodeOwnerReviews": False}, None])
def test_classic_protection_that_the_token_may_not_read_is_asked_of_graphql(topic, actions, rule):
    owned_by(topic, "@acme/evals")
    actions.open_pull()
    actions.review("teammate")
    actions.forge.routes[f"{REPO}/branches/main/protection"] = lambda *_: (403, {})
    actions.forge.routes["POST /graphql"] = {"data": {"repository": {"ref": {"refUpdateRule": rule}}}}
    assert actions.ci().code == (0 if rule and rule["requiresCodeOwnerReviews"] else 3)
    assert actions.forge.sent("POST")[0][1]["variables"] == {"owner": "acme", "name": "app", "ref": "refs/heads/main"}


def test_the_change_that_adopts_a_teams_set_passes_with_a_warning(plain, forge, monkeypatch):
    actions, before = Actions(plain, forge, monkeypatch), plain.git("rev-parse", "HEAD")
    plain.git("checkout", "-qb", "topic")
    plain.must("init", "--owner", "@acme/evals")
    plain.save()
    actions.open_pull()
    assert actions.ci().code == 1
    actions.review("teammate")
    for _ in ("the pull request", "the push of its merge"):
        result = actions.ci()
        assert (result.code, {rule for rule, _ in result.warnings}) == (0, {"approval"})
        plain.git("checkout", "-qB", "main")
        actions.merged(plain.git("rev-parse", "HEAD"))
        actions.pushed("contributor", before)


def test_an_owner_named_by_address(topic, actions):
    owned_by(topic, "ana@example.com")
    actions.open_pull()
    actions.review("ana")
    assert actions.ci().code == 3
    commit = {"commit": {"author": {"email": "Ana@example.com"}}, "author": {"login": "other"}}
    actions.forge.routes[f"{REPO}/commits"] = [commit]
    assert actions.ci().errors == UNAPPROVED
    commit["author"]["login"] = "ana"
    assert actions.ci().clean
    del actions.forge.routes[f"{REPO}/commits"]
    actions.forge.routes["/users/ana"] = {"email": "ana@example.com"}
    assert actions.ci().clean


@pytest.mark.parametrize("before", ["origin/main", None])
def test_a_direct_push_to_the_default_branch_must_come_from_an_owner(repo, actions, before):
    before = repo.git("rev-parse", before) if before else ZEROS
    repo.log()
    repo.save()
    actions.pushed("contributor", before)
    assert ("approval", LOG) in actions.ci().errors
    actions.pushed("eval-owner", before)
    assert actions.ci().clean


@pytest.mark.parametrize("method", ["merge", "squash", "rebase"])
def test_a_merged_pull_request_must_have_been_approved_and_covers_only_itself(topic, actions, method):
    before = topic.git("rev-parse", "main")
    topic.log()
    topic.save()
    topic.git("checkout", "-q", "main")
    topic.git("merge", "-q", {"merge": "--no-ff", "squash": "--squash", "rebase": "--ff-only"}[method], "topic")
    if method == "squash":
        topic.save()
    actions.merged(*topic.git("rev-list", "--first-parent", "--reverse", f"{before}..").split())
    actions.pushed("contributor", before)
    assert actions.ci().errors == UNAPPROVED
    actions.review("eval-owner")
    assert actions.ci().clean
    topic.log()
    topic.save()
    actions.pushed("contributor", before)
    assert actions.ci().errors == UNAPPROVED


def test_an_open_pull_request_does_not_excuse_a_push(topic, actions):
    before = topic.git("rev-parse", "main")
    actions.review("eval-owner")
    topic.git("checkout", "-qB", "main")
    actions.forge.routes[f"{REPO}/commits/{topic.git('rev-parse', 'HEAD')}/pulls"] = [actions.pull("x", merged_at=None)]
    actions.pushed("contributor", before)
    assert actions.ci().errors == UNAPPROVED


def test_a_force_push_that_discards_a_guarded_change_needs_an_owner(repo, actions):
    repo.append(RUNNER, "# fixed")
    before = repo.publish()
    repo.git("reset", "-q", "--hard", "HEAD~1")
    actions.pushed("contributor", before)
    assert actions.ci().errors == [("approval", RUNNER)]


def test_a_merge_group_answers_for_its_pull_request(topic, actions):
    actions.pull("contributor")
    topic.git("checkout", "-q", "--detach", "main")
    topic.git("merge", "-q", "--squash", "topic")
    head, base = topic.save("Log a read (#7)"), topic.git("rev-parse", "main")
    ref = f"refs/heads/gh-readonly-queue/main/pr-7-{base}"
    group = {"base_sha": base, "head_sha": head, "base_ref": "refs/heads/main", "head_ref": ref}
    actions.event("merge_group", ref, action="checks_requested", merge_group=group)
    assert actions.ci().errors == UNAPPROVED
    actions.review("eval-owner")
    assert actions.ci().clean
    actions.forge.faults[PULL] = [(404, {}, b"{}")]
    assert actions.ci().code == 3
