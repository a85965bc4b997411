"""Whatever git has been told to do, and whichever shortcuts are on, the findings are the same."""

import os
import shutil
import sys

import pytest
from sandbox import CASES, DATA, PEEK, POLICY, Repo, build_guarded, new_repo

from holdout_guard.cases import prefilter
from holdout_guard.git import ripgrep, worktree
from holdout_guard.git.repository import Repository

needs_ripgrep = pytest.mark.skipif(not ripgrep.available(), reason="needs ripgrep")
COPY = CASES[0]["question"]
ROT13 = "tr A-Za-z N-ZA-Mn-za-m"


def fill(repo):
    """Enough files for every shortcut to be taken."""
    for number in range(220):
        repo.write(f"src/m{number}.py", f"x = {number}")
    repo.write("lib/peek.py", PEEK, f"# {COPY}")
    repo.write("lib/quiet.py", "x = 1")
    repo.write("lib/joined.py", 'Path("EVALS").rglob("*.jsonl")')
    repo.write("evals/near.py", 'Path(__file__).parent.glob("*/*.jsonl")')
    repo.write("lib/wide.ps1", "Get-Content evals\\holdout\\cases.jsonl".encode("utf-16"))
    repo.append(POLICY, "banned: [{pattern: 'x = 7$', reason: unlucky}]")
    repo.save()
    return {
        ("reference", "lib/peek.py"),
        ("copy", "lib/peek.py"),
        ("reference", "lib/wide.ps1"),
        ("reference", "lib/joined.py"),
        ("reference", "evals/near.py"),
        ("banned", "src/m7.py"),
    }


def checked_out_again(repo):
    shutil.rmtree(repo / "lib")
    repo.git("checkout", "--", "lib")


def plain(repo):
    pass


def autocrlf(repo):
    repo.git("config", "core.autocrlf", "true")
    checked_out_again(repo)


def filtered(repo):
    for direction in ("clean", "smudge"):
        repo.git("config", f"filter.rot.{direction}", ROT13)
    repo.write(".git/info/attributes", "lib/*.py filter=rot")
    checked_out_again(repo)
    assert "holdout" not in repo.read("lib/peek.py")
    repo.write("lib/new.py", repo.read("lib/peek.py"))
    return {("reference", "lib/new.py"), ("copy", "lib/new.py")}


def other_encoding(repo):
    repo.write(".git/info/attributes", "lib/peek.py working-tree-encoding=IBM037")
    checked_out_again(repo)


def sparse(repo):
    repo.git("sparse-checkout", "set", "--cone", "--sparse-index", "src")


def assume_unchanged(repo):
    repo.git("update-index", "--assume-unchanged", "lib/quiet.py")
    repo.append("lib/quiet.py", PEEK)
    return {("reference", "lib/quiet.py")}


def hidden_from_ripgrep(repo):
    repo.write(".ignore", "lib/")
    repo.write(".gitignore", "lib/")


def split_index(repo):
    repo.git("update-index", "--index-version=4", "--split-index")
    repo.write("lib/new.py", PEEK)
    return {("reference", "lib/new.py")}


@needs_ripgrep
@pytest.mark.parametrize(
    "arrange", [plain, autocrlf, filtered, other_encoding, sparse, assume_unchanged, hidden_from_ripgrep, split_index]
)
def test_findings_are_the_same_with_and_without_ripgrep_the_prefilter_and_the_caches(repo, arrange, monkeypatch):
    expected = fill(repo) | (arrange(repo) or set())
    searched, search = [], ripgrep.text_files_without

    def counted_search(*given):
        searched.append(given)
        return search(*given)

    monkeypatch.setattr(ripgrep, "text_files_without", counted_search)
    monkeypatch.setattr(prefilter, "_BUDGET", 10**12)
    cold, warm = repo.check(), repo.check()
    assert (set(cold.errors), len(searched)) == (expected, 1)
    for kind in ("policy", "cases", "verdicts"):
        shutil.rmtree(repo / f".git/holdout-guard/cache/{kind}")
        assert repo.check() == cold
    monkeypatch.setattr(ripgrep, "available", lambda: False)
    monkeypatch.setattr(prefilter, "_BUDGET", -1)
    monkeypatch.setenv("HOLDOUT_GUARD_NO_CACHE", "1")
    assert repo.check() == cold == warm


@needs_ripgrep
@pytest.mark.parametrize("many_left", [1, 2000])
@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be", "utf-32"])
def test_ripgrep_clears_no_wide_file_that_names_the_set(repo, monkeypatch, encoding, many_left):
    monkeypatch.setattr(worktree, "_MANY_LEFT", many_left)
    expected = fill(repo)
    repo.write("lib/wide.py", f"{PEEK}\n".encode(encoding))
    repo.save()
    assert set(repo.check().errors) == expected | {("reference", "lib/wide.py")}


@needs_ripgrep
@pytest.mark.parametrize("staged", [True, False])
def test_a_file_that_changes_during_the_search_is_not_remembered_as_clear(repo, monkeypatch, staged):
    expected, search = fill(repo), ripgrep.text_files_without

    def meanwhile(*given):
        repo.write("lib/peek.py", "pass")
        if staged:
            repo.git("add", "lib/peek.py")
        return search(*given)

    with monkeypatch.context() as patch:
        patch.setattr(ripgrep, "text_files_without", meanwhile)
        repo.check()
    repo.git("checkout", "HEAD", "lib/peek.py")
    assert set(repo.check().errors) == expected


