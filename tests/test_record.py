"""Standing, the log's verbs, renewal, hiding, and the reports."""

import json
import sys
from datetime import UTC, datetime
from html.parser import HTMLParser

import pytest
from sandbox import CASES, DATA, LOG, RUNNER, write_cases
from test_run import python, score, status, with_keys

NEW = [{"topic": "billing", "question": "Is there a fee for paying by bank transfer from abroad?"}]


def test_an_inherited_set_is_unknown_until_attested_and_runs_with_a_warning(plain):
    plain.must("init")
    plain.save()
    assert status(plain)["standing"] == "unknown"
    result = score(plain)
    assert (result.code, "is unknown" in result.err) == (0, True)
    plain.must("log", "attest", "--reason", "never scored")
    assert status(plain)["standing"] == "independent"
    plain.must("log", "burn", "--reason", "picked the encoder")
    plain.must("log", "attest", "--reason", "on second thought")
    assert status(plain)["standing"] == "burned"


def test_a_log_written_by_hand_after_the_data_leaves_it_unknown(plain):
    plain.write(".holdout-guard.yaml", "version: 1", "sets: {a: {paths: [evals/holdout/]}}")
    plain.write(LOG, "2020-01-01 first look")
    plain.save()
    assert status(plain)["standing"] == "unknown"


def test_owning_up(repo):
    with_keys(repo, "budget: {reads: 0}")
    repo.must("log", "add", "--at", "3 Feb 2021", "--reason", "long ago")
    assert (status(repo)["reads"], status(repo)["standing"]) == (3, "independent")
    for date in ("soon", "03/04/2021", "2999-01-01"):
        assert repo.guard("log", "add", "--at", date, "--reason", "x").code == 2
    repo.must("log", "add", "--reason", "today")
    assert (status(repo)["standing"], repo.staged().code) == ("spent", 0)
    assert "long ago" in repo.must("log").out


def test_typed_lines_count_and_a_corrected_one_counts_once(repo):
    repo.append(LOG, f"- {datetime.now(UTC):%d %b %Y} sanity chekc")
    repo.must("log", "note", "--reason", "x")
    repo.replace(LOG, "chekc", "check")
    assert status(repo)["used"] == 1


def test_bits_resolution_and_the_start(repo):
    repo.log("freeze", renew=True, sha256=repo.entries()[0]["sha256"])
    score(repo, "--dev-score", "0.95", score=0.7, n=120)
    facts = status(repo)
    assert (facts["bits"], facts["resolution"], facts["same_start"]) == (6.919, 0.1265, False)
    assert "drawn differently" in repo.must("status").out
    score(repo, score=0.7, n=120, per_case=True)
    score(repo, score=0.7)
    assert status(repo)["bits"] == pytest.approx(6.919 + 120 + 2.585, abs=0.002)


def test_unmetered_readers(repo):
    repo.write(RUNNER, "# HOLDOUT_GUARD_READ is not checked", "print(1)")
    repo.write("tools/build.py", "")
    with_keys(repo, "allow: [{path: tools/, reason: builds it}]")
    assert status(repo)["unmetered"] == [RUNNER, "tools/build.py"]
    assert "tools/build.py" in repo.must("report").out


def test_renew_takes_only_cases_that_no_freeze_ever_held(repo):
    score(repo)
    write_cases(repo, cases=CASES[1:])
    repo.git("add", "-A")
    repo.must("freeze", "--reason", "drop one")
    repo.must("log", "burn", "--reason", "tuned on")
    repo.save()
    assert repo.guard("freeze", "--renew", "--reason", "x").code == 1
    write_cases(repo, cases=[*NEW, {"question": CASES[0]["question"].upper()}])
    repo.git("add", "-A")
    assert "held 1 case of its 2" in repo.guard("freeze", "--renew", "--reason", "x").err
    write_cases(repo, cases=NEW)
    repo.save()
    assert repo.guard("freeze", "--reason", "x").code == 1
    repo.must("freeze", "--renew", "--reason", "March traffic")
    repo.save()
    assert [status(repo)[key] for key in ("standing", "used", "bits")] == ["independent", 0, 0]
    assert repo.check().clean


