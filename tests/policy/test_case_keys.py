"""The keys of `cases` that say what has to be kept apart, and how many cases there are."""

import pytest
from sandbox import POLICY


def with_cases(repo, cases):
    repo.write(POLICY, f"version: 1\nsets:\n  support:\n    paths: [evals/holdout/]\n    cases: {{{cases}}}\n")


@pytest.mark.parametrize(
    ("cases", "fault"),
    [
        ("key_in_name: '(P'", "key_in_name is not a regular expression"),
        ("key_in_name: '^P[0-9]+'", "key_in_name needs a group"),
        ("key_in_name: '(P)', key: false", "'key: false' says that there is no key"),
        ("key: true", "key must be a field's name, or false"),
        ("time: [day]", "time must be a field's name, or false"),
        ("count: 0", "count must be a whole number from 1 up"),
        ("count: 2.5", "count must be a whole number from 1 up"),
        ("count: many", "count must be a whole number from 1 up"),
    ],
)
def test_a_faulty_value_is_refused_with_its_line(repo, cases, fault):
    with_cases(repo, cases)
    result = repo.guard("check")
    assert result.code == 2
    assert f"{POLICY}:5" in result.err
    assert fault in result.err


@pytest.mark.parametrize(
    ("old", "new", "loosening"),
    [
        ("", "key: false", "cases.key is set to false"),
        ("time: day", "time: False", "cases.time is set to false"),
        ("time: day", "time: week", "cases.time is changed"),
        ("time: day", "", "cases.time is removed"),
        ("key_in_name: '(P.)'", "key_in_name: '(P..)'", "cases.key_in_name is changed"),
        ("key_in_name: '(P.)'", "", "cases.key_in_name is removed"),
        ("", "count: 20", "cases.count is set to 20"),
        ("count: 20", "count: 30", "cases.count is changed to 30"),
        ("key: false, time: false, count: 20", "key: id, time: day", None),
        ("", "key: No, time: 'false'", None),
    ],
)
def test_asking_less_is_a_loosening(repo, old, new, loosening):
    with_cases(repo, old)
    repo.save()
    with_cases(repo, new)
    messages = [finding["message"] for finding in repo.staged("--rule", "policy").json["findings"]]
    assert [loosening in message for message in messages] == ([True] if loosening else [])
