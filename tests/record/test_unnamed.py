"""The names of files that git ignores are in nothing that we commit, and a change to those files is still seen."""

import hashlib
import json
import shutil

import pytest
from reads import python, score, status
from sandbox import POLICY, Repo, new_repo

FOLDER, LOG, FREEZE = "data/test/", "data/test/READS.log", "data/test/FREEZE.json"
FINDINGS = {
    480211: "The scan shows a lesion of 17 millimetres in the left lower lobe",
    592340: "No focal consolidation or pleural effusion is seen on either side",
    603178: "A small calcified granuloma lies next to the right hilum, as before",
}


def report(number):
    return f"{FOLDER}MRN{number}.txt"


@pytest.fixture
def clinic(tmp_path):
    repo = new_repo(tmp_path / "clinic")
    repo.write(".gitignore", "*.txt")
    for number, text in FINDINGS.items():
        repo.write(report(number), text)
    repo.save()
    repo.must("init", FOLDER)
    repo.save()
    return repo


def names_nobody(repo):
    return "MRN" not in repo.run("git", "cat-file", "--batch-all-objects", "--batch").out


def refreeze(repo, *options):
    repo.git("add", "-A")
    repo.must("freeze", "--reason", "a correction", *options)
    repo.save()
    return json.loads(repo.lines(LOG)[-1])


def swap(repo):
    repo.write(report(480211), FINDINGS[592340])
    repo.write(report(592340), FINDINGS[480211])


CHANGES = {
    "changed": (lambda repo: repo.append(report(592340), "Addendum"), report(592340)),
    "added": (lambda repo: repo.write(report(714455), "The heart is of normal size"), report(714455)),
    "renamed": (lambda repo: (repo / report(603178)).rename(repo / report(999999)), FOLDER),
    "swapped": (swap, FOLDER),
}


@pytest.mark.parametrize("how", CHANGES)
def test_a_change_is_an_error_until_it_is_frozen_and_no_name_is_stored(clinic, how):
    change, blamed = CHANGES[how]
    assert clinic.check().clean
    change(clinic)
    assert clinic.check().errors == [("freeze", blamed)]
    assert (score(clinic).code, status(clinic)["used"]) == (1, 0)
    assert refreeze(clinic)["changed"] == {"data": [FOLDER], "system": []}
    assert clinic.check().clean
    assert score(clinic).code == 0
    assert names_nobody(clinic)


def test_a_removed_file_is_counted_and_the_score_is_marked(clinic):
    (clinic / report(603178)).unlink()
    (finding,) = (one for one in clinic.check().json["findings"] if one["rule"] == "freeze")
    assert finding["severity"] == "warning"
    assert finding["message"].startswith("1 file kept outside git")
    assert (score(clinic).code, status(clinic)["score"]["caveats"]) == (0, ["unverified"])
    assert refreeze(clinic)["changed"]["data"] == [FOLDER]


def test_a_clone_without_the_data_keeps_the_hashes_and_still_finds_a_whole_copy(clinic, tmp_path):
    clinic.git("clone", "-q", ".", "../other")
    other = Repo(tmp_path / "other")
    assert (other.check().code, other.check().warnings) == (0, [("freeze", FOLDER), ("copy", FOLDER)])
    assert refreeze(other)["changed"]["data"] == []
    assert json.loads(other.read(FREEZE))["unnamed"] == json.loads(clinic.read(FREEZE))["unnamed"]
    other.write("notes.md", FINDINGS[480211])
    assert other.staged().errors == [("copy", "notes.md")]


def test_the_data_may_be_a_link_to_shared_storage(clinic, tmp_path):
    for number in FINDINGS:
        (clinic / report(number)).rename(tmp_path / str(number))
        (clinic / report(number)).symlink_to(tmp_path / str(number))
    assert clinic.check().clean
    assert score(clinic).code == 0


