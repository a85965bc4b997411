"""Rate limits are the token's, so they hold back every thread."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from forge import REPO, send

from holdout_guard.core.errors import CannotCheck
from holdout_guard.github.client import Client
from holdout_guard.github.pace import Pace

LIMIT = (403, {}, b'{"message": "You have exceeded a secondary rate limit"}')


def test_requests_that_meet_one_limit_share_one_wait_during_which_none_is_sent(forge, monkeypatch):
    together, announced, sent = threading.Barrier(4), [], []

    def limited(handler):
        together.wait(30)
        send(handler, *LIMIT)

    def sleep(pace, seconds):
        latecomers.append(pool.submit(client.get, REPO))
        with pytest.raises(TimeoutError):
            latecomers[0].result(0.3)
        sent.append(len(forge.requests))

    monkeypatch.setattr(Pace, "sleep", sleep)
    forge.routes[REPO], forge.faults[REPO] = {"id": 1}, [limited] * 4
    client, latecomers = Client(on_wait=announced.append), []
    with ThreadPoolExecutor(5) as pool:
        answers = [*pool.map(client.get, [REPO] * 4), latecomers[0].result()]
    assert (answers, announced, sent) == ([{"id": 1}] * 5, [60], [4])


def test_a_limit_that_lasts_is_waited_for_ever_longer_and_then_nothing_more_is_sent(forge):
    forge.faults[REPO] = [LIMIT] * 9
    client = Client(on_wait=lambda seconds: None)
    for path in (REPO, "/orgs/acme/repos"):
        with pytest.raises(CannotCheck, match="secondary rate limit"):
            client.get(path)
    assert (forge.pauses, len(forge.requests)) == ([60, 120, 240, 480], 5)


def test_writes_are_spaced_and_reads_are_not(forge):
    forge.routes |= {REPO: {"id": 1}, f"PATCH {REPO}": {"id": 1}}
    client = Client()
    client.send("PATCH", REPO, {})
    client.get(REPO)
    assert forge.pauses == []
    client.pace._next_write += 60  # however slow this machine is
    client.send("PATCH", REPO, {})
    assert len(forge.pauses) == 1


def test_an_interrupt_ends_a_wait():
    pace = Pace()
    pace.stop()
    with pytest.raises(CannotCheck, match="interrupted"):
        pace.wait_out(3600, 0)


def test_rollout_says_why_it_waits_and_then_goes_on(repo, forge):
    forge.routes["/orgs/acme/repos"] = [{"full_name": "acme/app", "clone_url": str(repo.path)}]
    forge.faults["/orgs/acme/repos"] = [(429, {"Retry-After": "90"}, b"")]
    assert "All requests wait 90 seconds" in repo.must("rollout", "--org", "acme").err
