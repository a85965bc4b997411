import pytest
from reads import python, score, with_keys
from sandbox import LOG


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
