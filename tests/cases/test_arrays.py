import gzip
import io
import json
import pickle
import sys

import h5py
import numpy as np
import pyarrow
import pyarrow.feather
import pytest
from arrays import arrow, csv, hdf5, npy, npz, rows_found
from corpora import copies_in, guarding, jsonl

RANDOM = np.random.default_rng(0)
CASES, OTHERS = RANDOM.normal(40, 20, size=(30, 8)), RANDOM.normal(40, 20, size=(60, 8))
LEAKED = np.vstack([OTHERS[:10], CASES[4:6], OTHERS[10:]])
FOUND = [(11, 5), (12, 6)]
LABELS = np.arange(62) % 3


def columns(rows):
    return {f"f{number}": column for number, column in enumerate(rows.T)}


def old_feather(rows):
    file = io.BytesIO()
    pyarrow.feather.write_feather(pyarrow.table(columns(rows)), file, version=1)
    return file.getvalue()


SAVED = {
    "half.npy": lambda rows: npy(rows.astype("f2")),
    "widened.npy": lambda rows: npy(rows.astype("f2").astype("f8")),
    "fortran.npy": lambda rows: npy(np.asfortranarray(rows.reshape(-1, 2, 4))),
    "big-endian.npy.gz": lambda rows: gzip.compress(npy(rows.astype(">f4"))),
    "structured.npy": lambda rows: npy(np.rec.fromarrays(rows.T)),
    "with-label.npy": lambda rows: npy(np.column_stack([rows, LABELS[: len(rows)]])),
    "rounded.npy": lambda rows: npy(rows.round().astype("i2")),
    "truncated.npy": lambda rows: npy(rows.astype("i8")),
    "pair.NPZ": lambda rows: npz(X=rows.astype("f4"), y=LABELS[: len(rows)], classes=["a", "b", "c"], seed=7),
    "groups.h5": lambda rows: hdf5({"a/b/x": rows.reshape(-1, 2, 2, 2)}, chunks=True, compression="gzip"),
    "lists.arrow": lambda rows: arrow({"x": rows.reshape(-1, 2, 4).tolist()}, stream=True),
    "columns.feather": lambda rows: arrow(columns(rows.astype("f4"))),
    "old.feather": old_feather,
    "decimals.csv": lambda rows: csv(rows, "%.2f"),
    "digits.csv": lambda rows: csv(rows, "%.4g"),
    "id-and-label.csv": lambda rows: csv(np.column_stack([range(len(rows)), rows, LABELS[: len(rows)]]), "%.6f"),
    "german.csv": lambda rows: csv(rows, "%.3f").replace(b",", b";").replace(b".", b","),
    "savetxt.txt": lambda rows: csv(rows, "%.18e").partition(b"\n")[2].replace(b",", b" "),
    "cell.csv": lambda rows: "".join(["x,y\n", *(f'"{row}",1\n' for row in rows.tolist())]).encode(),
    "nested.jsonl": lambda rows: jsonl({"input": {"x": row}} for row in rows.round(5).tolist()),
}


@pytest.mark.filterwarnings("ignore:.*Feather V1")
@pytest.mark.parametrize("name", SAVED)
def test_rows_are_found_between_an_array_and_any_format_in_both_directions(tmp_path, name):
    (tmp_path / "a").mkdir()
    repo = guarding(tmp_path / "a", {"X.npy": npy(CASES)})
    assert rows_found(repo, name, SAVED[name](LEAKED)) == FOUND
    repo = guarding(tmp_path, {name: SAVED[name](CASES)})
    assert rows_found(repo, "X.npy", npy(LEAKED)) == FOUND


def test_the_hook_check_and_overlap_agree_and_near_rows_are_no_copies(tmp_path):
    repo = guarding(tmp_path, {"X_test.npy": npy(CASES), "y_test.npy": npy(LABELS[:30])})
    one_differs = CASES + np.eye(8)[3] / 100
    files = {
        "leak.h5": hdf5({"x": LEAKED}),
        "leak.dat": SAVED["savetxt.txt"](LEAKED),
        "near.npy": npy(one_differs),
        "flipped.npy": npy(-CASES),
    }
    assert copies_in(repo, files | {"y_val.npy": npy(LABELS[:30])}) == {"leak.h5", "leak.dat"}
    cached = b"".join(path.read_bytes() for path in (repo / ".git/holdout-guard").rglob("*") if path.is_file())
    assert cached and not any(value.tobytes() in cached for value in CASES.flat)


