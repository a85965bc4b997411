"""CSV and TSV as spreadsheets and people save them: any usual separator, title rows, blank rows, repeated headers."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice, pairwise
from typing import IO, Any

from holdout_guard.content.formats.table import Row, TableFile
from holdout_guard.content.formats.table_heads import is_above_the_header, is_row_of_units, is_unlike_the_rest
from holdout_guard.content.gaps import BadLine, Gap, malformed
from holdout_guard.content.values import field_name
from holdout_guard.core.errors import FormatError

MAX_CELL = 64 << 20
_SAMPLE = 60  # lines
# Above a column of single words, only its meaning shows that a word is the header. pandas writes 0 there.
_USUAL_NAME = re.compile(
    r"0|[xy]|(?:id|word|term|text|name|label|class|category|target|input|query|title|value|token|item|keyword|sequence"
    r"|sentence|question|prompt|file|filename|path|smiles)s?"
)


def rows(table: TableFile) -> Iterator[Row]:
    return csv_rows(table.path, table.text(), table.wanted, tabs=table.kind == "tsv", gaps=table.gaps)


def csv_rows(
    path: str, text: IO[str], wanted: Sequence[str], *, tabs: bool, gaps: list[Gap] | None = None
) -> Iterator[Row]:
    """Yields the records. The separator is the one that suits the first lines best, and `tabs` only breaks a tie."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL))
    lines = _lines(path, text)
    sample = list(islice(lines, _SAMPLE))
    names = {field_name(name) for name in wanted}
    separators = "\t,;|" if tabs else ",;\t|"
    layout = max((_Layout(sample, separator, names) for separator in separators), key=lambda layout: layout.merit)
    header, separator = layout.header, layout.separator
    for number, (line, cells) in enumerate(_cells(path, deque(sample), lines, layout, gaps)):
        if isinstance(cells, BadLine):
            yield line, cells
            continue
        is_header_again = cells == layout.written_header and cells != ["0"]  # Under pandas' 0, a 0 is a value.
        if number < layout.skip or not any(map(str.strip, cells)) or is_header_again:
            continue
        if len(cells) == 1 and len(header) != 1 and cells[0].startswith(("#", "```")):
            continue
        has_spare_cells = len(cells) > len(header) and any(map(str.strip, cells[len(header) :]))
        if has_spare_cells:
            if names and len(header) > 1:  # A wanted field might be read from the wrong cell.
                cause = f"has {len(cells)} cells under {len(header)} columns: quote a cell that holds {separator!r}"
                malformed(FormatError(path, line, cause), gaps)
                yield line, BadLine(separator.join(cells))
                continue
            last = len(header) - 1
            cells[last:] = [separator.join(cells[last:])]
        yield line, dict(zip(header, cells, strict=False))


def _cells(
    path: str, waiting: deque[str], lines: Iterator[str], layout: "_Layout", gaps: list[Gap] | None
) -> Iterator[tuple[int, list[str] | BadLine]]:
    """Yields each row's line and cells, from the `waiting` lines and then the others.

    After a fault, reading starts again on the next line, since an open quote swallows those that follow it.
    """
    taken: list[str] = []

    def supply() -> Iterator[str]:
        while True:
            line = waiting.popleft() if waiting else next(lines, "")
            if not line:
                return
            taken.append(line)
            yield line

    number = 1
    while True:
        try:
            for cells in _reader(supply(), layout.separator, layout.quoted):
                if len(taken) > 1 and all(map(layout.is_whole_row, taken)):
                    raise csv.Error("a quote runs over whole rows")
                yield number, cells
                number += len(taken)
                taken.clear()
        except csv.Error as error:
            if layout.is_whole_row(taken[0]):
                yield number, taken[0].rstrip("\r\n").split("\t")
            else:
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
        self.separator = separator
        self.quoted = _uses_quotes(sample, separator)
        filled = _filled_rows(sample, separator, self.quoted)
        widths = Counter(map(len, filled.values()))
        usual_width = max(widths, key=lambda width: (widths[width], width), default=1)

        at = _header_row(filled, names)
        first = filled.get(at, [])
        named = _count_named(first, names)
        is_split = len(first) > 1 and usual_width > 1
        self.merit = (named, is_split, widths[usual_width])

        below = [cells for number, cells in filled.items() if number > at]
        is_data = _is_data(first) and not is_unlike_the_rest(first, below)
        if len(first) == usual_width == 1 and not is_data:
            is_data = _is_like_the_rest(first[0], [cells[0] for cells in below])
        has_header = named > 0 or not is_data
        self.skip = at + 1 if has_header else at  # how many rows come before the data
        if has_header and below and is_row_of_units(below[0], below[1:]):
            self.skip = min(number for number in filled if number > at) + 1
        self.written_header = first if has_header else []
        self.header = _column_names(self.written_header or [""] * usual_width)

    def is_whole_row(self, line: str) -> bool:
        """Tells whether this line of a TSV file has all its cells, so that a quotation mark in it is only text."""
        return self.separator == "\t" and 0 < line.count("\t") == len(self.header) - 1


