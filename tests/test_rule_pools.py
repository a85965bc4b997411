"""pools, banned and consensus."""

import pytest
from sandbox import POLICY, new_repo

from holdout_guard.formats import tables

POOLS = """\
version: 1
pools:
  cohort:
    members: {a: data/a/, b: data/b/, c: data/c/}
    key: patient_id
    prompts: {paths: [prompts/], time: date, cut: cut_date, target: "TEST_[0-9]+"}
"""
HEADER = "patient_id,date,cut_date,code"


def add_pools(repo):
    repo.write(POLICY, POOLS)
    repo.write("data/a/rows.csv", "patient_id,code", "17,X", "17,Y")
    repo.write("data/b/rows.jsonl", '{"patient_id": 18}')
    repo.write("data/b/README.md", "Pool b.")
    repo.write("data/c/rows.yaml", "- patient_id: P-19")
    repo.write("prompts/p.csv", HEADER, "17,2021-01-04,2021-06-01,VISIT")


@pytest.fixture
def pools(tmp_path):
    repo = new_repo(tmp_path / "pools")
    add_pools(repo)
    repo.save()
    return repo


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
    assert (result.code, result.errors) == (code, [("pools", "data/c/more.csv")] * (code == 1))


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


BANNED = [
    "a, b = train_test_split(rows)",
    "model.fit(x, validation_split=0.2)",
    "verdict = precision_score(y, p)",
    "memorization_gap = own - other",
    "leadTime = event - fired",
    "generate(eos_token_id=tokenizer.eos_token_id)",
    "if token == tokenizer.eos_token_id: break",
    "generate(ignore_eos=False)",
    'assert metrics["train_loss"] < 0.1',
]
ALLOWED = [
    "# train_test_split is not used",
    '"""No lead_time here."""',
    "words = line.split()",
    "generate(pad_token_id=tokenizer.eos_token_id, eos_token_id=None, ignore_eos=True)",
    "torch.set_float32_matmul_precision('high')",
    "log(train_loss=loss)",
    "if clip == videos: mislead_timer()",
]


def test_the_preset_bans_each_practice_with_a_reason_of_its_own(pools):
    pools.append(POLICY, "banned: [{preset: no-holdout, paths: [src/]}]")
    pools.write("src/fit.py", *BANNED, *ALLOWED)
    for exempt in ("tools/fit.py", "src/notes.md"):
        pools.write(exempt, *BANNED)
    findings = pools.staged().json["findings"]
    assert [(f["path"], f["line"]) for f in findings] == [("src/fit.py", n + 1) for n in range(len(BANNED))]
    assert len({finding["message"] for finding in findings}) == 6


def test_a_ban_blocks_new_lines_only_and_has_its_own_waivers(pools):
    pools.append(POLICY, "banned: [{pattern: 'seed = 0$', reason: vary it, allow: [{path: ok.py, reason: a test}]}]")
    pools.write("a.py", "seed = 0  # fixed")
    pools.write("ok.py", "seed = 0")
    assert pools.staged().errors == [("banned", "a.py")]
    pools.save()
    pools.append("a.py", "x = 1")
    assert pools.staged().clean
    (pools / "ok.py").unlink()
    assert pools.check().warnings == [("policy", POLICY)]


def test_a_pattern_that_backtracks_is_exit_3(pools):
    pools.append(POLICY, "banned: [{pattern: '(a|aa|a?a)+b$', reason: x}]")
    pools.write("a.py", "a" * 200 + "bc")
    result = pools.staged()
    assert (result.code, "takes too long on a.py:1" in result.out) == (3, True)


def test_consensus(pools):
    rows = ["17;A;yes;long", "17;b;1;long", "17;b;0;long", "17;c;0;long", "17;b;0;short", "99;a;1;long", "99;b;1;long"]
    pools.write("fired.csv", "patient_id;model;fired;prompt", *rows)
    examples = pools.must("consensus", "cohort", "fired.csv", "--format", "json").json["examples"]
    assert [tuple(example.values()) for example in examples] == [
        ("17", "a", 1, 2, True, "long"),
        ("17", "a", 0, 1, None, "short"),
        ("99", None, 2, 2, None, "long"),
    ]
    pools.append("data/b/rows.jsonl", '{"patient_id": 17}')
    first = pools.must("consensus", "cohort", "fired.csv", "--format", "json").json["examples"][0]
    assert (first["fired"], first["of"], first["also_in"]) == (0, 1, ["b"])


@pytest.mark.parametrize("row", ["17,z,1", "17,a,0.7", "17,a,", ",a,1"])
def test_consensus_does_not_guess(pools, row):
    pools.write("fired.csv", "patient_id,model,fired", row)
    result = pools.guard("consensus", "cohort", "fired.csv")
    assert (result.code, "fired.csv:2: " in result.err) == (2, True)


def test_a_merge_of_two_sound_branches_can_overlap(pools):
    for branch in ("a", "b"):
        pools.git("checkout", "-qb", branch, "main")
        pools.write(f"data/{branch}/new.csv", "patient_id", "50")
        pools.save()
    pools.git("merge", "-q", "--no-commit", "a")
    assert [rule for rule, _ in pools.check("--staged").errors] == ["pools"]
