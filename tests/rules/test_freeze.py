import json
import shutil

import pytest
from sandbox import CASES, DATA, FREEZE, LOADER, LOG, POLICY, Repo, new_repo, write_cases

CONFIG = "config/model.yaml"


def test_an_edited_case_is_blocked_without_being_quoted(repo):
    repo.replace(DATA, "twice", "thrice")
    result = repo.staged()
    assert result.errors == [("freeze", DATA)]
    assert "charged" not in result.text


def test_a_missing_file_and_an_unlisted_one(repo):
    repo.git("mv", LOADER, "evals/holdout/read.py")
    assert sorted(repo.staged("--rule", "freeze").errors) == [("freeze", LOADER), ("freeze", "evals/holdout/read.py")]


def test_junk_is_never_data(repo):
    for name in (".DS_Store", "Thumbs.db", "__pycache__/loader.cpython-311.pyc", "._cases.jsonl"):
        repo.write(f"evals/holdout/{name}", "x")
    assert repo.staged().clean


@pytest.mark.parametrize(
    "content", ['{"files": ', "{}", "[]", "", '{"version": 1, "files": {"a.csv": "abc"}}', "[" * 9999]
)
def test_a_freeze_that_cannot_be_read_or_lists_nothing(repo, content):
    repo.write(FREEZE, content)
    repo.log("freeze", sha256=repo.sha(FREEZE))
    assert repo.staged().errors == [("freeze", FREEZE)]
    repo.must("freeze", "--reason", "damaged")
    assert repo.check().clean


def test_a_deleted_freeze_stays_an_error(repo):
    repo.git("rm", "-q", FREEZE)
    assert repo.staged().errors == [("freeze", FREEZE)]
    repo.save()
    assert repo.check("--at", "HEAD").errors == [("freeze", FREEZE)]


def test_a_set_that_was_never_frozen_is_a_warning(plain):
    plain.write(POLICY, "version: 1", "sets: {a: {paths: [evals/holdout], runners: [evals/holdout_run.py]}}")
    assert (plain.check().code, plain.check().warnings) == (0, [("freeze", FREEZE)])
    plain.git("add", "-A")
    plain.must("freeze")
    assert plain.check().clean


def test_a_new_freeze_needs_a_new_entry(repo):
    write_cases(repo, cases=CASES[1:])
    repo.seal()
    repo.git("checkout", LOG)
    assert repo.staged().errors == [("freeze", FREEZE)]
    commit = repo.save()
    assert [f["commit"] for f in repo.check("--at", "HEAD").json["findings"]] == [commit]
    repo.must("freeze", "--adopt", "--reason", "late")
    assert repo.check().clean


def test_going_back_to_an_older_freeze_needs_an_entry_too(repo):
    write_cases(repo, cases=CASES[1:])
    repo.seal()
    repo.save()
    repo.git("checkout", "HEAD~1", "--", DATA, FREEZE)
    assert repo.staged().errors == [("freeze", FREEZE)]
    repo.save()
    assert repo.check().errors == [("freeze", FREEZE)]


def test_an_old_fault_only_warns_a_commit_that_leaves_it_alone(repo):
    repo.replace(DATA, "twice", "thrice")
    repo.publish()
    repo.append("README.md", "More.")
    assert (repo.staged().code, repo.staged().warnings) == (0, [("freeze", DATA)])
    repo.save()
    assert repo.check("--range", "origin/main..HEAD").errors == [("freeze", DATA)]
    repo.replace(DATA, "thrice", "often")
    assert repo.staged().errors == [("freeze", DATA)]


def test_freeze_refuses_unstaged_work_needs_a_reason_and_logs_what_changed(repo):
    repo.set_key("system: [config/]")
    write_cases(repo, cases=CASES[1:])
    assert "these files have changes that are not" in repo.refused(1, "freeze", "--reason", "fix")
    repo.git("add", "-A")
    assert "Every freeze but the first needs --reason" in repo.refused(2, "freeze")
    repo.must("freeze", "--reason", "fix", "--setting", "seed=7")
    assert repo.entries()[-1]["changed"] == {"data": [DATA], "system": [CONFIG]}
    assert json.loads(repo.read(FREEZE))["settings"] == {"seed": "7"}
    assert repo.check("--staged").clean
    assert repo.git("diff", "--name-only") == ""


