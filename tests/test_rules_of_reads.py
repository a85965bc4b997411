"""support, results and disclosure."""

import pytest
from sandbox import CASES, DATA, LOG, POLICY, write_cases
from test_run import python, score, with_keys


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
    assert (result.code, f"{DATA}:6" in result.out, "cut off" in result.out) == (3, True, False)


def writes(repo, path, text):
    code = f"import os; os.makedirs('out', exist_ok=True); open({path!r}, 'wb').write({text.encode()!r})"
    return repo.must("run", "--reason", "x", *python(code))


@pytest.mark.parametrize("results", ["out/", "out/r.json", "out/?.json"])
def test_an_earlier_result_is_kept_and_cannot_go_without_a_note(repo, results):
    with_keys(repo, f'results: ["{results}"]')
    writes(repo, "out/r.json", "first")
    repo.save()
    writes(repo, "out/r.json", "second")
    repo.save()
    score(repo)
    (copy,) = (f"out/{path.name}" for path in (repo / "out").iterdir() if path.name != "r.json")
    assert (repo.read(copy), repo.check().clean) == ("first", True)
    repo.git("rm", "-q", copy)
    assert repo.staged().errors == [("results", "out/r.json")]
    repo.save()
    assert repo.check("--at", "HEAD").errors == [("results", "out/r.json")]
    repo.must("log", "note", "--drop", "out/r.json", "--reason", "held a secret")
    assert repo.check().clean
    (repo / "out/r.json").unlink()
    assert repo.check().errors == [("results", "out/r.json")]


def test_a_result_may_move_and_have_its_line_ends_converted(repo):
    repo.write(".gitattributes", "*.txt text")
    with_keys(repo, "results: [out/]")
    writes(repo, "out/a.txt", "0.5\r\n")
    repo.save()
    repo.git("mv", "out/a.txt", "out/b.txt")
    assert repo.staged().clean


def test_an_entry_is_not_refused_for_a_file_that_was_never_committed(repo):
    repo.write(".gitignore", "*.tmp")
    with_keys(repo, "results: [out/]")
    writes(repo, "out/a.tmp", "ignored")
    assert repo.staged().clean
    writes(repo, "out/a.txt", "0.5")
    repo.git("commit", "-qm", "Only the log", LOG)
    for result in (repo.check("--range", "origin/main..HEAD"), repo.check("--at", "HEAD")):
        assert (result.code, result.warnings) == (0, [("results", "out/a.txt")])


def test_a_result_deleted_before_its_commit_is_an_error_unless_it_was_synced(repo):
    with_keys(repo, "results: [out/]")
    writes(repo, "out/a.txt", "0.5")
    (repo / "out/a.txt").unlink()
    assert repo.check().errors == [("results", "out/a.txt")]
    repo.git("checkout", LOG)
    repo.must("log", "sync")
    assert repo.check().clean


@pytest.mark.parametrize("once", [True, False])
def test_disclosure(repo, once):
    with_keys(repo, "quoted_in: [README.md]", f"once: {once}")
    assert repo.check().errors == [("disclosure", "README.md")]
    repo.write("README.md", b"caf\xe9\r\n")
    repo.must("report", "--write")
    assert (repo / "README.md").read_bytes().startswith(b"caf\xe9\r\n\r\n<!-- holdout-guard:support -->\r\n")
    repo.write("README.md", (repo / "README.md").read_bytes().replace(b"was read", b"was\n  read"))
    assert repo.staged().clean
    repo.save()
    repo.log()
    assert (repo.staged().code, repo.staged().warnings) == (0, [("disclosure", "README.md")])
    assert repo.check().code == int(once)
    repo.must("log", "note", "--reason", "x")
    assert repo.check().clean == once


def test_a_reason_cannot_close_the_block_and_a_lone_marker_loses_no_text(repo):
    with_keys(repo, "quoted_in: [README.md]", "once: true")
    score(repo, "--rerun-reason", f"<!-- /holdout-guard:support --> {CASES[1]['question']}")
    assert repo.check().clean
    assert "invoice" not in repo.read("README.md")
    repo.write("README.md", "<!-- holdout-guard:support -->", "Precious.")
    assert repo.guard("report", "--write").code == 2
    repo.must("log", "add", "--reason", "x")
    assert repo.lines("README.md")[1:] == ["Precious."]
    assert POLICY not in repo.guard("check").out
