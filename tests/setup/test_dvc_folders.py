"""Nothing of ours lies in a folder that DVC owns. The pointers are written as DVC 3 writes them."""

import hashlib
import json

import pytest
import yaml
from reads import python, score
from sandbox import POLICY, new_repo, write_cases

CASES = "data/holdout/cases.jsonl"


def below(repo, folder):
    return sorted(path.relative_to(repo / folder).as_posix() for path in (repo / folder).rglob("*") if path.is_file())


def dvc_add(repo, folder):
    files = [
        {"md5": hashlib.md5((repo / folder / name).read_bytes()).hexdigest(), "relpath": name}
        for name in below(repo, folder)
    ]
    parent, _, name = folder.rpartition("/")
    md5 = hashlib.md5(json.dumps(files).encode()).hexdigest()
    repo.write(f"{folder}.dvc", "outs:", f"- md5: {md5}.dir", "  hash: md5", f"  path: {name}")
    repo.write(f"{parent}/.gitignore".lstrip("/"), f"/{name}")


@pytest.fixture
def project(tmp_path):
    repo = new_repo(tmp_path / "project")
    repo.save()
    write_cases(repo, CASES)
    return repo


def the_set(repo):
    (only,) = yaml.safe_load(repo.read(POLICY))["sets"].values()
    return only


@pytest.mark.parametrize("given", ["data/holdout/", "data/holdout", CASES, "--yes"])
@pytest.mark.parametrize("owned", ["data/holdout", "data"])
def test_the_records_go_beside_the_folder_and_its_pointer_is_frozen(project, owned, given):
    dvc_add(project, owned)  # DVC stages nothing.
    before = below(project, owned)
    project.must("init", given)
    project.save()
    assert (score(project).code, below(project, owned), project.git("ls-files", f"{owned}/")) == (0, before, "")
    project.replace(f"{owned}.dvc", "md5: ", "md5: 0")
    assert project.staged().errors == [("freeze", f"{owned}.dvc")]


@pytest.mark.parametrize("is_pulled", [True, False])
def test_a_pointer_that_holds_more_than_the_set_is_not_frozen(project, is_pulled):
    project.write("data/train.txt", "Where do I find last year's bills?")
    dvc_add(project, "data")
    if not is_pulled:
        (project / "data/train.txt").unlink()
    project.must("init", "data/holdout/")
    assert (the_set(project)["paths"], the_set(project)["log"]) == (["data/holdout/"], "READS.log")


PIPELINES = {
    "plain": {"dvc.yaml": {"stages": {"split": {"cmd": "x", "outs": ["data/holdout"]}}}},
    "options": {"data/dvc.yaml": {"stages": {"split": {"cmd": "x", "outs": [{"holdout": {"persist": True}}]}}}},
    "variables": {
        "dvc.yaml": {"stages": {"split": {"foreach": ["holdout"], "do": {"wdir": "data", "outs": ["${item}"]}}}},
        "dvc.lock": {"stages": {"split@holdout": {"outs": [{"path": "holdout", "md5": "0.dir"}]}}},
    },
}


@pytest.mark.parametrize("kind", PIPELINES)
def test_a_pipelines_output_is_owned_too(project, kind):
    for path, document in PIPELINES[kind].items():
        project.write(path, yaml.safe_dump(document))
    project.write(".gitignore", "/data/holdout")
    project.must("init", "data/holdout/")
    assert (below(project, "data/holdout"), the_set(project)["log"]) == (["cases.jsonl"], "data/READS.log")


def test_a_policy_that_was_written_by_hand_starts_no_log_there(project):
    dvc_add(project, "data/holdout")
    project.write(POLICY, "version: 1", "sets:", "  final: {paths: [data/holdout/]}")
    project.save()
    assert "holdout-guard init" in project.refused(1, "freeze")
    assert below(project, "data/holdout") == ["cases.jsonl"]
    project.must("init")
    assert (below(project, "data/holdout"), project.staged().errors) == (["cases.jsonl"], [])


def test_the_parts_of_a_table_go_beside_the_folder_and_stay_out_of_git(tmp_path):
    repo = new_repo(tmp_path / "table")
    repo.write("data/visits.csv", "id,ward", *(f"{n},private ward {n}" for n in range(40)))
    dvc_add(repo, "data")
    repo.save()
    repo.must("init", "--split", "data/visits.csv")
    repo.save()
    assert (below(repo, "data"), the_set(repo)["paths"]) == (["visits.csv"], ["visits.holdout.csv"])
    assert "private ward" not in repo.run("git", "cat-file", "--batch-all-objects", "--batch").out


def test_an_earlier_result_is_kept_outside_an_output_folder(repo):
    repo.write("dvc.yaml", yaml.safe_dump({"stages": {"score": {"cmd": "x", "outs": ["out"]}}}))
    repo.write(".gitignore", "/out")
    repo.set_key("results: [out/]")
    repo.publish()
    for text in ("first", "second"):
        write = f"import os; os.makedirs('out', exist_ok=True); open('out/score.txt', 'w').write({text!r})"
        repo.must("run", "--reason", "release", *python(write))
    assert below(repo, "out") == ["score.txt"]
    assert [path.read_text() for path in (repo / ".git/holdout-guard/results/out").iterdir()] == ["first"]


def test_a_clone_that_has_not_pulled_is_told_once_what_is_absent(project):
    dvc_add(project, "data/holdout")
    project.must("init", "data/holdout/")
    project.save()
    (project / CASES).unlink()
    (project / "data/holdout").rmdir()
    assert project.check().out.count("its content is kept outside git") == 1