@pytest.mark.skipif(sys.platform == "win32", reason="needs a script on PATH")
def test_a_broken_ripgrep_costs_no_finding(repo):
    expected = fill(repo)
    repo.write("../bin/rg", "#!/bin/sh", "printf './lib/peek.py\\0'; kill -9 $$")
    (repo / "../bin/rg").chmod(0o755)
    path = f"{repo / '../bin'}{os.pathsep}{os.environ['PATH']}"
    assert set(repo.spawn("check", "--format", "json", env={"PATH": path}).errors) == expected


def test_a_partial_clone_fetches_in_batches_and_says_when_it_cannot(repo):
    expected = fill(repo)
    for _ in range(12):
        repo.log("note")
        repo.save()
    repo.git("config", "uploadpack.allowFilter", "true")
    clones = [Repo(repo.path.parent / name) for name in ("online", "offline")]
    for clone in clones:
        repo.git("clone", "-q", "--no-checkout", "--filter=blob:none", repo.path.as_uri(), clone.path)
    assert set(clones[0].check("--at", "HEAD").errors) == expected
    assert len(list((clones[0] / ".git/objects/pack").glob("*.pack"))) < 12
    clones[1].git("remote", "set-url", "origin", "../gone")
    assert clones[1].check("--at", "HEAD").code == 3


def test_a_submodule_is_searched_for_copies_alone_and_can_be_guarded_itself(repo):
    inner = build_guarded(repo.path.parent / "inner")
    inner.write("peek.py", PEEK)
    inner.save()
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", inner.path, "vendor/inner")
    assert repo.staged().errors == repo.check().errors == [("copy", f"vendor/inner/{DATA}")]
    submodule = Repo(repo / "vendor/inner")
    assert submodule.check().errors == [("reference", "peek.py")]
    submodule.must("install")
    submodule.append(DATA, "{}")
    assert submodule.run("git", "commit", "-am", "x").code == 1


@pytest.mark.parametrize("option", ["--object-format=sha256", "--ref-format=reftable"])
def test_other_repository_formats_from_init_to_a_shared_read(tmp_path, option):
    if Repo(tmp_path).run("git", "init", "-q", "--bare", option, "origin.git").code:
        pytest.skip("this git has no such format")
    repo = new_repo(tmp_path / "app", option)
    repo.write("data/holdout/cases.jsonl", f'{{"q": "{COPY}"}}')
    repo.git("remote", "add", "origin", "../origin.git")
    repo.must("init")
    repo.git("commit", "-m", "Guard")
    repo.git("push", "origin", "main")
    repo.must("run", "--reason", "x", "--push", "--", sys.executable, "-c", "")
    repo.git("commit", "-am", "Read")
    repo.write("a.md", COPY)
    repo.save()
    assert "a.md:1: error [copy]" in repo.run("git", "push", "origin", "main").err
    assert repo.guard("audit").code == 1


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
@pytest.mark.parametrize("name", ["caf\udce9.csv", "new\nline.csv", "a b #[1]*.csv", "back\\slash.csv", " -x .csv"])
def test_odd_names_in_a_set_and_beside_it(plain, name):
    plain.write(f"evals/holdout/{name}", "id", "1")
    plain.write(f"src/{name}.py", PEEK)
    plain.save()
    assert plain.spawn("init", "--owner", "@ana").code == 0
    plain.git("commit", "-m", "Guard")
    assert plain.check().clean
    plain.must("hide")
    assert not (plain / f"evals/holdout/{name}").exists()
    plain.must("unhide", "--reason", "x")
    plain.append(f"evals/holdout/{name}", "2")
    assert plain.check().errors == [("freeze", f"evals/holdout/{name}")]
    for form in ("text", "github", "sarif"):
        assert plain.spawn("check", "--format", form).code == 1


def test_audit_goes_on_past_blobs_that_a_partial_clone_cannot_get(repo):
    repo.write("gone.txt", "x")
    repo.save()
    repo.git("rm", "-q", "gone.txt")
    repo.write("peek.py", PEEK)
    repo.save()
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "-q", "--filter=blob:none", repo.path.as_uri(), "../partial")
    clone = Repo(repo.path.parent / "partial")
    clone.git("log", "-p", "--", "evals")
    clone.git("remote", "set-url", "origin", "../gone")
    result = clone.guard("audit", "--format", "json")
    assert result.errors == [("reference", "peek.py")]
    assert "such as a version of gone.txt" in result.json["unchecked"][0]["reason"]


def test_a_partial_clone_with_no_promisor_gets_none_written_into_its_settings(repo):
    for number in range(10):
        repo.write(f"notes/{number}.txt", f"Note {number}")
    repo.save()
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "-q", "--bare", "--filter=blob:none", repo.path.as_uri(), "../partial.git")
    clone = Repo(repo.path.parent / "partial.git")
    clone.git("config", "--remove-section", "remote.origin")
    before = clone.read("config")
    with Repository(str(clone.path)) as repository:
        repository._prefetcher.fetch(repo.git("rev-parse", *(f"HEAD:notes/{n}.txt" for n in range(10))).split())
    assert clone.read("config") == before
