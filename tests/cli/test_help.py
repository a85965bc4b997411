import pytest
from sandbox import PROJECT, Repo

from holdout_guard.cli import SUMMARIES
from holdout_guard.rules import RULES


@pytest.mark.parametrize("rule", RULES)
def test_every_rule_is_explained_and_documented(repo, rule):
    explanation = repo.must("explain", rule).out
    assert explanation.startswith(f"{rule}: {RULES[rule].module.__doc__.splitlines()[0]}\n\n")
    assert f"\n## {rule}\n" in (PROJECT / "docs/rules.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("command", SUMMARIES)
def test_every_command_has_help(tmp_path, command):
    assert f"usage: holdout-guard {command}" in Repo(tmp_path).must(command, "--help").out
