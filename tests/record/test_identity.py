"""When a set that was renamed, moved or replaced is still the same set."""

import json

import pytest
from reads import score, status
from sandbox import CASES, LOG, PEEK, POLICY, write_cases

from holdout_guard.record.identity import SetIdentity
from holdout_guard.record.log import Log

READ, OTHER = (json.dumps({"event": "read", "id": name}) for name in "ab")
RETIRE, TYPED = json.dumps({"event": "retire", "id": "c"}), "2020-01-01 first look"
NEW = [{"question": "Is there a fee for paying by bank transfer from abroad?"}]


def identity(name, path, *lines):
    return SetIdentity([name], path, lambda: Log(lines))


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        (("a", "x.log", READ, RETIRE), ("b", "x.log"), True),
        (("a", "x.log", READ, RETIRE), ("b", "y.log", READ), True),
        (("a", "x.log", READ), ("a", "y.log", OTHER), True),
        (("a", "x.log", READ, RETIRE), ("a", "y.log", OTHER), False),
        (("a", "x.log", READ), ("b", "y.log", OTHER), False),
        (("a", "x.log", TYPED), ("b", "y.log", TYPED, OTHER), True),
        (("a", "x.log", TYPED, READ), ("b", "y.log", TYPED, OTHER), False),
    ],
    ids=["path", "entries", "name", "retired name", "nothing", "only typed lines", "a typed line by chance"],
)
def test_log_path_then_entries_then_name(one, other, same):
    assert (identity(*one).is_same(identity(*other)), identity(*other).is_same(identity(*one))) == (same, same)


def rename_and_move(repo):
    repo.git("mv", "evals/holdout", "evals/exam")
    repo.write(POLICY, "version: 1", "sets: {exam: {paths: [evals/exam/], runners: [evals/holdout_run.py]}}")
    repo.git("add", "-A")
    repo.must("freeze", "--reason", "moved")


def test_a_retired_sets_name_can_be_used_again_and_its_log_stays_guarded(repo):
    score(repo)
    repo.must("log", "retire", "--reason", "superseded")
    repo.save()
    write_cases(repo, "exam/cases.jsonl", NEW)
    repo.write(POLICY, "version: 1", "sets: {support: {paths: [exam/]}}")
    repo.git("add", "-A")
    repo.must("freeze")
    assert repo.staged().errors == []
    repo.save()
    assert (repo.check().errors, status(repo)["reads"]) == ([], 0)
    repo.write(LOG, *repo.lines(LOG)[1:])
    assert repo.staged().errors == [("log", LOG)]


def test_repair_takes_lines_from_a_commit_where_the_set_had_another_name_and_place(repo):
    repo.git("checkout", "-qb", "before")
    repo.log(reason="only on that branch")
    repo.save()
    repo.git("checkout", "-q", "main")
    rename_and_move(repo)
    repo.save()
    assert "Appended 1 lost line" in repo.must("log", "repair", "--from", "before", "--reason", "x").out
    assert "only on that branch" in repo.read("evals/exam/READS.log")


def test_renewal_knows_the_old_cases_of_a_set_whose_log_was_started_again(repo):
    repo.git("mv", "evals/holdout", "evals/exam")
    repo.write(POLICY, "version: 1", "sets: {support: {paths: [evals/exam/]}}")
    repo.write("evals/exam/READS.log", b"")
    write_cases(repo, "evals/exam/cases.jsonl", [*NEW, CASES[0]])
    repo.git("add", "-A")
    assert "held 1 case of its 2" in repo.refused(1, "freeze", "--renew", "--reason", "x")


def test_init_waives_nothing_for_a_set_that_was_only_renamed_and_moved(repo):
    rename_and_move(repo)
    repo.write("peek.py", PEEK.replace("holdout", "exam"))
    repo.git("add", "-A")
    repo.must("init")
    assert ("reference", "peek.py") in repo.check("--staged").errors
