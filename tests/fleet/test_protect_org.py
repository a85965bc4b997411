import pytest
from sandbox import CODEOWNERS, POLICY, Repo
from steps import CHECK

ORG = "/orgs/acme"


@pytest.fixture
def acme(repo, plain, forge):
    """Three repositories with the workflow, one whose workflow is gutted, and one with no policy."""
    repo.must("init", "--source", "https://example.com/tool.git@v1")
    repo.save()
    clones = {}
    for name, owners in {"pair": '"@a", "@b"', "solo": '"@a"', "nobody": "", "gutted": '"@a", "@b"'}.items():
        repo.git("clone", "-q", ".", f"../{name}")
        clones[name] = clone = Repo(repo.path.parent / name)
        clone.replace(POLICY, '"@eval-owner"', owners)
        if name == "gutted":
            clone.replace(CHECK, "  merge_group:\n", "")
        clone.save()
    clones["site"] = plain
    forge.routes[f"{ORG}/repos"] = [
        {"id": number, "full_name": f"acme/{name}", "clone_url": str(clone.path)}
        for number, (name, clone) in enumerate(clones.items(), 1)
    ]
    return clones


def covered(rulesets):
    active = (ruleset for ruleset in rulesets if ruleset["enforcement"] == "active")
    ids = {ruleset["name"]: ruleset["conditions"]["repository_id"]["repository_ids"] for ruleset in active}
    return {name.removeprefix("holdout-guard").strip(): own for name, own in ids.items()}


@pytest.mark.parametrize("forge", [None, "enterprise"], indirect=True)
def test_each_repository_with_the_workflow_gets_what_its_owners_need_once(acme, forge, tmp_path):
    stored = forge.keep_rulesets(ORG)
    anywhere = Repo(tmp_path)
    shown = anywhere.must("protect", "--org", "acme")
    assert stored == {}
    assert "Left out: acme/gutted" in shown.err
    for _ in range(2):
        anywhere.must("protect", "--org", "acme", "--apply")
    assert (shown.json, forge.sent("PUT")) == ([body for _, body in forge.sent("POST")], [])
    assert covered(stored.values()) == {"": [1], "sole owner": [2], "no owners": [3], "reads": [1, 2, 3]}
    assert [len(ruleset["bypass_actors"]) for ruleset in stored.values()] == [0, 1, 0, 0]
    assert ["pull_request" in str(ruleset["rules"]) for ruleset in stored.values()] == [True, True, False, False]


def test_a_repository_moves_with_its_owners_and_never_loses_its_protection(acme, forge, repo):
    stored = forge.keep_rulesets(ORG)
    repo.must("protect", "--org", "acme", "--apply")
    acme["solo"].replace(POLICY, '"@a"', '"@a", "@b"')
    acme["pair"].git("rm", "-q", CHECK, CODEOWNERS)
    acme["nobody"].write(POLICY, "nonsense")
    for clone in acme.values():
        clone.save()
    assert "Failed: acme/nobody" in repo.refused(3, "protect", "--org", "acme", "--apply")
    assert covered(stored.values()) == {"": [1, 2], "no owners": [3], "reads": [1, 2, 3]}


def test_an_admins_own_choice_of_repositories_is_kept(acme, forge, repo):
    stored = forge.keep_rulesets(ORG)
    repo.must("protect", "--org", "acme", "--apply")
    del stored[1]["conditions"]["repository_id"]
    stored[1]["conditions"]["repository_name"] = {"include": ["ml-*"], "exclude": []}
    repo.must("protect", "--org", "acme", "--apply")
    assert forge.sent("PUT") == []


def test_a_token_that_may_not_is_told_what_it_needs(acme, repo):
    assert "admin:org" in repo.refused(3, "protect", "--org", "acme", "--apply")
