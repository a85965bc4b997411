"""Keys in the names of files, and training rows that are not earlier than the set."""

import zipfile

import pytest
from sandbox import POLICY, new_repo

TEST, TRAIN = "holdout/test.csv", "data/train.csv"


def project(tmp_path, cases):
    repo = new_repo(tmp_path / "project")
    repo.write(POLICY, "version: 1", "sets:", "  final:")
    repo.set_key("paths: [holdout/]", "training: [data/]", f"cases: {cases}")
    return repo


def copies(result):
    return [finding for finding in result.json["findings"] if finding["rule"] == "copy"]


def errors(result):
    return [(one["path"], one["line"], one["kind"]) for one in copies(result) if one["severity"] == "error"]


def warnings(result):
    return " ".join(finding["message"] for finding in copies(result) if finding["severity"] == "warning")


def write_scans(repo, *paths):
    for path in paths:
        repo.write(path, b"\0\1\2 the voxels of " + path.encode())


@pytest.fixture
def scans(tmp_path):
    repo = project(tmp_path, r"{key_in_name: '^(P\d+)_'}")
    write_scans(repo, *(f"holdout/P{200 + number}_left.raw" for number in range(10)), "data/P20_left.raw")
    repo.write("data/labels.csv", "file,label", "P20_left.raw,1")
    repo.write("data/README.md", "Scans to train on.")
    repo.save()
    return repo


def test_a_training_file_with_a_cases_key_in_its_name_is_a_copy(scans):
    write_scans(scans, "docs/P204_consent.raw", "data/P2041_left.raw")
    assert not copies(scans.staged())
    write_scans(scans, "data/ill/p204_right.raw")
    assert errors(scans.staged()) == [("data/ill/p204_right.raw", None, "key")]


def test_names_in_an_archive_are_compared(scans):
    with zipfile.ZipFile(scans / "data/more.zip", "w") as archive:
        archive.writestr("scans/P203_right.raw", b"\0\1\2")
    assert errors(scans.staged()) == [("data/more.zip", None, "key")]


def test_giving_a_case_the_name_of_a_training_patient_is_blamed(scans):
    scans.git("mv", "holdout/P204_left.raw", "holdout/P20_right.raw")
    assert errors(scans.staged()) == [("data/P20_left.raw", None, "key")]


def test_a_pattern_with_a_slash_sees_the_folders(tmp_path):
    repo = project(tmp_path, r"{key_in_name: '/(patient\d+)/'}")
    write_scans(repo, "holdout/patient1/a.raw", "data/patient1/b.raw", "data/patient2/a.raw")
    assert errors(repo.check()) == [("data/patient1/b.raw", None, "key")]


def test_a_name_or_a_pattern_that_does_not_match_is_said(scans):
    assert not copies(scans.check())
    write_scans(scans, "data/204.raw", "holdout/205.raw")
    assert "data/204.raw: its name does not match" in warnings(scans.staged())
    assert "holdout/205.raw: its name does not match" in warnings(scans.check())
    scans.replace(POLICY, "(P", "(Q")
    assert "matches the name of no file" in warnings(scans.check())


def test_adopting_an_ignored_file_stores_no_name(scans):
    scans.write(".gitignore", "data/private/")
    write_scans(scans, "data/private/P204_right.raw")
    assert errors(scans.check()) == [("data/private/P204_right.raw", None, "key")]
    scans.must("init", "--adopt", "--yes")
    assert not errors(scans.check())
    assert "P204_right" not in scans.git("diff", "--cached")


def test_overlap_takes_every_record_of_a_file_with_the_key(tmp_path):
    repo = project(tmp_path, r"{key_in_name: '^(P\d+)_'}")
    repo.write("holdout/P1_notes.jsonl", '{"note": "The left knee was swollen for three weeks after the fall"}')
    repo.write("data/P1_more.jsonl", '{"note": "first"}', '{"note": "second"}')
    repo.write("data/P2_more.jsonl", '{"note": "third"}')
    result = repo.guard("overlap", "data", "--clean", str(tmp_path / "clean"), "--format", "json")
    assert [found["kind"] for found in result.json["found"]] == ["key"]
    assert [file.read_text() for file in sorted((tmp_path / "clean").iterdir())] == ["", '{"note": "third"}\n']


def write_times(repo, path, *times):
    rows = (f'"{time}",{len(path)}{place}7.31,{place}{len(path)}.853' for place, time in enumerate(times))
    repo.write(path, "Day,load,price", *rows)


def dated(tmp_path, held_out, training):
    repo = project(tmp_path, "{time: day}")
    write_times(repo, TEST, *held_out)
    write_times(repo, TRAIN, *training)
    repo.save()
    return repo