def _uses_quotes(sample: list[str], separator: str) -> bool:
    """Tells whether quotation marks enclose cells. In many TSV files they do not, so a cell may start with one."""
    if separator != "\t":
        return True
    try:
        list(_reader(sample, separator, quoted=True))
    except csv.Error as error:
        return "end of data" in str(error) and len(sample) == _SAMPLE  # The quote may close after the sample.
    return True


def _filled_rows(sample: list[str], separator: str, quoted: bool) -> dict[int, list[str]]:
    """Returns the rows that are neither blank nor remarks, by their number."""
    filled = {}
    with suppress(csv.Error):
        for number, cells in enumerate(_reader(sample, separator, quoted, strict=False)):
            if _filled(cells) and not _is_remark(cells):
                filled[number] = cells
    return filled


def _header_row(filled: dict[int, list[str]], names: set[str]) -> int:
    """Returns the number of the row with the most wanted names or, failing that, of the first that is no title."""
    if not filled:
        return 0
    best = max(filled, key=lambda number: _count_named(filled[number], names))
    if _count_named(filled[best], names):
        return best
    [(usually_filled, _)] = Counter(map(_filled, filled.values())).most_common(1)
    first = next(number for number, cells in filled.items() if _filled(cells) >= min(usually_filled, 2))
    below = {number: cells for number, cells in filled.items() if number > first}
    if below and is_above_the_header(filled[first], list(below.values())):
        return min(below)
    return first


def _count_named(cells: list[str], names: set[str]) -> int:
    return len(names & {field_name(cell.lstrip("# ")) for cell in cells})


def _column_names(cells: list[str]) -> list[str]:
    """Returns a distinct name for each column. One whose name is blank or repeated is called by its number."""
    names: list[str] = []
    for number, cell in enumerate(cells, 1):
        name = cell.lstrip("# ").strip()
        names.append(name if name and name not in names else f"column {number}")
    return names


def _is_data(cells: list[str]) -> bool:
    """Tells whether a first row is no header: it has a sentence or a fraction in it, or numbers alone.

    Pandas' 0, 1, 2 is a header.
    """
    numbers = [cell for cell in cells if re.fullmatch(r"\s*[-+]?[\d.,]*\d\.?([eE][-+]?\d+)?\s*", cell)]
    if any(len(cell.split()) >= 5 for cell in cells):
        return True
    if len(numbers) * 2 <= len(cells):
        return False
    if not all(number.isdecimal() and len(number) < 9 for number in numbers):
        return True
    return len(numbers) == len(cells) and any(int(b) != int(a) + 1 for a, b in pairwise(numbers))


def _is_like_the_rest(first: str, rest: list[str]) -> bool:
    """Tells whether the first cell of a table with one column is a value: written as the others are, and as long."""
    first = first.strip()
    if len(rest) < 2 or _USUAL_NAME.fullmatch(field_name(first)):
        return False
    form = _form(first)
    alike = [cell.strip() for cell in rest if _form(cell.strip()) == form]
    is_name = re.fullmatch(r"[^\W\d]+( [^\W\d]+)*", first) is not None
    if not is_name:
        return bool(alike)
    return len(alike) >= len(rest) / 3 and len(first) >= 0.8 * min(map(len, alike))


def _form(cell: str) -> tuple[bool, ...]:
    """Returns which sorts of character the cell has."""
    return tuple(bool(re.search(sort, cell)) for sort in ("[a-z]", "[A-Z]", r"\d", " ", "[^ -~]", r"[^\w ]|_"))


def _filled(cells: list[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


def _is_remark(cells: list[str]) -> bool:
    return cells[0].lower().startswith("sep=") or (_filled(cells) == 1 and cells[0].startswith(("# ", "```")))
