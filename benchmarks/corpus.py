"""How the time and memory of `overlap` grow with the corpus and with the set. Give `arrays` to time only those."""

import json
import random
import shutil
import sys
import tempfile
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pyarrow
from harness import DATA, WORDS, Command, interleaved, row, sh, shown, started, write

# Words are drawn by Zipf's law, so that cases and corpus share many phrases by chance, as real text does.
_WEIGHTS = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))


def sentence(noise: random.Random, least: int, most: int) -> str:
    return " ".join(noise.choices(WORDS, cum_weights=_WEIGHTS, k=noise.randint(least, most)))


def repository(folder: Path, count: int) -> Path:
    noise = random.Random(0)
    write(folder, DATA, "".join(json.dumps({"question": sentence(noise, 15, 60)}) + "\n" for _ in range(count)))
    write(folder, ".holdout-guard.yaml", "version: 1\nsets: {final: {paths: [evals/holdout/]}}\n")
    sh(folder, "git init -q -b main", "git add -A", "git commit -qm Start")
    return folder


def corpus(path: Path, megabytes: int) -> Path:
    """Its first record is the first case, so that a search which finds nothing fails the benchmark."""
    noise = random.Random(1)
    sentences = [sentence(noise, 8, 30) for _ in range(200_000)]
    with path.open("w") as file:
        print(json.dumps({"text": sentence(random.Random(0), 15, 60)}), file=file)
        while file.tell() < megabytes * 10**6:
            print(json.dumps({"text": ". ".join(noise.choices(sentences, k=noise.randint(3, 40)))}), file=file)
    return path


def array(path: Path, cases: Any, megabytes: int, *, fortran: bool = False) -> Path:
    """Its last row is the first case."""
    shape = megabytes * 10**6 // cases[0].nbytes, *cases.shape[1:]
    rows = np.lib.format.open_memmap(path, "w+", cases.dtype, shape, fortran_order=fortran)
    noise = np.random.default_rng(1)
    step = 10**7 // cases[0].size
    for start in range(0, len(rows), step):
        rows[start : start + step] = drawn(noise, rows[start : start + step].shape, cases.dtype)
    rows[-1] = cases[0]
    rows.flush()
    return path


def drawn(noise: Any, shape: tuple[int, ...], dtype: Any) -> Any:
    return noise.integers(256, size=shape, dtype=dtype) if dtype == np.uint8 else noise.standard_normal(shape, dtype)


def converted(path: Path, suffix: str) -> Path:
    """Saves the array in another format, in place of its own."""
    rows, new = np.load(path, mmap_mode="r"), path.with_suffix(suffix)
    if suffix == ".h5":
        with h5py.File(new, "w") as file:
            file.create_dataset("x", data=rows, chunks=True)
    elif suffix == ".npz":
        np.savez(new, x=rows)
    else:
        column = pyarrow.FixedSizeListArray.from_arrays(rows.ravel(), rows[0].size)
        with pyarrow.ipc.new_stream(new, pyarrow.schema({"x": column.type})) as writer:
            writer.write_table(pyarrow.table({"x": column}), max_chunksize=1000)  # as `save_to_disk` does
    path.unlink()
    return new


def arrays(top: Path) -> None:
    row("A row", "1 GB, saved as", "Time", "Memory of the largest process")
    for name, shape, dtype, saved in (
        ("768 float32", (768,), np.float32, ".npy"),
        ("768 float32", (768,), np.float32, ".npy in Fortran order"),
        ("768 float32", (768,), np.float32, ".h5"),
        ("768 float32", (768,), np.float32, ".arrow"),
        ("32 x 32 x 3 bytes", (32, 32, 3), np.uint8, ".npz"),
        ("32 float64", (32,), np.float64, ".npy"),
    ):
        started(f"{name}, {saved}")
        cases = drawn(np.random.default_rng(0), (10_000, *shape), dtype)
        with tempfile.TemporaryDirectory(dir=top) as scratch:
            folder = Path(scratch, "set")
            write(folder, ".holdout-guard.yaml", "version: 1\nsets: {final: {paths: [X_test.npy]}}\n")
            np.save(folder / "X_test.npy", cases)
            sh(folder, "git init -q -b main", "git add -A", "git commit -qm Start")
            path = array(Path(scratch, "X.npy"), cases, 1000, fortran="Fortran" in saved)
            if not saved.startswith(".npy"):
                path = converted(path, saved)
            timing = Command(folder, f"holdout-guard overlap {path}", 1).once()
        row(name, saved, shown(timing), f"{timing.mebibytes:.0f} MiB")


def texts(top: Path) -> None:
    corpora = {size: corpus(top / f"{size}.jsonl", size) for size in (100, 1000)}
    sets = {count: repository(top / f"set-{count}", count) for count in (10_000, 100_000)}
    row("Cases", "Corpus", "Time", "Memory of the largest process")
    for count, size in ((10_000, 100), (10_000, 1000), (100_000, 100)):
        started(f"{count:,} cases, {size:,} MB")
        no_cache = partial(shutil.rmtree, sets[count] / ".git/holdout-guard", ignore_errors=True)
        (timing,) = interleaved(
            Command(sets[count], f"holdout-guard overlap {corpora[size]}", 1, no_cache), rounds=3, warm_up=False
        )
        row(f"{count:,}", f"{size:,} MB", shown(timing), f"{timing.mebibytes:.0f} MiB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        if "arrays" not in sys.argv:
            texts(Path(folder))
        arrays(Path(folder))