@pytest.mark.parametrize(
    "make",
    [
        lambda count: RANDOM.integers(256, size=(count, 16, 16, 3), dtype="u1"),
        lambda count: RANDOM.random((count, 2000)) < 0.02,
        lambda count: RANDOM.random((count, 3000)) * (RANDOM.random((count, 3000)) < 0.003),
        lambda count: np.where(RANDOM.random((count, 9)) < 0.2, np.nan, RANDOM.normal(size=(count, 9))),
        lambda count: RANDOM.normal(size=(count, 2)),
        lambda count: RANDOM.normal(size=(count, 6)) * 1e-9,
    ],
    ids=["pictures", "bits", "sparse", "blanks", "points", "tiny"],
)
def test_kinds_of_row(tmp_path, make):
    cases, others = make(40), make(300)
    repo = guarding(tmp_path, {"X.npy": npy(cases)})
    assert rows_found(repo, "X.npy", npy(np.concatenate([others, cases[6:7]]).astype("f4"))) == [(301, 7)]


def test_neighbouring_windows_categories_and_padding_are_no_copies(tmp_path):
    windows = np.lib.stride_tricks.sliding_window_view(1000 + RANDOM.integers(-1, 2, 500).cumsum(), 40)
    padded = np.vstack([CASES, np.zeros(8)])
    files = {"a/w.npy": npy(windows[400:]), "b/c.npy": npy(RANDOM.integers(3, size=(50, 5))), "c/p.npy": npy(padded)}
    train = npz(w=windows[:400], c=RANDOM.integers(3, size=(900, 5)), p=np.vstack([OTHERS, np.zeros(8)]))
    assert rows_found(guarding(tmp_path, files), "train.npz", train) == []


def test_tags_and_masks_beside_a_case_are_no_evidence(tmp_path):
    def record(tags):
        return {"input_ids": RANDOM.integers(30000, size=20).tolist(), "tags": tags, "mask": [1] * 20}

    cases = [record(RANDOM.integers(9, size=20).tolist()) for _ in range(40)]
    corpus = [*(record(case["tags"]) for case in cases), {"tokens": cases[2]["input_ids"]}]
    assert rows_found(guarding(tmp_path, {"a.jsonl": jsonl(cases)}), "b.jsonl", jsonl(corpus)) == [(41, 3)]


@pytest.mark.parametrize(
    ("files", "count"),
    [
        ({"X.npy": npy(CASES), "y.npy": npy(LABELS[:30]), "ids.npy": npy(np.arange(30))}, 30),
        ({"X.npy": npy(CASES), "y.csv": b"0\n1\n" * 15}, 30),
        ({"images.npy": npy(CASES), "masks.npy": npy(CASES + 1)}, 30),
        ({"cats.npy": npy(CASES), "dogs.npy": npy(OTHERS[:30]), "none.npy": npy(CASES[:0])}, 60),
        ({"a.npz": npz(X_val=CASES, y_val=LABELS[:30], X_test=OTHERS[:30], y_test=LABELS[:30], mean=CASES[0])}, 60),
        ({f"{number}.npy": npy(row) for number, row in enumerate(CASES)}, 30),
        ({"a.npy": npy(CASES), "b.pkl": pickle.dumps([1, 2], protocol=0)}, None),
        ({"a.npy": npy(CASES)[:-9]}, None),
    ],
)
def test_the_number_of_cases(tmp_path, files, count):
    assert guarding(tmp_path, files).guard("status", "--format", "json").json["sets"]["final"]["cases"] == count


def test_a_file_for_each_case_is_found_as_a_row_and_as_a_file(tmp_path):
    repo = guarding(tmp_path, {f"{number:02}.npy": npy(row) for number, row in enumerate(CASES)})
    files = {"all.npy": npy(LEAKED), "one.npy": npy(CASES[3].astype("f4")), "other.npy": npy(OTHERS[0])}
    assert copies_in(repo, files) == {"all.npy", "one.npy"}


def test_texts_and_keys_in_arrays(tmp_path):
    question = "Who pays for roof repairs when the tenant caused the leak"
    files = {"X.npy": npy(CASES[:2]), "text.npy": npy([question, "No"]), "patient.npy": npy(["P17", "P18"])}
    repo = guarding(tmp_path, files, cases={"key": "patient"}, training=["keys.npz"])
    as_strings = hdf5({"q": np.array([question], h5py.string_dtype())})
    files = {"a.h5": as_strings, "b.npy": npy(question.encode()), "keys.npz": npz(X=OTHERS[:1], patient=["P18"])}
    assert copies_in(repo, files) == set(files)


