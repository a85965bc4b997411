"""Folded text as arrays of hashed words."""

from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from holdout_guard.cases.prefilter import LONGEST_WORD, SEED_FACTOR, WORD_FACTOR

Array = NDArray[Any]
_MASKS = np.array([(1 << 8 * size) - 1 for size in range(9)], np.uint64)


class Tokens(NamedTuple):
    hashes: Array
    starts: Array  # in bytes
    lengths: Array


def tokenize(folded: bytes) -> Tokens:
    padded = b"".join([b" ", folded, b" " * 8])
    in_word = np.frombuffer(padded, np.uint8) > 32
    edges = np.flatnonzero(in_word[1:] != in_word[:-1])
    starts = edges[::2].copy()
    lengths = edges[1::2] - starts
    octets: Array = np.ndarray((len(folded) + 1,), "<u8", padded, 1, (1,))  # the eight bytes from each place on
    totals = _mixed(octets[starts] & _MASKS.take(lengths, mode="clip"))
    longer = np.flatnonzero(lengths > 8)
    for at in range(8, LONGEST_WORD, 8):
        if not longer.size:
            break
        left = lengths[longer] - at
        totals[longer] = _mixed(totals[longer] + (octets[starts[longer] + at] & _MASKS.take(left, mode="clip")))
        longer = longer[left > 8]
    return Tokens((totals >> np.uint64(32)).astype(np.uint32), starts, lengths)


def _mixed(totals: Array) -> Array:
    totals *= np.uint64(WORD_FACTOR)
    totals ^= totals >> np.uint64(29)
    return totals


def grams(hashes: Array, sizes: Collection[int]) -> Iterator[tuple[int, Array]]:
    """For each size, the hash of that many words from each word on."""
    current = hashes
    for size in range(1, max(sizes, default=0) + 1):
        if size > 1:
            current = current[:-1] * np.uint32(SEED_FACTOR) + hashes[size - 1 :]
        if size in sizes:
            yield size, current


def spans(starts: Array, lengths: Array) -> Array:
    """Every position in each span, one span after another."""
    ends = np.cumsum(lengths)
    return np.repeat(starts - ends + lengths, lengths) + np.arange(ends[-1] if len(ends) else 0)  # type: ignore[no-any-return]


def sums(values: Array, starts: Array, ends: Array) -> Array:
    totals = np.concatenate([[0], np.cumsum(values, dtype=np.float64)])
    return totals[ends] - totals[starts]  # type: ignore[no-any-return]


def groups(ordered: Array) -> tuple[Array, Array]:
    """The start and the length of each run of equal values."""
    starts = np.flatnonzero(np.concatenate([[True], ordered[1:] != ordered[:-1]])[: len(ordered)])
    return starts, np.diff(starts, append=len(ordered))


def owners_of(hashes: Array, owners: Array) -> Array:
    """For each hash, how many different owners have it. The owners must be in ascending order."""
    order = np.argsort(hashes, kind="stable")
    ordered, owner = hashes[order], owners[order]
    starts, lengths = groups(ordered)
    is_new = np.concatenate([[True], owner[1:] != owner[:-1]])[: len(order)]
    is_new[starts] = True
    counts = np.empty(len(order), np.int32)
    counts[order] = np.repeat(np.add.reduceat(is_new, starts, dtype=np.int32), lengths) if len(order) else 0
    return counts
