"""Each verb of `log` has its own options and its own help."""

import re

import pytest
from sandbox import LOG, Repo

from holdout_guard.cli.commands.log import VERBS

OPTIONS = {
    "add": {"--reason", "--at", "--subject"},
    "result": {"--reason", "--read", "--result"},
    "note": {"--reason", "--drop"},
    "attest": {"--reason"},
    "burn": {"--reason"},
    "retire": {"--reason"},
    "repair": {"--reason", "--from"},
    "sync": set(),
    "merge": set(),
}
ALL_OPTIONS = set().union(*OPTIONS.values())


@pytest.mark.parametrize("verb", VERBS)
def test_a_verbs_help_has_its_own_options_and_no_others(tmp_path, verb):
    shown = Repo(tmp_path).must("log", verb, "--help").out
    assert shown.startswith(f"usage: holdout-guard log {verb}")
    assert set(re.findall(r"(?m)^  (--[a-z]+)", shown)) == OPTIONS[verb]
    assert Repo(tmp_path).must("help", "log", verb).out == shown


def test_the_commands_help_lists_every_verb(tmp_path):
    shown = Repo(tmp_path).must("log", "--help").out
    assert re.findall(r"(?m)^  ([a-z]+)  ", shown) == list(VERBS)


@pytest.mark.parametrize("verb", VERBS)
def test_another_verbs_option_is_a_usage_error(tmp_path, verb):
    for option in ALL_OPTIONS - OPTIONS[verb]:
        assert f"unrecognized arguments: {option}" in Repo(tmp_path).refused(2, "log", verb, option, "x")


@pytest.mark.parametrize("words", [["--reason", "x"], ["--at=2020-01-01"], ["support", "attest"]])
def test_with_no_verb_it_takes_only_a_sets_name(tmp_path, words):
    assert "takes one of these verbs" in Repo(tmp_path).refused(2, "log", *words)


def test_merge_takes_no_sets_name(tmp_path):
    assert "takes no set's name" in Repo(tmp_path).refused(2, "log", "merge", "support")


def test_options_may_stand_before_the_verb_and_a_value_is_never_the_verb(repo):
    repo.must("log", "--reason", "burn", "note", "support")
    repo.must("log", "--reason=retire", "note")
    assert [(entry["event"], entry["reason"]) for entry in repo.entries()[-2:]] == [
        ("note", "burn"),
        ("note", "retire"),
    ]
    assert repo.must("log", "support").out.startswith(f"support: {LOG}")
