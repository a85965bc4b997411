"""What is committed of an encrypted set's cases: one digest each, by which a clone with no key finds a whole copy.

A digest confirms a guess, so it is made from one text or one row as a whole, and never from a label. Freezes hold
these digests, so the way in which a text or a row is hashed must never change.
"""

import hashlib
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import chain, groupby, islice
from typing import Any

from holdout_guard.cases.cells import cells_of, spelling
from holdout_guard.cases.folding import words
from holdout_guard.cases.former_fingerprints import former_fingerprints
from holdout_guard.cases.layouts import TextRole, is_link
from holdout_guard.cases.reader import Case, CaseReader
from holdout_guard.content.gaps import GapKind
from holdout_guard.core.policy import COPY_PREFIX, HeldOutSet
from holdout_guard.record.freeze import DIGEST_SIZE, EncryptedFile

MOST_CASES = 100_000  # of one set. The commit hook reads the freeze, which must stay small.
FEWEST_LETTERS = 20
NO_DIGEST = bytes(DIGEST_SIZE)
_FEWEST_WORDS = 5
_FEWEST_IN_A_ROW = 12  # digits and letters, which is about 40 bits
_MOST_REPEATS = 3  # cases that may share one digest
_MOST_OPTIONS = 3  # texts of one case among which its digest is chosen
_SAMPLE = 200


def digest(letters: bytes) -> bytes:
    return hashlib.sha256(letters).digest()[:DIGEST_SIZE]


def letters_of(text: str | bytes) -> bytes:
    return b"".join(words(text))


def row_digest(cells: Mapping[str, Any], columns: Sequence[str]) -> bytes | None:
    """Returns the digest of these cells, or None if they say so little that another row could agree by chance."""
    row = "\t".join(spelling(cells.get(name, "")) for name in columns)
    is_telling = sum(1 for char in row if char.isalnum() and char != "0") >= _FEWEST_IN_A_ROW
    return digest(row.encode("utf-8", "replace")) if is_telling else None


def described(reader: CaseReader, held_out: HeldOutSet, room: int) -> EncryptedFile:
    """Returns what the freeze says of the reader's one file, of whose cases the first `room` get a digest.

    The file's hash is left for the caller.
    """
    waived = {line for waiver in held_out.allow for line in waiver.lines or ()}
    cases = reader.cases()
    options_by_case: list[list[bytes]] = []
    tables: list[list[str]] = []
    waived_names: dict[str, str] = {}  # by the case's number, from 1
    for _, table in groupby(islice(cases, room), lambda case: (case.path, case.columns)):
        sample = list(islice(table, _SAMPLE))
        columns = _input_columns(sample, has_label=bool(held_out.cases.label))
        if columns and columns not in tables:
            tables.append(columns)
        for case in chain(sample, table):
            options_by_case.append(_digest_options(case, columns))
            if name := _waived_name(case, waived):
                waived_names[str(len(options_by_case))] = name
    counts = Counter(chain.from_iterable(map(set, options_by_case)))
    chosen = b"".join(_rarest(options, counts) for options in options_by_case)
    is_whole = next(cases, None) is None and all(gap.kind is GapKind.MALFORMED for gap in reader.gaps)
    return EncryptedFile("", chosen.hex(), tables, waived_names, is_whole)


def _waived_name(case: Case, waived: Collection[str]) -> str | None:
    """Returns the fingerprint by which a waiver names the case, if any does."""
    if not waived:
        return None
    names = [case.fingerprint.hex(), *former_fingerprints(case.former)]
    return next((name for name in names if COPY_PREFIX + name in waived), None)


def _digest_options(case: Case, columns: Sequence[str]) -> list[bytes]:
    """Returns the digests that could stand for the case: of its texts, with the question first, and of its row."""
    options = list(_text_digests(case))
    row = row_digest(cells_of(case.record), columns) if columns else None
    if row:
        options.append(row)
    return options[:_MOST_OPTIONS]


def _text_digests(case: Case) -> Iterator[bytes]:
    for text, role in case.texts:
        if role is not TextRole.MAIN:
            continue
        letters = letters_of(text)
        if len(letters) >= FEWEST_LETTERS and not _may_be_stock_phrase(text):
            yield digest(letters)


def _may_be_stock_phrase(text: str) -> bool:
    """Tells whether the text is a few short words. One long word is a formula or a name."""
    parts = text.split(maxsplit=_FEWEST_WORDS)
    return len(parts) < _FEWEST_WORDS and all(len(letters_of(part)) < FEWEST_LETTERS for part in parts)


def _rarest(options: list[bytes], counts: Counter[bytes]) -> bytes:
    """Returns the digest that the fewest cases have. A text that many share is an instruction, and no evidence."""
    best = min(options, key=counts.__getitem__, default=NO_DIGEST)
    return best if counts[best] <= _MOST_REPEATS else NO_DIGEST


def _input_columns(sample: list[Case], *, has_label: bool) -> list[str]:
    """Returns the columns that a row's digest is made from, if there are at least two.

    Unless the policy names the label, it may be the last column or any with few values, so those are left out.
    """
    columns = list(sample[0].columns)
    if not has_label and not is_link(sample[0].texts):
        rows = [cells_of(case.record) for case in sample]
        last = next(reversed(rows[0]), None)
        few = min(20, len(rows) / 2)
        variety = {name: len({spelling(row.get(name, "")) for row in rows}) for name in columns}
        columns = [name for name in columns if name != last and variety[name] > few]
    return columns if len(columns) > 1 else []