def test_a_thaw_releases_the_system_until_the_next_freeze_and_never_the_data(repo):
    repo.set_key("system: [config/]")
    repo.seal(CONFIG)
    repo.save()
    repo.write(CONFIG, "temperature: 1")
    repo.write("config/new.yaml", "x: 1")
    assert sorted(repo.staged().errors) == [("freeze", CONFIG), ("freeze", "config/new.yaml")]
    repo.must("thaw", "--reason", "next version")
    assert repo.staged().clean
    repo.replace(DATA, "twice", "thrice")
    assert repo.staged().errors == [("freeze", DATA)]
    repo.must("freeze", "--reason", "done")
    repo.save()
    repo.write(CONFIG, "temperature: 2")
    assert repo.staged().errors == [("freeze", CONFIG)]


def test_thawed_data_is_a_warning(repo):
    repo.must("thaw", "--data", "--reason", "partition bug")
    repo.replace(DATA, "twice", "thrice")
    assert (repo.staged().code, repo.staged().warnings) == (0, [("freeze", FREEZE)])


LAYOUTS = {
    "map": lambda h: json.dumps({"note": "x", "config_sha256": "0" * 64, "frozen_files_sha256": h}),
    "objects": lambda h: json.dumps({"a": {"bundle": [{"path": p, "sha256": s.upper()} for p, s in h.items()]}}),
    "named": lambda h: json.dumps({"sources": {s[:6]: {"file": p, "sha256": f"sha256:{s}"} for p, s in h.items()}}),
    "beside": lambda h: json.dumps({"files": {p.rpartition("/")[2]: {"rows": 1, "sha256": s} for p, s in h.items()}}),
    "windows": lambda h: "\ufeff" + json.dumps({".\\" + p.replace("/", "\\"): s for p, s in h.items()}),
    "sha256sum": lambda h: "\n".join(f"{s} *./{p}" for p, s in h.items()),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_another_tools_manifest_is_checked_as_it_is(repo, layout):
    repo.write(FREEZE, LAYOUTS[layout]({path: repo.sha(path) for path in (DATA, LOADER)}))
    written = repo.sha(FREEZE)
    repo.must("freeze", "--adopt", "--reason", "our script")
    assert "files" not in repo.entries()[-1]
    repo.save()
    assert repo.check().clean
    assert repo.sha(FREEZE) == written
    repo.replace(DATA, "twice", "thrice")
    assert repo.staged().errors == [("freeze", DATA)]
    assert f"{DATA} (differs)" in repo.refused(1, "freeze", "--adopt", "--reason", "stale")


@pytest.mark.parametrize("by_tool", [True, False])
@pytest.mark.parametrize("manifest", ["model/metadata.json", "model/SHA256SUMS"])
def test_a_listed_manifest_is_followed(repo, manifest, by_tool):
    repo.write("model/weights.bin", "0101")
    sha = repo.sha("model/weights.bin")
    repo.write(manifest, json.dumps({"weights.bin": sha}) if manifest.endswith("json") else f"{sha}  weights.bin")
    repo.set_key(f"system: [{manifest}]")
    repo.git("add", "-A")
    repo.must("freeze", "--reason", "model") if by_tool else repo.seal(manifest)
    repo.save()
    assert repo.check().clean
    repo.write("model/weights.bin", "0111")
    assert repo.staged().errors == [("freeze", "model/weights.bin")]
    repo.git("rm", "-qf", "model/weights.bin")
    assert repo.staged().errors == [("freeze", "model/weights.bin")]
    repo.save()
    repo.write(".gitignore", "*.bin")
    assert repo.check().code == (1 if by_tool else 0)


def test_a_difference_in_line_ends_says_so(repo):
    repo.write(DATA, repo.read(DATA).replace("\n", "\r\n").encode())
    assert "line ends alone" in repo.staged().json["findings"][0]["message"]


def test_a_windows_checkout_is_judged_as_git_would_store_it(repo):
    repo.git("clone", "-q", "-c", "core.autocrlf=true", "../origin.git", "../windows")
    clone = Repo(repo.path.parent / "windows")
    assert b"\r\n" in (clone / DATA).read_bytes()
    (clone / DATA).touch()
    clone.log()
    assert clone.check().clean
    clone.append(DATA, "{}")
    assert clone.check().errors == [("freeze", DATA)]


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_an_edit_that_git_is_told_to_overlook_is_seen(repo, flag):
    repo.git("update-index", flag, DATA)
    assert repo.check().clean
    repo.replace(DATA, "twice", "thrice")
    assert repo.check().errors == [("freeze", DATA)]


def test_ignored_data_is_checked_where_it_is_and_named_where_it_is_not(repo):
    big = "evals/holdout/big.bin"
    repo.write(".gitignore", "*.bin")
    repo.write(big, "data")
    assert repo.check().errors == [("freeze", big)]
    repo.git("add", "-A")
    repo.must("freeze", "--reason", "more")
    frozen = json.loads(repo.read(FREEZE))["unnamed"]
    assert frozen["evals/holdout/"]["cases"] == [repo.sha(big)]
    repo.save()
    assert repo.check().clean
    repo.write(big, "other")
    assert repo.check().errors == [("freeze", big)]
    (repo / big).unlink()
    assert (repo.check().code, repo.check().warnings) == (0, [("freeze", "evals/holdout/"), ("copy", "evals/holdout/")])
    repo.must("freeze", "--reason", "on a machine without the data")
    assert (json.loads(repo.read(FREEZE))["unnamed"], repo.entries()[-1]["changed"]["data"]) == (frozen, [])


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="needs git-lfs")
def test_an_lfs_pointer_stands_for_its_content(repo):
    repo.git("lfs", "install", "--local")
    repo.git("lfs", "track", DATA)
    repo.git("add", "--renormalize", ".")
    repo.save()
    assert repo.git("show", f"HEAD:{DATA}").startswith("version https")
    assert repo.check("--rule", "freeze").clean
    repo.replace(DATA, "twice", "thrice")
    assert repo.check().errors == [("freeze", DATA)]


