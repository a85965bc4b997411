import pytest
from pools import HEADER, add_pools
from sandbox import POLICY

from holdout_guard.content import tables


@pytest.mark.parametrize(
    ("rows", "code"),
    [
        (["patient_id", "170"], 0),
        (["Patient ID;code", "017;Z"], 1),
        (["Cohort c", "", "patient_id\tcode", "18.0\tZ"], 1),
        (["patient_id", "p-19", "P-19 "], 0),
        (["person", "17"], 3),
        (["patient_id", "1.23457E+11"], 3),
    ],
)
def test_an_example_in_two_pools(pools, rows, code):
    pools.write("data/c/more.csv", *rows)
    result = pools.staged()
    errors = [("pools", "data/c/more.csv")] if code == 1 else []
    assert (result.code, result.errors) == (code, errors)


def test_a_member_that_holds_nothing_is_not_called_disjoint(pools):
    pools.git("rm", "-rq", "data/c")
    assert pools.staged().errors == [("pools", POLICY)]
    pools.write("data/c/rows.xlsx", "x")
    assert pools.staged().code == 3
    pools.git("rm", "-rqf", "data/c")
    pools.write(".gitignore", "data/c/")
    assert (pools.staged().code, pools.staged().warnings) == (0, [("pools", POLICY)])
    pools.write("data/c/rows.csv", "patient_id", "17")
    assert pools.check().code == 1


def test_an_old_overlap_blocks_nobody_and_an_unrelated_commit_reads_no_table(pools, monkeypatch):
    pools.append("data/a/rows.csv", "18,X")
    pools.save()
    pools.append("data/b/rows.jsonl", '{"patient_id": 20}')
    assert (pools.staged().code, len(pools.staged().warnings)) == (0, 1)
    pools.save()
    monkeypatch.delattr(tables, "rows")
    pools.write("notes.md", "x")
    pools.append(POLICY, "# a comment")
    assert pools.staged().clean


@pytest.mark.parametrize(
    ("rows", "code"),
    [
        (["1,2021-05-31T23:59:59,2021-06-01,TEST_X"], 0),
        (["1,2021-06-01,1 June 2021,VISIT"], 1),
        (["1,2021-06-01T01:00:00+02:00,2021-06-01,VISIT"], 0),
        (["1,9,10,VISIT"], 0),
        (["1,2021-01-01,2021-06-01,VISIT TEST_42"], 1),
        (["TEST_1,2021-01-01,2021-06-01,VISIT"], 0),
        (["1,02/07/2021,2021-06-01,VISIT"], 3),
        (["1,02/07/2021,2021-06-01,VISIT", "1,25/01/2021,2021-06-01,VISIT"], 1),
        (["1,02/07/2021,2021-06-01,VISIT", "1,01/25/2021,2021-06-01,VISIT"], 0),
        (["1,,2021-06-01,VISIT"], 3),
        (["1,44000,2021-06-01,VISIT"], 3),
    ],
)
def test_prompts(pools, rows, code):
    pools.write("prompts/p.csv", HEADER, *rows)
    assert pools.staged().code == code


def test_a_prompt_may_be_a_list_of_events(pools):
    pools.write(
        "prompts/q.jsonl", '{"cut_date": "2021-06-01", "events": [{"date": "2021-01-01"}, {"date": "2021-07-01"}]}'
    )
    assert pools.staged().errors == [("pools", "prompts/q.jsonl")]


def test_pools_alone_work_from_init_to_ci(repo, actions):
    repo.git("checkout", "-q", "-B", "main", "HEAD~2")
    add_pools(repo)
    repo.append(POLICY, "banned: [{preset: no-holdout}]")
    repo.write("old.py", "train_test_split(rows)")
    repo.git("add", "-A")
    repo.must("init", "--owner", "@ana")
    repo.git("commit", "-m", "Guard")
    assert (repo.check().clean, repo.guard("status").code) == (True, 0)
    repo.git("checkout", "-qb", "topic")
    repo.append("data/a/rows.csv", "18,X")
    assert repo.run("git", "commit", "-am", "Overlap").code == 1
    repo.save()
    actions.open_pull()
    assert actions.ci().errors == [("approval", "data/a/rows.csv"), ("pools", "data/a/rows.csv")]


def test_a_merge_of_two_sound_branches_can_overlap(pools):
    for branch in ("a", "b"):
        pools.git("checkout", "-qb", branch, "main")
        pools.write(f"data/{branch}/new.csv", "patient_id", "50")
        pools.save()
    pools.git("merge", "-q", "--no-commit", "a")
    assert [rule for rule, _ in pools.check("--staged").errors] == ["pools"]
