import gzip
import io
import json
import os
import subprocess
import sys
import zipfile

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest
import zstandard
from corpora import jsonl, words
from sandbox import CASES, DATA, SHARED

from holdout_guard.overlap import rewriting

CASE, LONG = CASES[0]["question"], CASES[4]["question"]
KEPT = ["Prices rose again", "The lease ran out"]


def found(repo, *arguments):
    report = repo.guard("overlap", *arguments, "--format", "json").json
    return [(hit["path"], hit["record"], hit["case"], hit["kind"]) for hit in report["found"]]


def test_the_report(repo):
    records = [{"t": "Nothing"}, {"t": ["A reader asks", CASE.upper()]}, {"t": LONG.replace("eleven", "two")}]
    repo.write("../corpus/a.jsonl", b"\xef\xbb\xbf" + jsonl(records).replace(b"\n", b"\r\n\r\n"))
    place = {"case_path": DATA, "path": "../corpus/a.jsonl"}
    assert repo.guard("overlap", "support", "../corpus", "--format", "json").json == {
        "version": 1,
        "set": "support",
        "cases": 5,
        "recognisable": 5,
        "contaminated": 2,
        "examined": {"files": 1, "records": 3},
        "found": [
            {"case": 1, **place, "record": 2, "kind": "exact", "score": 1.0},
            {"case": 5, **place, "record": 3, "kind": "edited", "score": 0.97},
        ],
        "unchecked": [],
    }
    text = repo.refused(1, "overlap", "../corpus")
    assert 'Searched 3 records in 1 file, and found 2 of the 5 cases of "support" (40.0%).' in text
    assert "kettle" not in text
    assert not repo.git("status", "--porcelain")


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--model", "a/b"], "--model names the model for --similar"),
        (["--similar", "--model", ""], "--model is empty"),
        (["--clean", ""], "--clean is empty"),
    ],
)
def test_an_option_that_would_be_ignored_is_refused(repo, options, said):
    assert said in repo.refused(2, "overlap", "README.md", *options)


def test_the_sets_own_files_are_left_out(repo):
    assert "found none of the 5 cases" in repo.must("overlap", ".").out
    assert "other than the set's own" in repo.refused(3, "overlap", DATA)


def test_what_cannot_be_read_is_named_and_the_rest_is_searched(repo):
    repo.write("in/a.jsonl", '{"t": "one"}', f'{{"t": "{CASE}"', json.dumps({"t": LONG}))
    repo.write("in/b.csv", "id,text", '1,"never closed', f"2,{CASE}")
    repo.write("in/c.bin", bytes(range(256)))
    repo.write("in/d.txt", "version https://git-lfs.github.com/spec/v1", f"oid sha256:{'a' * 64}", "size 9")
    assert [hit[:3] for hit in found(repo, "in")] == [("in/a.jsonl", 2, 1), ("in/a.jsonl", 3, 5), ("in/b.csv", 2, 1)]
    unchecked = repo.guard("overlap", "in", "--format", "json").json["unchecked"]
    assert {gap["path"]: gap["reason"].split(":")[0] for gap in unchecked} == {
        "in/a.jsonl": "line 2",
        "in/b.csv": "line 2",
        "in/c.bin": "is neither text nor a kind of table that can be read",
        "in/d.txt": "its content is kept outside git, and is not here",
    }
    repo.refused(3, "overlap", "in/c.bin")
    assert "there is no file or folder nowhere" in repo.refused(2, "overlap", "nowhere")


def test_text_around_the_rows_of_a_document_is_searched(repo):
    repo.write("a.json", json.dumps({"about": CASE, "rows": [{"t": "one"}, {"t": "two"}]}))
    assert found(repo, "a.json") == [("a.json", 3, 1, "exact")]


@pytest.mark.parametrize("name", ["a.jsonl", "a.txt", "a.csv"])
def test_a_corpus_that_takes_several_processes(repo, name):
    planted, filler = range(7, 9000, 997), words(1, 100)
    texts = [f"{CASE} {filler}" if number in planted else filler for number in range(1, 9001)]
    contents = {"a.jsonl": lines(texts), "a.txt": "\n".join(texts), "a.csv": "\n".join(["t", *texts])}
    repo.write(name, contents[name])
    report = repo.spawn("overlap", name, "--format", "json").json
    assert ([hit["record"] for hit in report["found"]], report["examined"]["records"]) == (list(planted), 9000)


def parquet(texts):
    file = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.table({"t": texts}), file)
    return file.getvalue()