@pytest.mark.parametrize(
    ("held_out", "early", "late"),
    [
        (["2024-03-20", "2024-03-15"], "2024-03-14", "2024-03-15"),
        (["2024-03-15T12:00:00Z"], "2024-03-15T13:59:59+02:00", "2024-03-15T07:00:00-05:00"),
        (["05/03/2024", "20/03/2024"], "10/02/2024", "01/04/2024"),
        (["03/05/2024", "03/20/2024"], "02/10/2024", "04/01/2024"),
        (["2024-03-15"], "14 March 2024", "Mar 16, 2024"),
        (["2024-03-15"], "45365", "45366"),
        (["2024-03-15"], "1710460799", "1710460800000"),
        (["1710460800000"], "1710460799", "1710460800"),
        (["20240315"], "2024-03-14", "2024-03-15"),
        (["2024-03"], "Feb 2024", "2024Q2"),
        (["2021", "2020"], "2019", "2020.0"),
        (["30000"], "2500", "100000"),
        (["10"], "9", "10"),
    ],
)
def test_times_are_read_as_people_save_them(tmp_path, held_out, early, late):
    result = dated(tmp_path, held_out, [early, late]).check()
    assert errors(result) == [(TRAIN, 3, "time")]
    assert "times were not" not in warnings(result)
    assert held_out[-1] not in copies(result)[0]["message"]


@pytest.mark.parametrize(
    ("held_out", "training", "why"),
    [
        (["05/03/2024"], ["10/02/2024"], "may have the day or the month first"),
        (["2024-03-15"], ["2024-03-01", "", "soon"], "in 2 rows, `day` is blank or is not a date"),
        (["2024-03-15", ""], ["2024-03-01"], f"{TEST}:3: in 1 row"),
        (["2024-03-15"], ["1", "2"], "dates on one side"),
    ],
)
def test_times_that_cannot_be_compared_are_said(tmp_path, held_out, training, why):
    result = dated(tmp_path, held_out, training).check()
    assert not errors(result)
    assert why in warnings(result)


def test_a_table_without_the_field_is_said(tmp_path):
    repo = dated(tmp_path, ["2024-03-15"], ["2024-03-01"])
    repo.write("data/more.csv", "when,load", "2025-01-01,3")
    assert "it has no field `day`" in warnings(repo.staged())


def test_a_commit_is_blamed_only_for_the_rows_that_it_makes_late(tmp_path):
    repo = dated(tmp_path, ["2024-03-15"], ["2024-03-01", "2024-03-16"])
    write_times(repo, TRAIN, "2024-03-16", "2024-03-01", "2024-03-02")
    assert not errors(repo.staged())
    repo.append(TRAIN, "2024-03-16,1,2")
    assert errors(repo.staged()) == [(TRAIN, 5, "time")]
    repo.save()
    repo.append(TEST, "2024-03-02,5,6")
    assert errors(repo.staged()) == [(TRAIN, 4, "time")]


def test_late_rows_are_adopted_and_still_shown_by_audit(tmp_path):
    repo = dated(tmp_path, ["2024-03-15"], ["2024-03-01", "2024-03-16"])
    assert "not earlier than the set" in repo.guard("init", "--adopt", "--yes").text
    repo.save()
    assert not errors(repo.check())
    assert errors(repo.guard("audit", "--format", "json")) == [(TRAIN, 3, "time")]
    repo.append(TRAIN, "2024-03-17,1,2")
    assert errors(repo.check()) == [(TRAIN, 4, "time")]


def test_an_ignored_table_is_read_again_when_it_changes(tmp_path):
    repo = project(tmp_path, "{time: day}")
    repo.write(".gitignore", "data/")
    write_times(repo, TEST, "2024-03-15")
    write_times(repo, TRAIN, "2024-03-01")
    assert not errors(repo.check())
    repo.append(TRAIN, "2024-03-17,1,2")
    assert errors(repo.check()) == [(TRAIN, 3, "time")]


def test_overlap_cleans_late_rows_away(tmp_path):
    repo = dated(tmp_path, ["2024-03-20", "2024-03-15"], ["2024-03-16", "2024-03-01"])
    result = repo.guard("overlap", TRAIN, "--clean", str(tmp_path / "clean"), "--format", "json")
    assert [(found["record"], found["kind"], found["case"]) for found in result.json["found"]] == [(1, "time", 2)]
    header, _, early = repo.lines(TRAIN)
    assert (tmp_path / "clean/train.csv").read_text().splitlines() == [header, early]
