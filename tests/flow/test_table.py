"""Every line of the table must be reachable, and must survive being called in any way."""

import re

import pytest
from flows import IMPORTS, IN_FILE, TABLES, leaks, program, study

from holdout_guard.flow import libraries
from holdout_guard.flow.table import TABLE

ARGUMENTS = ("", "X", "'a/b.csv', X, y", "[X, 1], {1: y}, None, 2", "*input(), **input()", "len, [], key=len")
RECEIVERS = ("X", "'a/b'", "[X]", "{}", "SVC()", "StandardScaler()", "GridSearchCV()", "torch.nn.L1Loss()", "input()")


def examples(section):
    """Yields a name that fits each pattern, with the pattern's effect."""
    for patterns, effect in TABLE[section].items():
        for pattern in patterns.split():
            yield re.sub(r"\[(.)-.\]", r"\1", pattern).replace("*", "Q"), effect


@pytest.mark.parametrize("section", TABLE)
def test_no_pattern_is_hidden_by_an_earlier_one(section):
    for name, effect in examples(section):
        assert libraries._in_section(section, name) == effect, name


@pytest.mark.parametrize("section", TABLE)
def test_each_call_can_be_followed_with_any_arguments(tmp_path, section):
    repo = study(tmp_path / "study", IN_FILE)
    owners = RECEIVERS if section.startswith("<") else [section]
    lines = [f"import {section}" if section.isidentifier() else ""]
    for name, _ in examples(section):
        lines += [f"{owner}.{name}({arguments})" for owner in owners for arguments in ARGUMENTS]
    program(repo, "train.py", IMPORTS, TABLES, "\n".join(lines))
    assert leaks(repo) == []
