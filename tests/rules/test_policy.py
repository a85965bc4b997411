import json

import jsonschema
import pytest
import yaml
from sandbox import LOG, PEEK, POLICY, PROJECT

from holdout_guard.policy.schema import json_schema

FULL = """\
version: 1
sets:
  support:
    paths: [evals/holdout/, evals/more.csv]
    runners: [evals/holdout_run.py]
    owners: ["@eval-owner"]
    system: [config/]
    names: [load_final]
    match: words
    allow: [{path: tools/a.py, reason: builds it, lines: [abc]}]
    budget: {reads: 10, per: quarter, reserve: 2}
    once: true
    thresholdout: {tolerance: 0.04}
    cases: {label: topic, classes: [billing, delivery], min_support: 2, views: {public: {where: {public: true}}}}
    results: [reports/]
    quoted_in: [README.md]
pools:
  cohort: {members: {a: a/, b: b/}, key: id, prompts: {paths: [p/], target: "X[0-9]"}}
banned:
  - {pattern: split, paths: [src/, lib/], reason: none needed}
"""


def test_the_published_schema_is_the_one_that_the_code_enforces():
    published = json.loads((PROJECT / "policy/schema.json").read_text())
    assert published == json_schema(), "run `make schema`"
    jsonschema.Draft202012Validator.check_schema(published)
    jsonschema.validate(yaml.safe_load(FULL), published)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("runner: x.py", "nearest valid key is 'runners'"),
        ("budget: {reads: many}", "budget.reads must be a whole number"),
        ("budget: {reads: -1}", "budget.reads must be a whole number from 0 up, not '-1'"),
        ("budget: {per: day}", "budget.per must be one of week, month, quarter, year, ever"),
        ("once: maybe", "once must be true or false"),
        ("system: config/", "system must be a list"),
        ("allow: [{path: a.py}]", "needs the key 'reason'"),
        ("allow: [{path: a.py, reason: sound, harmless: maybe}]", "harmless must be true or false"),
        ("thresholdout: {tolerance: 0}", "tolerance must be a number above 0"),
    ],
)
def test_the_code_and_the_schema_refuse_the_same(repo, line, words):
    repo.set_key(line)
    result = repo.guard("check")
    assert result.code == 2
    assert f"{POLICY}:7: " in result.err
    assert words in result.err
    assert not jsonschema.Draft202012Validator(json_schema()).is_valid(yaml.safe_load(repo.read(POLICY)))


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("    paths: [other/]", "duplicate key 'paths' in sets.support; the first is on line 4"),
        ("    log: ../../x.log", "log must stay inside the repository"),
        ("    budget: {reads: 2, reserve: 3}", "the reserve is part of the reads, so it cannot be above 2"),
        ("    names: [@me]", "put a value that starts with @ or * in quotes"),
        ("    system: [*.yaml]", "put a value that starts with @ or * in quotes"),
        ("\tonce: true", "indent with spaces, not tabs"),
        ("  other: {paths: [evals/holdout/more.csv]}", "already the log of support"),
        ("banned: [{pattern: '(', reason: x}]", "not a regular expression"),
        ("  other: {defined_in: [a.py], hidden: true}", "cannot be hidden, since no file holds"),
        ("banned: [{pattern: x}]", "needs a 'reason'"),
        ("    names: " + "[" * 40 + "]" * 40, "nested more than 32 levels deep"),
    ],
)
def test_other_faults_name_their_line(repo, line, words):
    repo.append(POLICY, line)
    result = repo.guard("check")
    assert result.code == 2
    assert f"{POLICY}:7: " in result.err
    assert words in result.err


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ("runners: [a.py]", "needs the key 'paths', or 'defined_in' in its place"),
        ("paths: [a.csv], defined_in: [a.py]", "has both 'paths' and 'defined_in'"),
        ("defined_in: []", "defined_in cannot be empty"),
    ],
)
def test_a_set_has_either_paths_or_defined_in(repo, keys, words):
    repo.append(POLICY, f"  other: {{{keys}}}")
    assert f"{POLICY}:7: sets.other" in repo.refused(2, "check")
    assert words in repo.refused(2, "check")
    assert not jsonschema.Draft202012Validator(json_schema()).is_valid(yaml.safe_load(repo.read(POLICY)))


def test_all_mistakes_come_at_once(repo):
    repo.write(POLICY, "version: 2", "set: {}", "sets: {a: {owners: [me]}}")
    assert f"{POLICY} has 4 mistakes:" in repo.guard("check").err


