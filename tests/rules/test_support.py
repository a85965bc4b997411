import pytest
from sandbox import DATA, POLICY, write_cases


def shortfalls(repo, cases):
    repo.set_key(f"cases: {cases}")
    return [finding["message"] for finding in repo.check("--rule", "support").json["findings"]]


@pytest.mark.parametrize(
    ("cases", "expected"),
    [
        ("{label: topic, classes: [Billing, returns]}", []),
        ("{label: topic, min_support: 2}", ['"returns" has 1 case in the set']),
        ("{label: topic, views: {open: {where: {public: true}}}}", ['"returns" has 0 cases in the view "open"']),
        ("{label: topic, views: {open: {where: {public: yes}, classes: [billing], min_support: 2}}}", []),
        ("{views: {late: {where: {id: [98, 99]}}}}", ['"late" of the set "support" has no cases']),
        ("{label: topic, views: {dev: {files: evals/dev/, classes: [delivery]}}}", ['"delivery" has 0 cases']),
        ("{label: tpoic}", ["has a value for the label `tpoic`"]),
    ],
)
def test_support(repo, cases, expected):
    found = shortfalls(repo, cases)
    assert len(found) == len(expected)
    assert all(words in message for words, message in zip(expected, found, strict=True))


def test_a_list_counts_for_each_class_and_unlabelled_rows_are_skipped(repo):
    write_cases(repo, cases=[{"topic": ["a", "b"]}, {"topic": "b|c"}, {"topic": None}, {}])
    assert shortfalls(repo, "{label: topic, classes: [a, b, c]}") == []


def test_cases_that_cannot_be_counted_are_not_called_enough(repo):
    repo.set_key("cases: {label: topic}")
    repo.append(DATA, '{"question": "cut off')
    result = repo.check("--rule", "support")
    assert (result.code, f"{DATA}:6: not valid JSON" in result.out, "cut off" in result.out) == (3, True, False)


def test_a_count_that_passed_is_taken_again_when_the_policy_or_the_data_changes(repo):
    repo.set_key("cases: {label: topic, min_support: 1}")
    repo.save()
    assert repo.check("--rule", "support").clean
    repo.replace(POLICY, "min_support: 1", "min_support: 2")
    assert repo.check("--rule", "support").errors == [("support", POLICY)]
    repo.git("checkout", POLICY)
    repo.write(DATA)
    assert repo.check("--rule", "support").errors == [("support", POLICY)]
