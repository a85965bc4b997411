import json

import pytest
from sandbox import CASES, DATA, PEEK, POLICY

from holdout_guard.cli.output.json_report import report_data
from holdout_guard.core.finding import Finding, FindingKind, Report

QUESTION = CASES[2]["question"]


def cell(*lines, kind="code", outputs=()):
    return {"cell_type": kind, "outputs": list(outputs), "source": [f"{line}\n" for line in lines]}


def save_notebook(repo, *cells, indent=1):
    repo.write("look.ipynb", json.dumps({"cells": [cell("# Notes", kind="markdown"), cell(), *cells]}, indent=indent))


def places(result):
    return [(finding["rule"], finding["cell"], finding["line"]) for finding in result.json["findings"]]


@pytest.mark.parametrize("indent", [1, None])
def test_each_rule_gives_the_cell_and_the_line_within_it(repo, indent):
    repo.append(POLICY, "banned: [{pattern: 'seed = 0', reason: vary it}]")
    repo.save()
    cells = cell("!ls", PEEK), cell(PEEK, "", "seed = 0"), cell("Hard:", QUESTION, kind="markdown")
    save_notebook(repo, *cells, indent=indent)
    expected = [("banned", 4, 3), ("copy", 5, 2), ("reference", 3, 2), ("reference", 4, 1)]
    assert sorted(places(repo.staged())) == expected
    repo.save()
    assert set(expected[1:]) <= set(places(repo.guard("audit", "--format", "json")))


def test_a_copy_in_an_output_has_a_cell_and_no_line(repo):
    save_notebook(repo, cell(outputs=[{"output_type": "stream", "text": ["1\n", QUESTION]}]))
    repo.replace("look.ipynb", '"# Notes\\n"', "")
    assert places(repo.staged()) == [("copy", 3, None)]
    assert "look.ipynb, cell 3: error [copy]" in repo.guard("check", "--staged").out


def test_a_person_is_shown_the_cell_and_github_the_line_of_the_file(repo):
    save_notebook(repo, cell("x = 1", PEEK))
    line = next(number for number, text in enumerate(repo.lines("look.ipynb"), 1) if DATA in text)
    repo.git("add", "-A")
    shown = repo.guard("check", "--staged", "--format", "github").out
    assert "look.ipynb, cell 3, line 2: error [reference] names" in shown
    assert f"::error file=look.ipynb,line={line},title=holdout-guard reference::cell 3, line 2: names" in shown
    (result,) = repo.guard("check", "--staged", "--format", "sarif").json["runs"][0]["results"]
    assert result["locations"][0]["physicalLocation"]["region"] == {"startLine": line}
    assert result["message"]["text"].startswith("cell 3, line 2: names")


def test_other_files_keep_their_own_lines(repo):
    repo.write("a.Rmd", "# Notes", "```{r}", f'read.csv("{DATA}")', "```")
    repo.write("b.py", "", PEEK)
    repo.write("cut_short.ipynb", '{"cells": [', json.dumps(cell(QUESTION)))
    assert sorted(places(repo.staged())) == [("copy", None, 2), ("reference", None, 2), ("reference", None, 3)]


def test_a_copy_has_the_strongest_kind_of_its_cases(repo):
    edited = " ".join(CASES[4]["question"].split()[7:20])
    repo.write("both.md", edited, "", QUESTION)
    repo.write("edited.md", edited)
    repo.write("whole.bak", (repo / DATA).read_bytes())
    kinds = {finding["path"]: finding["kind"] for finding in repo.staged().json["findings"]}
    assert kinds == {"both.md": "exact", "edited.md": "edited", "whole.bak": "exact"}


def test_only_public_kinds_reach_the_json():
    kinds = [("leak", FindingKind.FIT), ("leak", FindingKind.UNREAD), ("copy", FindingKind.COPIES_NOT_SOUGHT)]
    findings = report_data(Report(Finding(rule, "", "", kind=kind) for rule, kind in kinds))["findings"]
    assert [(finding["kind"], finding["fingerprints"]) for finding in findings] == [("fit", ()), (None, ()), (None, ())]