def workbook(texts):
    book = openpyxl.Workbook()
    for text in ["text", *texts]:
        book.active.append([text])
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def zipped(texts):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("x/a.txt", "\n".join(texts))
        archive.writestr("b.txt", "other")
    return file.getvalue()


def unzipped(raw):
    with zipfile.ZipFile(io.BytesIO(raw)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def lines(texts):
    return jsonl({"t": text} for text in texts)


# How each format is written, and what must be equal of a cleaned file and one that never had the copy.
FORMATS = {
    "a.jsonl": (lambda texts: b"\xef\xbb\xbf" + lines(texts).replace(b": ", b":   ").replace(b"\n", b"\r\n"), bytes),
    "a.jsonl.gz": (lambda texts: gzip.compress(lines(texts)), gzip.decompress),
    "a.jsonl.zst": (lambda texts: zstandard.compress(lines(texts)), lambda raw: zstandard.open(io.BytesIO(raw)).read()),
    "a.txt": (lambda texts: "".join(f"{text}\r\n" for text in texts).encode("utf-16"), bytes),
    "a.csv": (lambda texts: "".join(["n;é\r\n", *(f'007;"{t}\n\nend"\r\n' for t in texts)]).encode("cp1252"), bytes),
    "a.yaml": (lambda texts: "".join(f"- n: 1\n  t: {text}\n" for text in texts).encode(), bytes),
    "a.json": (lambda texts: json.dumps([{"t": text} for text in texts]).encode(), json.loads),
    "a.parquet": (parquet, lambda raw: pyarrow.parquet.read_table(io.BytesIO(raw))),
    "a.xlsx": (workbook, lambda raw: list(openpyxl.load_workbook(io.BytesIO(raw)).active.values)),
    "a.zip": (zipped, lambda raw: {name: text.strip() for name, text in unzipped(raw).items()}),
}


@pytest.mark.parametrize("place", [0, 1, 2])
@pytest.mark.parametrize("name", FORMATS)
def test_clean_drops_the_records_found_and_nothing_else(repo, name, place):
    write, read = FORMATS[name]
    original = write([*KEPT[:place], CASE, *KEPT[place:]])
    repo.write(f"in/x/{name}", original)
    assert "Wrote 1 file to out." in repo.refused(1, "overlap", "in", "--clean", "out")
    assert read((repo / f"out/x/{name}").read_bytes()) == read(write(KEPT))
    assert (repo / f"in/x/{name}").read_bytes() == original


def test_clean_drops_every_line_of_a_wrapped_copy(repo):
    repo.write("in/a.txt", "Before", LONG.replace(", ", ",\n").replace(" and ", "\nand "), "After")
    repo.refused(1, "overlap", "in", "--clean", "out")
    assert repo.lines("out/a.txt") == ["Before", "After"]


def test_clean_refuses_before_it_searches(repo):
    for name in ("a/x.txt", "b/x.txt", "out/x.txt"):
        repo.write(name, CASE)
    for arguments, said in (
        (("a/x.txt", "b/x.txt", "--clean", "new"), "would both be written as x.txt"),
        (("a", "--clean", "out"), "exists, and --clean replaces nothing"),
        (("a", "--clean", "a/new"), "may not write into the folder of its input"),
        (("a/x.txt", "--clean", "a"), "may not write into the folder of its input"),
    ):
        assert said in repo.refused(2, "overlap", *arguments)
    assert not (repo / "new").exists()


def test_clean_writes_no_file_that_it_could_not_search_or_rewrite(repo):
    repo.write("in/cut.txt.gz", gzip.compress(words(1, 999).encode())[:-20])
    repo.write("in/wrapped.json", json.dumps({"rows": [{"t": CASE}, {"t": "two"}]}))
    repo.write("in/good.txt", "Nothing")
    assert "its records lie inside an object" in repo.refused(1, "overlap", "in", "--clean", "out")
    assert os.listdir(repo / "out") == ["good.txt"]


def test_a_failure_while_writing_leaves_no_file(repo, monkeypatch):
    def full_disk(content, is_dropped, out):
        out.write(b"half")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(rewriting, "_without_lines", full_disk)
    repo.write("in/a.txt", CASE)
    assert "a.txt: No space left on device" in repo.refused(3, "overlap", "in", "--clean", "out")
    assert not os.listdir(repo / "out")


@pytest.mark.skipif(not (SHARED / "contamination/score").exists(), reason="needs the shared contamination tasks")
def test_the_contamination_tasks_pass():
    path = f"{os.path.dirname(sys.executable)}{os.pathsep}{os.environ['PATH']}"
    command = [sys.executable, SHARED / "contamination/score"]
    done = subprocess.run(command, env={**os.environ, "PATH": path}, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
