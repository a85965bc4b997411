"""Writes NumPy's and Arrow's files again, without some of their rows."""

import zipfile
from collections.abc import Iterator
from copy import copy
from shutil import copyfileobj
from typing import IO, Any

import numpy as np

from holdout_guard.content.archives import as_file
from holdout_guard.content.formats.arrays import StoredArray, parallel_arrays
from holdout_guard.content.formats.table_arrow import opened_arrow
from holdout_guard.content.formats.table_npy import npy_array
from holdout_guard.content.formats.table_npz import opened_npz
from holdout_guard.core.errors import FormatError


def write_npy(path: str, chunks: Iterator[bytes], records: set[int], out: IO[bytes]) -> None:
    _write_array(path, npy_array(path, as_file(chunks)), _sorted(records), out)


def write_npz(path: str, chunks: Iterator[bytes], records: set[int], out: IO[bytes]) -> None:
    """Takes the same rows out of all parallel arrays. The others are copied."""
    numbers = _sorted(records)
    with opened_npz(path, chunks) as npz, zipfile.ZipFile(out, "w") as target:
        dropped = {}
        for table in parallel_arrays(list(npz.arrays.values())):
            length = table[0].length
            dropped.update({array.name: numbers[numbers <= length] for array in table})
            numbers = numbers[numbers > length] - length
        for member in npz.archive.infolist():
            array = npz.arrays[member.filename]
            with target.open(copy(member), "w", force_zip64=True) as written:
                if len(dropped.get(array.name, ())):
                    _write_array(path, array, dropped[array.name], written)
                else:
                    with npz.archive.open(member) as content:
                        copyfileobj(content, written)


def _sorted(records: set[int]) -> Any:
    return np.array(sorted(records), np.int64)


def _write_array(path: str, array: StoredArray, dropped: Any, out: IO[bytes]) -> None:
    """Writes the array in the order of C, less the rows with these numbers."""
    if not array.shape:
        raise FormatError(path, None, "a whole array of it is a copy")
    formats: Any = np.lib.format
    shape = array.length - len(dropped), *array.shape[1:]
    header = {"descr": formats.dtype_to_descr(array.dtype), "fortran_order": False, "shape": shape}
    try:
        formats.write_array_header_2_0(out, header)
    except UnicodeError:
        raise FormatError(path, None, "the names of its fields are not in Latin-1") from None
    first = 1
    for block in array.blocks():
        out.write(block[_are_kept(first, len(block), dropped)].tobytes())
        first += len(block)


def _are_kept(first: int, count: int, dropped: Any) -> Any:
    are_kept = np.ones(count, bool)
    are_kept[dropped[dropped.searchsorted(first) : dropped.searchsorted(first + count)] - first] = False
    return are_kept


def write_arrow(path: str, chunks: Iterator[bytes], records: set[int], out: IO[bytes]) -> None:
    """Writes a stream as a stream, and any other form as a file, compressed as Feather is by default."""
    import pyarrow.ipc

    dropped = _sorted(records)
    with opened_arrow(path, chunks) as arrow:
        new = pyarrow.ipc.new_stream if arrow.is_stream else pyarrow.ipc.new_file
        options = pyarrow.ipc.IpcWriteOptions(compression=None if arrow.is_stream else "lz4")
        with new(out, arrow.schema, options=options) as writer:
            first = 1
            for batch in arrow.batches:
                writer.write_batch(batch.filter(_are_kept(first, len(batch), dropped)))
                first += len(batch)