SPARSE = {
    "none": None,
    "cone": ["--cone", "evals"],
    "sparse index": ["--cone", "--sparse-index", "evals"],
    "patterns": ["--no-cone", "/evals/", "*.jsonl", "/.holdout-guard.yaml"],
}


@pytest.mark.parametrize("kind", SPARSE)
def test_hiding_respects_the_users_sparse_checkout(repo, kind):
    def state():
        files = sorted(str(p) for p in repo.path.rglob("*") if p.is_file() and ".git" not in p.parts)
        sparse = repo.run("git", "sparse-checkout", "list").out
        return files, sparse, repo.git("config", "--default=false", "index.sparse")

    if SPARSE[kind]:
        repo.git("sparse-checkout", "set", *SPARSE[kind])
    before = state()
    repo.must("hide")
    repo.must("hide")
    assert {*before[0]} - {*state()[0]} == {str(repo / DATA), str(repo / "evals/holdout/loader.py")}
    assert len(state()[0]) == len(before[0]) - 2
    assert (repo.git("status", "--porcelain"), repo.check().clean) == ("", True)
    assert repo.guard("run", "--reason", "x", *python(f"open({DATA!r})")).code == 0
    assert not (repo / DATA).exists()
    assert repo.guard("unhide").code == 2
    repo.must("unhide", "--reason", "relabelling")
    repo.must("unhide", "--reason", "again")
    assert (state(), status(repo)["used"]) == (before, 2)


def test_hiding_refuses_what_git_could_not_bring_back(repo):
    repo.append(DATA, "{}")
    assert repo.guard("hide").code == 1
    assert repo.lines(DATA)[-1] == "{}"


def test_a_command_during_a_read_leaves_the_data_in_place(repo):
    repo.must("hide")
    code = f"import subprocess as s, sys; s.run([sys.executable, '-m', 'holdout_guard', 'status']); open({DATA!r})"
    assert repo.spawn("run", "--reason", "x", "--", sys.executable, "-c", code).code == 0


def test_the_page_is_self_contained_and_says_what_changed_between_freezes(repo):
    with_keys(repo, "system: [config/]")
    repo.must("freeze", "--reason", "</title><img src=x>")
    repo.save()
    repo.must("run", "--reason", "<script>alert(1)</script> | [x](y)", *python('print(\'{"correct": 89, "n": 120}\')'))
    repo.must("report", "--html", "../report.html")
    page, tags = repo.read("../report.html"), []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, *dict(attributes)))
    parser.feed(page)
    assert [tag for tag in tags if {"script", "img", "link", "src", "href"} & set(tag)] == []
    assert (page.count("<svg"), "the system changed: config/model.yaml" in page, "0.657 to 0.812" in page) == (
        2,
        True,
        True,
    )
    assert "<script>" not in repo.must("report").out


@pytest.mark.parametrize("junk", [None, [], "x", {"score": "high", "n": -1}, {"score": 1e308, "correct": 9, "n": 2}])
def test_odd_entries_break_no_report(repo, junk):
    repo.log(id="a", dev_score=junk, subject=junk)
    repo.log("result", read="a", result=junk, files=junk, exit=junk)
    repo.log("freeze", changed=junk, sha256=junk)
    repo.append(LOG, json.dumps({"event": "read", "at": junk}), '{"event": "read", "at": "0001-01-01"}')
    for arguments in (["status"], ["log"], ["report"], ["report", "--html", "../x.html"]):
        repo.must(*arguments)


def test_lines_that_look_like_reads_and_are_not_counted_are_pointed_out(repo):
    repo.append(LOG, "v3,2026-01-05,0.7", "46027,v4,0.7", "# since 2026-01-01")
    repo.log("Read.", score="0.75", n="120")
    shown = repo.must("status").out
    assert ("2 lines of the log with a date" in shown, "0.75 (n = 120)" in shown, status(repo)["used"]) == (
        True,
        True,
        1,
    )
