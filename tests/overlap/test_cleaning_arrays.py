import numpy as np
import pyarrow
import pytest
from arrays import arrow, hdf5, npy, npz
from corpora import guarding, words

ROWS = np.random.default_rng(1).normal(size=(40, 2, 3))
LABELS = np.arange(40)
KEPT = [number for number in range(40) if number not in (8, 9)]


@pytest.fixture
def repo(tmp_path):
    return guarding(tmp_path, {"X.npy": npy(ROWS[8:10])})


def clean(repo, files, *given):
    for name, content in files.items():
        repo.write(f"in/{name}", content)
    return repo.refused(1, "overlap", *(given or ["in"]), "--clean", "out")


def test_parallel_files_stay_in_step(repo):
    labels = "".join(f"{label}\n" for label in ["y", *LABELS]).encode()
    clean(repo, {"X.npy": npy(np.asfortranarray(ROWS)), "ids.npy": npy(LABELS), "y.csv": labels, "n.npy": npy([1])})
    assert np.array_equal(np.load(repo / "out/X.npy"), ROWS[KEPT])
    assert np.load(repo / "out/ids.npy").tolist() == KEPT
    assert repo.lines("out/y.csv") == ["y", *map(str, KEPT)]
    assert np.load(repo / "out/n.npy").tolist() == [1]


def test_another_split_of_the_same_length_loses_nothing(repo):
    clean(repo, {"X_train.npy": npy(ROWS), "y_train.npy": npy(LABELS), "y_val.npy": npy(LABELS)})
    assert [len(np.load(repo / f"out/y_{split}.npy")) for split in ("train", "val")] == [38, 40]


@pytest.mark.parametrize(
    ("labels", "given", "said"),
    [
        ({"y.npy": npy(LABELS)}, "in/X.npy", "in/y.npy was not given"),
        ({"y.npy": npy(LABELS.astype(object))}, "in", "not all of them could be searched"),
        ({"y.csv": b"0\n1\n" * 20}, "in", "must stay in step"),
    ],
)
def test_no_side_is_written_unless_all_can_be(repo, labels, given, said):
    assert said in clean(repo, {"X.npy": npy(ROWS), **labels}, given)
    assert not (repo / "out/X.npy").exists()


def test_each_table_of_an_npz_keeps_its_arrays_in_step(repo):
    clean(repo, {"a.npz": npz(X_val=ROWS[20:], y_val=LABELS[20:], X=ROWS, y=LABELS, seed=3)})
    with np.load(repo / "out/a.npz") as saved:
        assert np.array_equal(saved["X"], ROWS[KEPT])
        assert (saved["y"].tolist(), len(saved["X_val"]), saved["seed"]) == (KEPT, 20, 3)


@pytest.mark.parametrize("stream", [True, False])
def test_arrow_keeps_its_form(repo, stream):
    clean(repo, {"a.arrow": arrow({"x": ROWS.tolist(), "y": LABELS}, stream=stream)})
    opened = pyarrow.ipc.open_stream if stream else pyarrow.ipc.open_file
    assert opened((repo / "out/a.arrow").read_bytes()).read_all()["y"].to_pylist() == KEPT


def test_hdf5_is_refused(repo):
    assert "it was searched, but not written" in clean(repo, {"a.h5": hdf5({"x": ROWS})})
    assert not (repo / "out/a.h5").exists()


def test_a_persian_text_is_no_fasta_and_stays_in_step(tmp_path):
    repo = guarding(tmp_path, {"test.fa": f"{words(0, 9)}\n{words(1, 9)}\n".encode()})
    clean(repo, {"train.fa": f"one\n\n{words(1, 9)}\nfour\n".encode(), "train.en": b"1\n2\n3\n4\n"})
    assert (repo.read("out/train.fa"), repo.read("out/train.en")) == ("one\n\nfour\n", "1\n2\n4\n")
