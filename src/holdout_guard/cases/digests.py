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
from holdout_guard.cases.fingerprints import fingerprint
from holdout_guard.cases.folding import words
from holdout_guard.cases.layouts import Role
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
    """None for a row that says so little that another could agree with it by chance."""
    row = "\t".join(spelling(cells.get(name, "")) for name in columns)
    is_telling = sum(char.isalnum() and char != "0" for char in row) >= _FEWEST_IN_A_ROW
    return digest(row.encode("utf-8", "replace")) if is_telling else None


def described(reader: CaseReader, held_out: HeldOutSet, room: int) -> EncryptedFile:
    """`reader` has one file, of whose cases the first `room` get a digest. The file's hash is left for the caller."""
    waived = {line for waiver in held_out.allow for line in waiver.lines or ()}
    cases = reader.cases()
    options: list[list[bytes]] = []
    tables: list[list[str]] = []
    names: dict[str, str] = {}
    for _, table in groupby(islice(cases, room), lambda case: (case.path, case.columns)):
        sample = list(islice(table, _SAMPLE))
        columns = _input_columns(sample, has_label=bool(held_out.cases.label))
        tables += [columns] if columns and columns not in tables else []
        for case in chain(sample, table):
            if name := next((name for name in _names(case) if COPY_PREFIX + name in waived), None) if waived else None:
                names[str(len(options) + 1)] = name
            row = row_digest(cells_of(case.record), columns) if columns else None
            options.append([*_text_digests(case), *filter(None, [row])][:_MOST_OPTIONS])
    counts = Counter(option for own in options for option in set(own))
    chosen = b"".join(_rarest(own, counts) for own in options)
    is_whole = next(cases, None) is None and all(gap.kind is GapKind.MALFORMED for gap in reader.gaps)
    return EncryptedFile("", chosen.hex(), tables, names, is_whole)


def _names(case: Case) -> Collection[str]:
    return [case.fingerprint.hex(), *(fingerprint([text]).hex() for text in case.former)]


def _text_digests(case: Case) -> Iterator[bytes]:
    """The question comes first. A few short words may be a stock phrase, but one long word is a formula or a name."""
    for text, role in case.texts:
        if role is Role.MAIN and len(letters := letters_of(text)) >= FEWEST_LETTERS:
            parts = text.split(maxsplit=_FEWEST_WORDS)
            if len(parts) >= _FEWEST_WORDS or max(map(len, map(letters_of, parts))) >= FEWEST_LETTERS:
                yield digest(letters)


def _rarest(options: list[bytes], counts: Counter[bytes]) -> bytes:
    """A text that many cases share is an instruction or a passage, and no evidence."""
    best = min(options, key=counts.__getitem__, default=NO_DIGEST)
    return best if counts[best] <= _MOST_REPEATS else NO_DIGEST


def _input_columns(sample: list[Case], *, has_label: bool) -> list[str]:
    """Unless the policy names the label, it may be the last column or any with few values, so those are left out."""
    rows = [cells_of(case.record) for case in sample]
    columns = list(sample[0].columns)
    if not has_label:
        few = min(20, len(rows) / 2)
        varied = (name for name in columns if len({spelling(row.get(name, "")) for row in rows}) > few)
        columns = [name for name in varied if name != next(reversed(rows[0]), None)]
    return columns if columns[1:] else []
