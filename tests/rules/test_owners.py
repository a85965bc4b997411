import json

import pytest
from sandbox import CODEOWNERS, DATA, POLICY, RUNNER, SHARED

from holdout_guard.owners.codeowners import CodeOwners, Pattern, pattern_for


@pytest.mark.parametrize(
    ("line", "path"),
    [
        ("*.jsonl @data-team", DATA),
        ("/evals/holdout/cases.jsonl", DATA),
        ("holdout_run.py @eval-owner @friend", RUNNER),
        ("*.yaml @ops", POLICY),
        ("CODEOWNERS @admin", CODEOWNERS),
    ],
)
def test_a_later_line_takes_a_path_away_and_init_gives_it_back(repo, line, path):
    repo.append(CODEOWNERS, line)
    assert repo.staged().errors == [("owners", path)]
    repo.must("init")
    assert repo.check().clean


@pytest.mark.parametrize(
    "line", ["*.jsonl @Eval-Owner # not @data-team", "/evals/* @eval-owner", "/Evals/ @x", "*.jsonl bad", "!*.jsonl @x"]
)
def test_lines_that_take_nothing_away(repo, line):
    repo.append(CODEOWNERS, line)
    assert repo.staged().clean


def test_a_skipped_line_is_named_with_its_cause(repo):
    repo.replace(CODEOWNERS, "holdout_run.py @eval-owner", "holdout_run.py eval-owner")
    (finding,) = repo.staged().json["findings"]
    assert f"{CODEOWNERS}:3" in finding["message"]
    assert "'eval-owner' is not" in finding["message"]


def test_places_that_would_take_precedence_need_an_owner(repo):
    repo.write("docs/CODEOWNERS", repo.read(CODEOWNERS), "/docs/CODEOWNERS @eval-owner")
    (repo / CODEOWNERS).unlink()
    assert repo.staged().errors == [("owners", "CODEOWNERS")]


def test_only_the_workflow_that_runs_the_check_is_guarded(repo):
    repo.append(CODEOWNERS, "/.github/workflows/ @ops")
    repo.write(".github/workflows/build.yml", "# not holdout-guard ci", "run: make")
    repo.write(".github/workflows/guard.yml", "run: holdout-guard ci")
    assert repo.staged().errors == [("owners", ".github/workflows/guard.yml")]


def test_a_file_that_github_would_not_load_owns_nothing(repo):
    repo.append(CODEOWNERS, "#" * 3_000_000)
    assert ("owners", DATA) in repo.staged().errors


def test_a_bom_and_crlf_change_nothing(repo):
    repo.write(CODEOWNERS, "\r\n".join(repo.lines(CODEOWNERS)[1:]).encode("utf-8-sig"))
    assert repo.staged().clean


def test_an_old_fault_does_not_block_a_logged_read(repo):
    repo.append(CODEOWNERS, "*.log @ops")
    repo.save()
    repo.log()
    assert (repo.staged().code, repo.check().code) == (0, 1)


def test_a_solo_project_is_told_that_approval_is_off(repo):
    repo.replace(POLICY, '    owners: ["@eval-owner"]\n', "")
    repo.git("rm", "-q", CODEOWNERS)
    repo.save()
    assert repo.check().clean
    assert "approval is not enforced" in repo.check().json["notes"][0]


@pytest.mark.parametrize("path", ["a b/c.txt", "x/#1.csv", "pages/[id].tsx", "q*?.txt", "tab\there", "café/é"])
def test_a_written_pattern_matches_its_path(path):
    assert CodeOwners("CODEOWNERS", f"{pattern_for(path)} @a".encode()).owners(path) == ("@a",)


@pytest.mark.skipif(not (SHARED / "codeowners").exists(), reason="needs the reference patterns")
def test_the_matcher_agrees_with_the_reference_cases():
    groups = json.loads((SHARED / "codeowners/patterns.json").read_text())
    cases = [(group["pattern"], path, wanted) for group in groups for path, wanted in group["paths"].items()]
    assert len(cases) == 153
    assert [case for case in cases if Pattern(case[0]).matches(case[1]) != case[2]] == []
