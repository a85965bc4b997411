"""In plain text, a record may take several lines. What is left of one without a line is no longer a record."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

_LONGEST = 300  # lines. A longer stretch between blank lines is a document, and not a record.
_FEWEST_ALIKE = 3  # records


class _Record(NamedTuple):
    first: int
    size: int
    end: int  # the first line after it, and after the blank lines that follow it
    opening: str  # its first word


def whole_records(lines: Iterable[str], spans: list[range]) -> set[int]:
    """The numbers of the lines to drop, where copies lie in these spans.

    A record runs from one blank line to the next if a copy takes several of its lines, as in tagged words or wrapped
    text, or if the file's records are all laid out alike. In FASTA, it runs from one `>` to the next.
    """
    dropped = {line for span in spans for line in span}
    wanted, touched = sorted(dropped), []
    sizes: Counter[int] = Counter()
    openings: Counter[str] = Counter()
    for record in _records(lines):
        sizes[min(record.size, _LONGEST)] += 1
        if len(openings) < _LONGEST or record.opening in openings:
            openings[record.opening] += 1
        if bisect_left(wanted, record.first) < bisect_left(wanted, record.end):
            touched.append(record)
    count = sizes.total()
    are_alike = (
        count >= _FEWEST_ALIKE and sizes[1] < count and 10 * max(*sizes.values(), *openings.values()) >= 9 * count
    )
    several = sorted(span.start for span in spans if len(span) > 1)
    for record in touched:
        is_wrapped = bisect_left(several, record.first) < bisect_left(several, record.end)
        if record.opening == ">" or (count > 1 and record.size < _LONGEST and (are_alike or is_wrapped)):
            dropped.update(range(record.first, record.end))
    return dropped


def _records(lines: Iterable[str]) -> Iterator[_Record]:
    first, size, opening, is_closed, number = 1, 0, "", False, 0
    for number, line in enumerate(lines, 1):
        is_fasta_header = line.startswith(">") and line[1:2].isalnum() and opening in ("", ">")
        if not line.strip():
            is_closed = True
            continue
        if size and (is_closed or is_fasta_header):
            yield _Record(first, size, number, opening)
            size = 0
        if not size:
            first, opening = number, ">" if is_fasta_header else line.split(maxsplit=1)[0][:40]
        size, is_closed = size + 1, False
    if size:
        yield _Record(first, size, number + 1, opening)