def test_a_submodule_is_frozen_by_its_commit(repo):
    inner = new_repo(repo / "evals/holdout/more")
    first = inner.save()
    repo.git("add", "-A")
    repo.must("freeze", "--reason", "more")
    assert json.loads(repo.read(FREEZE))["files"]["evals/holdout/more"] == first
    repo.save()
    assert repo.check().errors == []
    inner.save("second")
    assert repo.check().errors == repo.staged().errors == [("freeze", "evals/holdout/more")]


def test_freeze_resolves_a_conflict_in_itself_and_the_log(repo):
    for branch in ("one", "two"):
        repo.git("checkout", "-qb", branch, "main")
        repo.write(f"evals/holdout/{branch}.jsonl", "{}")
        repo.git("add", "-A")
        repo.must("freeze", "--reason", branch)
        repo.save()
    assert repo.run("git", "merge", "one").code == 1
    repo.must("freeze", "--reason", "both")
    assert repo.check("--staged").clean
    repo.git("commit", "-qm", "merge")
    assert repo.check().clean


def test_freeze_never_writes_through_a_link(repo, tmp_path):
    (tmp_path / "outside").write_text("precious")
    (repo / FREEZE).unlink()
    (repo / FREEZE).symlink_to(tmp_path / "outside")
    assert f"{FREEZE} is, or lies behind, a symbolic link" in repo.refused(1, "freeze", "--reason", "x")
    assert (tmp_path / "outside").read_text() == "precious"
