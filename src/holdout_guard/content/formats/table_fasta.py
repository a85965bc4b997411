"""Sequences in FASTA: a line that starts with `>` names each record, and the lines after it are its sequence."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import chain

from holdout_guard.content.file_types import is_persian_text
from holdout_guard.content.formats.table import Row, TableFile
from holdout_guard.core.errors import FormatError

MAX_SEQUENCE = 32 << 20  # letters
_NO_RESIDUE = re.compile(r"[\s*.-]+")  # also the gaps of an alignment, and the mark at a protein's end
# A piece ends at certain letters and not after a fixed count, so that an insertion changes only the piece it is in.
_PIECE_OF_PROTEIN = re.compile(".{3,30}?[AGL]|.{1,31}")
_PIECE_OF_NUCLEOTIDES = re.compile(".{6,40}?(?:AG|CA)|.{1,42}")
_FEWEST_PIECES = 12  # as a text needs so many words to be found with edits


def rows(table: TableFile) -> Iterator[Row]:
    """Yields each record's `id`, `description` and `sequence`, and its `pieces`, which stand for a text's words."""
    first = next(table.chunks, b"")
    text = table._replace(chunks=chain([first], table.chunks)).text()
    lines = enumerate(iter(partial(text.readline, MAX_SEQUENCE + 1), ""), 1)
    return lines if is_persian_text(table.path, first) else _records(table, lines)


def _records(table: TableFile, lines: Iterator[tuple[int, str]]) -> Iterator[Row]:
    start, header, size = 0, "", 0
    parts: list[str] = []
    for number, line in lines:
        line = line.lstrip("\ufeff \t")
        if line.startswith(">"):
            if start:
                yield start, _record(header, parts)
            start, header, size, parts = number, line[1:], 0, []
        elif line.strip() and not line.startswith((";", "#")):
            if not start:
                raise FormatError(table.path, number, "not valid FASTA: a record must start with `>`")
            parts.append(_NO_RESIDUE.sub("", line))
            size += len(parts[-1])
            if size > MAX_SEQUENCE:
                raise FormatError(table.path, start, f"a sequence has over {MAX_SEQUENCE:,} letters")
    if start:
        yield start, _record(header, parts)


def _record(header: str, parts: list[str]) -> dict[str, str]:
    name, _, description = " ".join(header.split()).partition(" ")
    sequence = "".join(parts).upper()
    is_nucleotides = sum(map(sequence.count, "ACGTUN")) > 0.9 * len(sequence)
    pieces = (_PIECE_OF_NUCLEOTIDES if is_nucleotides else _PIECE_OF_PROTEIN).findall(sequence)
    words = " ".join(pieces) if len(pieces) >= _FEWEST_PIECES else ""
    return {"id": name, "description": description, "sequence": sequence, "pieces": words}