def test_a_right_guess_at_the_names_cannot_be_checked_against_the_freeze(clinic):
    """The digest of the names needs the files' bytes, and not only the hashes that lie beside it."""
    frozen = json.loads(clinic.read(FREEZE))["unnamed"][FOLDER]
    contents = {report(number): (clinic / report(number)).read_bytes() for number in FINDINGS}
    tied = sorted(hashlib.sha256(content + b"\0" + path.encode()).digest() for path, content in contents.items())
    assert frozen["names"] == hashlib.sha256(b"".join(tied)).hexdigest()
    assert frozen["cases"] == sorted(hashlib.sha256(content).hexdigest() for content in contents.values())


def test_a_name_that_the_policy_spells_is_kept(clinic):
    clinic.replace(POLICY, "[data/test/]", f"[data/test/, {report(480211)}]")
    assert refreeze(clinic)["changed"]["data"] == []
    assert list(json.loads(clinic.read(FREEZE))["external"]) == [report(480211)]


def test_a_renewal_takes_new_files_under_new_names_and_no_old_one(clinic):
    clinic.must("log", "burn", "--reason", "tuned on")
    clinic.save()
    for number in (592340, 603178):
        (clinic / report(number)).unlink()
    (clinic / report(480211)).rename(clinic / report(111111))
    assert "takes all-new cases" in clinic.refused(1, "freeze", "--renew", "--reason", "new patients")
    clinic.write(report(111111), "Both lungs are clear, and the heart is of normal size")
    refreeze(clinic, "--renew")
    assert status(clinic)["standing"] == "independent"
    assert names_nobody(clinic)


def test_ignored_results_and_training_files_are_named_in_no_log_waiver_or_report(clinic):
    clinic.set_key("results: [out/]", "training: [data/train/]")
    clinic.write("data/train/MRN777001.txt", FINDINGS[480211], "Seen again in March")
    clinic.git("add", "-A")
    clinic.must("init", "--adopt")
    clinic.save()
    for text in ("first", "second"):
        write = f"import os; os.makedirs('out', exist_ok=True); open('out/MRN480211.txt', 'w').write({text!r})"
        clinic.must("run", "--reason", "release", *python(write))
        clinic.save()
    assert sorted(path.read_text() for path in (clinic / "out").iterdir()) == ["first", "second"]
    assert clinic.check().clean
    assert names_nobody(clinic)
    shown = clinic.must("report").out
    assert "data/train/" in shown
    assert "MRN" not in shown


def test_an_adopted_manifest_gets_no_name_into_the_log(clinic):
    clinic.write("data/test/labels.csv", "id,label", "1,benign")
    clinic.write(FREEZE, json.dumps({"labels.csv": clinic.sha("data/test/labels.csv")}))
    refreeze(clinic, "--adopt")
    assert clinic.check().errors == []
    assert names_nobody(clinic)
    swap(clinic)
    assert clinic.check().errors == [("freeze", FOLDER)]


def test_a_damaged_part_of_the_freeze_is_named_by_its_line(clinic):
    clinic.replace(FREEZE, '"names": "', '"names": "x')
    (finding,) = (one for one in clinic.check().json["findings"] if "unreadable" in one["message"])
    assert clinic.lines(FREEZE)[finding["line"] - 1].strip() == f'"{FOLDER}": {{'


def test_encrypt_does_not_publish_the_names(clinic, key):
    command = "encrypt", "--to", key.public, "--identity", key.path
    assert "would commit their names" in clinic.refused(1, *command)
    assert clinic.git("status", "--porcelain") == ""
    assert names_nobody(clinic)
    clinic.git("add", "--force", FOLDER)
    clinic.must(*command)
    assert (json.loads(clinic.lines(LOG)[-1])["changed"]["data"], clinic.staged().errors) == ([], [])


def test_a_waiver_for_absent_data_is_not_called_unused(clinic):
    clinic.write("prompt.md", f"Example: {FINDINGS[480211]}")
    clinic.git("add", "-A")
    clinic.must("init", "--adopt")
    clinic.save()
    shutil.copytree(clinic / FOLDER, clinic / "../kept")
    for number in FINDINGS:
        (clinic / report(number)).unlink()
    assert ("policy", POLICY) not in clinic.check().warnings
    shutil.copytree(clinic / "../kept", clinic / FOLDER, dirs_exist_ok=True)
    clinic.write("prompt.md", "No example")
    assert clinic.check().warnings == [("policy", POLICY)]
