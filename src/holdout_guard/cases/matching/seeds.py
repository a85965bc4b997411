"""Chooses the few words in a row by which each field is looked up."""

from typing import NamedTuple

import numpy as np

from holdout_guard.cases.matching.evidence import Fields, Mode
from holdout_guard.cases.matching.tokens import Array, grams, groups, spans, sums

_SHARE = 0.15  # of a field's seeds of three words must be hit for it to be aligned
_UNEDITED = 0.75  # Each further word of a seed makes it this much less likely to be left whole by edits.
_FOR_A_RUN = 4  # hits that 13 words in a row are sure to give
_FOR_AN_EXACT_COPY = 3
_MOST_FIELDS = 8  # that one seed may propose
_SIZES = (3, 5, 10, 20, 48)  # Longer seeds are for data with few different words, in which short ones say nothing.


class Seeds(NamedTuple):
    hashes: Array  # in ascending order
    fields: Array
    offsets: Array  # within the field
    likely: Array  # by field: how many hits an edited copy would give
    needs: Array  # by field: how many hits any copy would give
    sizes: list[int]


def choose(fields: Fields) -> Seeds:
    lengths = fields.ends - fields.starts
    is_edited = fields.modes == Mode.EDITED
    wanted = np.where(is_edited, sums(fields.evidence > 0, fields.starts, fields.ends) // 6, 1)
    pending = np.arange(len(lengths))
    found: list[tuple[Array, Array, Array]] = [(np.zeros(0, np.uint32),) * 3]
    sizes, shares = set(), np.ones(len(lengths))
    for longest in _SIZES:
        size_of = np.minimum(lengths[pending], longest)
        left = [pending[:0]]
        for size, hashes in grams(fields.words, set(np.unique(size_of).tolist())):
            group = pending[size_of == size]
            is_last = (lengths[group] == size) | (longest == _SIZES[-1])
            field, offset, is_usable = _candidates(fields, hashes, group, size)
            usable = np.bincount(field[is_usable], minlength=len(lengths))
            is_settled = np.zeros(len(lengths), bool)
            is_settled[group] = is_last | (usable[group] >= np.maximum(wanted[group], 1))
            rank = spans(np.zeros_like(group), lengths[group] - size + 1)
            kept = is_settled[field] & (is_usable | (rank == 0)) & (is_edited[field] | (rank < _FOR_AN_EXACT_COPY))
            field, offset = field[kept], offset[kept]
            found.append((hashes[fields.starts[field] + offset], field, offset))
            shares[group] = _SHARE * _UNEDITED ** (size - 3)
            sizes |= {size} if kept.any() else set()
            left.append(group[~is_settled[group]])
        pending = np.sort(np.concatenate(left))
    hashes, field, offset = (np.concatenate(part) for part in zip(*found, strict=True))
    order, counts = np.argsort(hashes, kind="stable"), np.bincount(field, minlength=len(lengths))
    likely = np.where(is_edited, np.ceil(shares * counts), counts)
    needs = np.where(is_edited, np.minimum(likely, _FOR_A_RUN), counts)
    return Seeds(hashes[order], field[order], offset[order], likely, needs, sorted(sizes))


def _candidates(fields: Fields, hashes: Array, group: Array, size: int) -> tuple[Array, Array, Array]:
    """The field, the offset and the usability of each run of `size` words, with each field's best ones first."""
    counts = (fields.ends - fields.starts)[group] - size + 1
    at, field = spans(fields.starts[group], counts), np.repeat(group.astype(np.int32), counts)
    order = np.argsort(hashes[at], kind="stable")
    ordered, owner = hashes[at][order], field[order]
    _, alike = groups(ordered)
    frequency, is_repeated = np.empty(len(at), np.int32), np.zeros(len(at), bool)
    frequency[order] = np.repeat(alike, alike)
    again = np.flatnonzero((ordered[1:] == ordered[:-1]) & (owner[1:] == owner[:-1]))
    is_repeated[order[again]] = is_repeated[order[again + 1]] = True  # It would not say where in the field a hit is.
    is_evidence = (sums(fields.evidence > 0, at, at + size) > 0) | (fields.modes[field] != Mode.EDITED)
    is_usable = (frequency <= _MOST_FIELDS) & ~is_repeated & is_evidence
    best = np.argsort(field.astype(np.int64) << 32 | (~is_usable).astype(np.int64) << 31 | frequency, kind="stable")
    return field[best], (at - fields.starts[field])[best].astype(np.int32), is_usable[best]