class Trap:
    def __reduce__(self):
        return pytest.fail, ("it was unpickled",)


def linked():
    file = io.BytesIO()
    with h5py.File(file, "w") as root:
        root["x"] = h5py.ExternalLink("other.h5", "/x")
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("a.npy", npy(np.array([Trap()])), "never unpickled"),
        ("a.npz", npz(x=OTHERS, more=np.array([Trap()])), "never unpickled"),
        ("a.pkl", pickle.dumps(Trap(), protocol=0), "never loaded"),
        ("a.npz", npz(data=[1.0], indices=[0], indptr=[0, 1]), "sparse"),
        ("a.h5", linked(), "other files"),
        ("a.npy", npy(OTHERS)[:-1], "cut off"),
        ("a.npy", npy(np.asfortranarray(OTHERS))[:-1], "cut off"),
        ("a.npy", b"", "not a readable NumPy"),
        ("a.npz", npz(x=OTHERS)[:-40], "not a whole zip"),
        ("a.h5", hdf5({"x": OTHERS})[:-40], "not a readable HDF5"),
        ("a.arrow", arrow(columns(OTHERS), stream=True)[:-40], "not a readable Arrow"),
        ("a.feather", arrow(columns(OTHERS))[:-40], "not a readable Arrow"),
        ("a.fasta", b"MKV\n", "line 1: not valid FASTA"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_is_never_called_clear(tmp_path, name, content, said):
    repo = guarding(tmp_path, {"X.npy": npy(CASES)}, training=[name])
    repo.write(name, content)
    assert said in repo.refused(3, "overlap", name)
    assert ("copy", name) in repo.check("--rule", "copy").warnings


def test_rows_before_a_cut_are_still_found(tmp_path):
    repo = guarding(tmp_path, {"X.npy": npy(CASES)})
    repo.write("a.npy", npy(LEAKED)[:-100])
    assert "found 2 of the 30 cases" in repo.refused(1, "overlap", "a.npy")


def test_a_missing_library_is_named_and_not_remembered(tmp_path, monkeypatch):
    repo = guarding(tmp_path, {"a.h5": hdf5({"x": CASES})})
    repo.write("b.npy", npy(LEAKED))
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "h5py", None)
        assert "the `hdf5` extra" in repo.refused(3, "overlap", "b.npy")
    repo.refused(1, "overlap", "b.npy")


def test_a_frame_of_pandas_has_its_columns_in_order(tmp_path):
    """pandas stores the columns of each type together, and their order apart."""
    cases = np.column_stack([CASES[:, :2], np.arange(30) * 7, CASES[:, 2:4]])
    file = io.BytesIO()
    with h5py.File(file, "w") as root:
        frame = root.create_group("df")
        frame.attrs["pandas_type"] = "frame"
        frame.update(axis0=np.array(list("abcde"), "S"), axis1=np.arange(30))
        frame.update(block0_items=np.array(list("abde"), "S"), block0_values=CASES[:, :4])
        frame.update(block1_items=np.array(["c"], "S"), block1_values=np.arange(30)[:, None] * 7)
    assert rows_found(guarding(tmp_path, {"a.h5": file.getvalue()}), "b.npy", npy(cases[8:9])) == [(1, 9)]


def test_the_bookkeeping_of_a_saved_data_set_is_no_case_and_no_copy(tmp_path):
    books = {"state.json": b'{"_format_columns": null}', "dataset_info.json": b'{"description": "Made up"}'}
    shards = {f"data-{n}.arrow": arrow({"x": CASES[n::2].tolist()}, stream=True) for n in range(2)}
    repo = guarding(tmp_path, books | shards)
    assert repo.guard("status", "--format", "json").json["sets"]["final"]["cases"] == 30
    train = {f"train/{name}": content for name, content in books.items()}
    assert copies_in(repo, train | {"train/a.arrow": arrow({"x": LEAKED.tolist()})}) == {"train/a.arrow"}


def test_a_waiver_of_a_whole_array_from_before_arrays_were_read_still_holds(tmp_path):
    repo = guarding(tmp_path, {"X.npy": npy(CASES)})
    repo.write("old.npy", npy(CASES))
    waiver = {"path": "old.npy", "reason": "old", "lines": ["copy-" + repo.git("hash-object", "old.npy")[:12]]}
    repo.write(
        ".holdout-guard.yaml", json.dumps({"version": 1, "sets": {"final": {"paths": ["set/"], "allow": [waiver]}}})
    )
    repo.save()
    assert repo.check("--rule", "copy").errors == []
