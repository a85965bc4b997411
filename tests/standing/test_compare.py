import math

import pytest
from reads import last_read, python, status, with_keys
from sandbox import CASES, LOG, write_cases

T, F = True, False


def read(repo, outcomes, *options):
    code = f"import json, os; json.dump({{'outcomes': {outcomes!r}}}, open(os.environ['HOLDOUT_GUARD_RESULT'], 'w'))"
    repo.must("run", "--reason", "x", *options, *python(code))
    return last_read(repo)


def test_two_reads_are_paired_at_no_charge_and_the_bits_are_counted_once(repo):
    a, b = read(repo, [T, F, F, F, T]), read(repo, [F, T, T, T, T])
    before = status(repo)
    facts = repo.must("compare", a[:6], b.upper(), "--format", "json").json
    assert facts.keys() == {"n", "a_only", "b_only", "difference", "interval", "p"}
    assert [facts[key] for key in ("n", "a_only", "b_only", "difference", "p")] == pytest.approx([5, 1, 3, 0.4, 0.625])
    assert "cannot tell the two apart" in repo.must("compare", "support", b, a).out
    after = status(repo)
    assert (after["used"], after["bits"] - before["bits"]) == (2, pytest.approx(math.log2(21), abs=0.002))
    assert "outcomes" not in repo.read(LOG)
    assert repo.staged().clean


def test_outcomes_by_id_are_paired_by_id_and_no_id_is_stored(repo):
    ids = [case["question"] for case in CASES]
    a, b = read(repo, dict.fromkeys(ids, F) | {ids[0]: T}), read(repo, {ids[1]: T, ids[0]: T, "other": T})
    result = repo.must("compare", a, b, "--format", "json")
    assert [result.json[key] for key in ("n", "a_only", "b_only")] == [2, 0, 1]
    assert "left out 4 cases" in result.err
    assert not any("charged" in path.read_text() for path in (repo / ".git/holdout-guard/outcomes").iterdir())


def test_what_cannot_be_paired_is_refused_and_logs_nothing(repo):
    a, shorter, by_id = read(repo, [T] * 5), read(repo, [T] * 4), read(repo, {"1": T})
    write_cases(repo, cases=CASES[::-1])
    repo.git("add", "-A")
    repo.must("freeze", "--reason", "another order")
    repo.save()
    reordered, typed = read(repo, [T] * 5), repo.entries()[1]["id"]
    log = repo.read(LOG)
    refusals = {
        a: "two different",
        shorter: "same cases",
        by_id: "by id",
        reordered: "data changed",
        typed: "no outcomes",
    }
    for other, words in refusals.items():
        assert words in repo.refused(1, "compare", a, other)
    assert "has no read zz" in repo.refused(2, "compare", a, "zz")
    assert "give two reads" in repo.refused(2, "compare", a)
    repo.write(f".git/holdout-guard/outcomes/{a}.json", "{")
    assert "is damaged" in repo.guard("compare", a, shorter).err
    assert repo.read(LOG) == log


def test_a_start_that_two_ids_share_is_refused(repo):
    repo.log(id="abc1")
    repo.log(id="abc2")
    assert "abc1, abc2" in repo.refused(2, "compare", "abc", "abc2").replace(" and", ",")


def test_thresholdout_keeps_no_outcomes(repo):
    with_keys(repo, "thresholdout: {tolerance: 0.04}")
    a, b = (read(repo, [T, F, T, T, T], "--dev-score", "0.8") for _ in range(2))
    assert "thresholdout keeps none" in repo.refused(1, "compare", a, b)
    assert not (repo / ".git/holdout-guard/outcomes").exists()
