"""CSV and TSV as spreadsheets and people save them: any usual separator, title rows, blank rows, repeated headers."""

import csv
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from typing import IO, Any

from holdout_guard.content.values import field_name
from holdout_guard.core.errors import FormatError

MAX_CELL = 64 << 20
_SAMPLE = 60  # lines


def csv_rows(path: str, text: IO[str], wanted: Sequence[str], *, tabs: bool) -> Iterator[tuple[int, Any]]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL))
    lines = _lines(path, text)
    sample = list(islice(lines, _SAMPLE))
    names = {field_name(name) for name in wanted}
    layouts = [_Layout(sample, separator, names) for separator in ("\t,;|" if tabs else ",;\t|")]
    layout = max(layouts, key=lambda layout: layout.merit)
    reader = _reader(chain(sample, lines), layout.separator, layout.quoted)
    header, line = layout.header, 1
    try:
        for number, cells in enumerate(reader):
            start, line = line, reader.line_num + 1
            if number < layout.skip or not any(map(str.strip, cells)) or cells == layout.written_header:
                continue
            if len(cells) != len(header):
                if len(cells) == 1 and cells[0].startswith(("#", "```")):
                    continue
                if any(map(str.strip, cells[len(header) :])):
                    if names and len(header) > 1:
                        cause = f"has {len(cells)} cells under {len(header)} columns"
                        raise FormatError(path, start, f"{cause}: quote a cell that holds {layout.separator!r}")
                    cells[len(header) - 1 :] = [layout.separator.join(cells[len(header) - 1 :])]
            yield start, dict(zip(header, cells, strict=False))
    except csv.Error as error:
        cause = "a quote is not closed" if "end of data" in str(error) else str(error)
        raise FormatError(path, line, f"not valid CSV: {cause}") from None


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
        if not named.get(at) and any(len(cell.split()) >= 5 for cell in self.written_header):
            self.skip, self.written_header = at, []  # That row is a sentence, so the file has no header.
        self.header: list[str] = []
        for number, cell in enumerate(self.written_header or [""] * width):
            name = cell.lstrip("# ").strip()
            self.header.append(name if name and name not in self.header else f"column {number + 1}")


def _filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _is_remark(cells: list[str]) -> bool:
    return cells[0].lower().startswith("sep=") or (_filled(cells) == 1 and cells[0].startswith(("# ", "```")))