def test_an_alias_bomb_is_refused(repo):
    repo.write(POLICY, "a0: &a0 [x, x]", *(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]" for n in range(1, 60)))
    assert "more than 500,000 values, counting what aliases repeat" in repo.guard("check").err


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_policy_as_windows_saves_it(repo, encoding):
    text = repo.read(POLICY).replace("evals/", ".\\evals\\").replace("paths", "Paths") + "    once: False # café\n"
    repo.write(POLICY, text.replace("\n", "\r\n").encode(encoding))
    assert repo.check().clean


def test_a_set_that_matches_nothing(repo):
    repo.append(POLICY, "  second: {paths: [evals/hodlout/]}")
    assert repo.staged().errors == [("policy", POLICY)]
    repo.save()
    repo.git("checkout", "HEAD~1", "--", POLICY)
    assert repo.staged().clean


@pytest.mark.parametrize("whole_file", [True, False])
def test_a_set_leaves_only_after_retire(repo, whole_file):
    (repo / POLICY).unlink() if whole_file else repo.write(POLICY, "version: 1")
    assert repo.staged().errors == [("policy", POLICY)]
    repo.save()
    assert repo.check("--range", "origin/main..HEAD").errors == [("policy", POLICY)]
    assert repo.check().code == (2 if whole_file else 1)
    repo.must("log", "retire", "support", "--reason", "superseded")
    repo.save()
    assert repo.check("--range", "origin/main..HEAD").clean


def test_after_retire_only_the_log_is_guarded(repo):
    repo.must("log", "retire", "--reason", "superseded")
    repo.append("evals/iterate.py", PEEK)
    repo.write("evals/holdout/cases.jsonl", "{}")
    assert repo.staged().clean
    repo.replace(LOG, "2020-02", "2020-01")
    assert repo.staged().errors == [("log", LOG)]


LOOSENINGS = [
    (", evals/more.csv", "", "paths no longer covers evals/more.csv"),
    ("holdout_run.py", "holdout_run.py, x.py", "runners gains x.py"),
    ('"@eval-owner"', '"@eval-owner", "@me"', "owners gains @me"),
    ("[config/]", "[]", "system no longer covers config/"),
    ("[load_final]", "[]", "names loses load_final"),
    ("words", "code", "match goes from words to code"),
    (", lines: [abc]", "", "allow gains all of tools/a.py"),
    ("[abc]", "[abc, def]", "allow gains 1 line"),
    ("[abc]", "[abc], harmless: true", "allow now calls 1 line of tools/a.py harmless"),
    ("lines: [abc]", "harmless: true", "allow now calls all of tools/a.py harmless"),
    ("quarter", "week", "budget goes from 10 to 10 reads, per week"),
    ("reserve: 2", "reserve: 1", "budget.reserve goes from 2 to 1"),
    ("once: true", "once: false", "once is switched off"),
    ("0.04", "0.01", "thresholdout gets a lower tolerance"),
    ("billing, ", "", "classes loses billing"),
    ("min_support: 2", "min_support: 1", "cases.min_support goes from 2 to 1"),
    ("views: {public", "views: {other", "views.public is removed"),
    ("[reports/]", "[reports/, src/]", "results gains src/"),
    ("[README.md]", "[]", "quoted_in loses README.md"),
    ("key: id", "key: row", "key goes from id to row"),
    ("src/, lib/", "src/", "no longer covers lib/"),
]


def test_each_loosening_is_named_and_no_tightening_is(repo):
    repo.write(POLICY, FULL)
    repo.save()
    for old, new, words in LOOSENINGS:
        repo.write(POLICY, FULL.replace(old, new))
        result = repo.staged("--rule", "policy")
        assert result.code == 0
        assert any(words in finding["message"] for finding in result.json["findings"]), words
    repo.write(
        POLICY, FULL.replace("reads: 10", "reads: 5").replace("src/, lib/", ".").replace("[config/]", "[config]")
    )
    assert repo.staged("--rule", "policy").clean


def test_an_unused_waiver_is_a_warning(repo):
    repo.set_key("allow: [{path: tools/build.py, reason: builds it}]")
    repo.save()
    assert repo.check().warnings == [("policy", POLICY)]
    repo.write("tools/build.py", PEEK)
    assert repo.check().clean


def test_waiving_a_leak_loosens_the_waiver_of_a_whole_file(repo):
    repo.set_key("allow:", "- {path: a.py, reason: builds it}")
    repo.save()
    repo.set_key("- {path: a.py, reason: was there, lines: [ref-0123456789ab]}")
    assert repo.staged("--rule", "policy").clean
    repo.replace(POLICY, "ref-", "leak-")
    assert "allow gains 1 line of a.py" in repo.staged("--rule", "policy").out


@pytest.mark.parametrize(
    ("name", "text", "is_used"),
    [
        ("score.R", "print(1)", True),
        ("score", "#!/usr/bin/env node", True),
        ("score.ipynb", '{"cells": [], "metadata": {"kernelspec": {"language": "R"}}}', True),
        ("score.ipynb", '{"cells": []}', False),
        ("score.py", "print(1)", False),
        ("notes.csv", "a,b", False),
    ],
)
def test_a_harmless_waiver_is_in_use_if_it_vouches_for_a_program_that_leak_does_not_read(repo, name, text, is_used):
    repo.write(name, text)
    repo.set_key(f"allow: [{{path: {name}, reason: it only scores, harmless: true}}]")
    repo.save()
    assert repo.check().warnings == ([] if is_used else [("policy", POLICY)])
