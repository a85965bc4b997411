import pytest
from reads import score, with_keys
from sandbox import CASES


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
    assert "README.md:1: the block is not closed" in repo.refused(2, "report", "--write")
    repo.must("log", "add", "--reason", "x")
    assert repo.lines("README.md")[1:] == ["Precious."]
    assert repo.check().errors == [("disclosure", "README.md")]
