"""Arrays, as the bytes of the files that people save them in."""

import io

import h5py
import numpy as np
import pyarrow


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def npz(**arrays):
    file = io.BytesIO()
    np.savez_compressed(file, **arrays)
    return file.getvalue()


def hdf5(arrays, **options):
    file = io.BytesIO()
    with h5py.File(file, "w") as root:
        for name, array in arrays.items():
            root.create_dataset(name, data=array, **options)
    return file.getvalue()


def arrow(columns, *, stream=False):
    file, table = io.BytesIO(), pyarrow.table(columns)
    with (pyarrow.ipc.new_stream if stream else pyarrow.ipc.new_file)(file, table.schema) as writer:
        writer.write_table(table, max_chunksize=7)
    return file.getvalue()


def csv(rows, form):
    file = io.BytesIO()
    np.savetxt(file, rows, form, ",", header=",".join("abcdefghijklmnop"[: rows.shape[1]]), comments="")
    return file.getvalue()


def rows_found(repo, name, content):
    """Each record of the file that `overlap` finds, with its case. All of the file must have been searched."""
    repo.write(name, content)
    report = repo.guard("overlap", name, "--format", "json").json
    assert report["unchecked"] == []
    return [(hit["record"], hit["case"]) for hit in report["found"]]
