"""A forge that misbehaves gives exit 3, never a pass, and never gets to see the token leave."""

import time

import pytest
from forge import PULL, Forge, send

from holdout_guard.github import client
from holdout_guard.github.checkout import token_settings

REVIEWS = f"{PULL}/reviews"


@pytest.fixture
def approved(repo, actions):
    repo.git("checkout", "-qb", "topic")
    repo.log()
    repo.save()
    actions.open_pull()
    actions.review("eval-owner")
    actions.pauses = actions.forge.pauses
    return actions


def test_the_headers_that_github_asks_for(approved):
    assert approved.ci().clean
    headers = approved.forge.requests[0][2]
    assert headers["Authorization"] == f"Bearer {Forge.token}"
    assert headers["X-GitHub-Api-Version"] == "2022-11-28"
    assert headers["User-Agent"].startswith("holdout-guard/")


def test_passing_faults_are_retried_after_the_wait_that_is_asked_for(approved):
    spent = {"x-ratelimit-remaining": "0", "x-ratelimit-reset": "1"}
    faults = [(502, {}, b""), (403, {"Retry-After": "7"}, b""), (429, spent, b""), lambda handler: None]
    approved.forge.faults[REVIEWS] = faults
    assert approved.ci().clean
    assert approved.pauses == [0.25, 7, 1, 2]


@pytest.mark.parametrize(
    "fault",
    [
        (401, {}, b'{"message": "Bad credentials %s"}' % Forge.token.encode()),
        (403, {}, b'{"message": "Resource not accessible"}'),
        (403, {}, b'{"message": "You have exceeded a secondary rate limit"}'),
        (403, {"x-ratelimit-remaining": "0", "x-ratelimit-reset": str(int(time.time()) + 9000)}, b""),
        (404, {}, b"{}"),
        (429, {}, b""),
        (200, {}, b"<html>Sign in</html>"),
        (200, {}, b'{"state": "APPROVED"}'),
        (200, {}, b"null"),
        (200, {}, b"[1]"),
        (200, {}, b'[{"user": {"login": "eval-owner"}}]'),
        (200, {}, b'[{"user": "eval-owner", "state": "APPROVED"}]'),
        (200, {"Content-Length": "999"}, b"["),
        (204, {}, b""),
    ],
)
def test_refusals_long_waits_and_nonsense_are_exit_3_at_once(approved, fault):
    approved.forge.faults[REVIEWS] = [fault]
    result = approved.ci()
    assert (result.code, approved.pauses) == (3, [])
    assert Forge.token not in result.text + approved.summary.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "fault", [(500, {}, b""), (302, {"Location": "reviews"}, b""), (200, {"Link": '<reviews>; rel="next"'}, b"[]")]
)
def test_what_never_ends_is_exit_3(approved, fault):
    approved.forge.faults[REVIEWS] = [fault] * 50
    assert approved.ci().code == 3
    assert len(approved.forge.requests) <= 5


@pytest.mark.parametrize("trickles", [True, False])
def test_a_slow_forge_is_given_up_on(approved, monkeypatch, trickles):
    def dawdle(handler):
        if trickles:
            send(handler, 200, {"Content-Length": "100000"}, b"[")
        while not approved.forge.stopping.wait(0.02):
            if trickles:
                handler.wfile.write(b" ")

    monkeypatch.setattr(client, "TIME_LIMIT", 0.3)
    approved.forge.faults[REVIEWS] = [dawdle] * 5
    result = approved.ci()
    assert result.code == 3
    assert f"did not answer GET {REVIEWS}: timed out" in result.out


def test_a_forge_that_is_down(approved, monkeypatch):
    with Forge() as gone:
        monkeypatch.setenv("GITHUB_API_URL", gone.url)
    assert approved.ci().code == 3


@pytest.mark.parametrize("header", ["Location", "Link"])
def test_the_token_is_never_sent_elsewhere(approved, header):
    with Forge() as elsewhere:
        target = elsewhere.url + REVIEWS
        faults = {"Location": (307, {header: target}, b""), "Link": (200, {header: f'<{target}>; rel="next"'}, b"[]")}
        approved.forge.faults[REVIEWS] = [faults[header]]
        assert approved.ci().code == 3
        assert elsewhere.requests == []


def test_a_moved_repository_is_followed(approved):
    moved = "/repos/acme/renamed/pulls/7/reviews"
    approved.forge.routes[moved] = approved.reviews
    approved.forge.faults[REVIEWS] = [(301, {"Location": approved.forge.url + moved}, b"")]
    assert approved.ci().clean


def test_a_malformed_token_is_not_shown(approved, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", "first\nsecond")
    result = approved.ci()
    assert result.code == 2
    assert "second" not in result.text


def test_git_sends_the_token_to_the_server_alone(repo, forge):
    with Forge() as elsewhere:
        for server in (forge, elsewhere):
            repo.run(
                "git", "ls-remote", f"{server.url}/x.git", env=token_settings(forge.url) | {"no_proxy": "127.0.0.1"}
            )
        assert forge.requests[0][2]["Authorization"].startswith("Basic ")
        assert "Authorization" not in elsewhere.requests[0][2]
    forge.exchanges.clear()  # git's protocol, not the API
