"""CSV and TSV as spreadsheets and people save them: any usual separator, title rows, blank rows, repeated headers."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice, pairwise
from typing import IO, Any

from holdout_guard.content.gaps import BadLine, Gap, malformed
from holdout_guard.content.values import field_name
from holdout_guard.core.errors import FormatError

MAX_CELL = 64 << 20
_SAMPLE = 60  # lines


def csv_rows(
    path: str, text: IO[str], wanted: Sequence[str], *, tabs: bool, gaps: list[Gap] | None = None
) -> Iterator[tuple[int, Any]]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL))
    lines = _lines(path, text)
    sample = list(islice(lines, _SAMPLE))
    names = {field_name(name) for name in wanted}
    layouts = [_Layout(sample, separator, names) for separator in ("\t,;|" if tabs else ",;\t|")]
    layout = max(layouts, key=lambda layout: layout.merit)
    header = layout.header
    for number, (line, cells) in enumerate(_cells(path, deque(sample), lines, layout, gaps)):
        if isinstance(cells, BadLine):
            yield line, cells
            continue
        if number < layout.skip or not any(map(str.strip, cells)) or cells == layout.written_header:
            continue
        if len(cells) != len(header):
            if len(cells) == 1 and cells[0].startswith(("#", "```")):
                continue
            if any(map(str.strip, cells[len(header) :])):
                if names and len(header) > 1:
                    cause = f"has {len(cells)} cells under {len(header)} columns"
                    malformed(FormatError(path, line, f"{cause}: quote a cell that holds {layout.separator!r}"), gaps)
                    yield line, BadLine(layout.separator.join(cells))
                    continue
                cells[len(header) - 1 :] = [layout.separator.join(cells[len(header) - 1 :])]
        yield line, dict(zip(header, cells, strict=False))


def _cells(
    path: str, waiting: deque[str], lines: Iterator[str], layout: "_Layout", gaps: list[Gap] | None
) -> Iterator[tuple[int, list[str] | BadLine]]:
    """After a fault, reading starts again on the next line, since an open quote swallows those that follow it."""
    taken: list[str] = []

    def supply() -> Iterator[str]:
        while line := waiting.popleft() if waiting else next(lines, ""):
            taken.append(line)
            yield line

    number = 1
    while True:
        try:
            for cells in _reader(supply(), layout.separator, layout.quoted):
                yield number, cells
                number += len(taken)
                taken.clear()
        except csv.Error as error:
            cause = "a quote is not closed" if "end of data" in str(error) else str(error)
            malformed(FormatError(path, number, f"not valid CSV: {cause}"), gaps)
            yield number, BadLine(taken[0])
            number += 1
            waiting.extendleft(reversed(taken[1:]))
            taken.clear()
        else:
            return


def _lines(path: str, text: IO[str]) -> Iterator[str]:
    for number, line in enumerate(iter(partial(text.readline, MAX_CELL), ""), 1):
        if len(line) == MAX_CELL:
            raise FormatError(path, number, f"a line is over {MAX_CELL >> 20} MiB long")
        yield line


def _reader(lines: Iterable[str], separator: str, quoted: bool, strict: bool = True) -> Any:
    quoting = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    return csv.reader(lines, delimiter=separator, quoting=quoting, skipinitialspace=True, strict=strict)  # type: ignore[arg-type]


class _Layout:
    """How the first lines read with one separator, and how well."""

    def __init__(self, sample: list[str], separator: str, names: set[str]) -> None:
        self.separator, self.quoted = separator, True
        try:
            list(_reader(sample, separator, True))
        except csv.Error as error:
            # Many TSV files do not quote at all, so a cell may simply start with a quotation mark.
            self.quoted = separator != "\t" or ("end of data" in str(error) and len(sample) == _SAMPLE)
        parsed: list[list[str]] = []
        with suppress(csv.Error):
            parsed.extend(_reader(sample, separator, self.quoted, strict=False))
        filled = {n: cells for n, cells in enumerate(parsed) if any(map(str.strip, cells)) and not _is_remark(cells)}
        widths = Counter(map(len, filled.values()))
        width, agreeing = max(widths.items(), key=lambda pair: pair[::-1], default=(1, 0))
        named = {n: len(names & {field_name(cell.lstrip("# ")) for cell in cells}) for n, cells in filled.items()}
        # If no row has a wanted name, the header is the first row that has the usual number of cells filled.
        usual = Counter(map(_filled, filled.values())).most_common(1)[0][0] if filled else 0
        at = max(named, key=named.__getitem__) if any(named.values()) else None
        if at is None:
            at = next((n for n, cells in filled.items() if _filled(cells) >= min(usual, 2)), 0)
        self.written_header = filled.get(at, [])
        self.merit = (named.get(at, 0), len(self.written_header) > 1 and width > 1, agreeing)
        self.skip = at + 1
        if not named.get(at) and _is_data(self.written_header):
            self.skip, self.written_header = at, []
        self.header: list[str] = []
        for number, cell in enumerate(self.written_header or [""] * width):
            name = cell.lstrip("# ").strip()
            self.header.append(name if name and name not in self.header else f"column {number + 1}")


def _is_data(cells: list[str]) -> bool:
    """A first row with a sentence or a fraction in it, or with numbers alone, is no header. Pandas' 0, 1, 2 is one."""
    numbers = [cell for cell in cells if re.fullmatch(r"\s*[-+]?[\d.,]*\d\.?([eE][-+]?\d+)?\s*", cell)]
    if any(len(cell.split()) >= 5 for cell in cells):
        return True
    if len(numbers) * 2 <= len(cells):
        return False
    if not all(number.isdecimal() and len(number) < 9 for number in numbers):
        return True
    return len(numbers) == len(cells) and any(int(b) != int(a) + 1 for a, b in pairwise(numbers))


def _filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _is_remark(cells: list[str]) -> bool:
    return cells[0].lower().startswith("sep=") or (_filled(cells) == 1 and cells[0].startswith(("# ", "```")))
