"""Says which cell of a Jupyter notebook holds a copy.

The cells are searched again, because a line of the file cannot tell them apart: some hosts save a notebook as one line.
"""

from collections.abc import Collection

from holdout_guard.cases.copies import Copy
from holdout_guard.cases.hits import Passage
from holdout_guard.cases.set_reader import SetReader
from holdout_guard.content.text import decode_text
from holdout_guard.core.finding import Finding, Position
from holdout_guard.core.tree import MAX_HELD


def in_its_cell(finding: Finding, copy: Copy, cases: Collection[int], reader: SetReader) -> Finding:
    """Moves a finding to the first cell that holds one of the cases. One that is in no cell stays where it is."""
    path, entry = copy.source
    if entry is None or path != copy.path or not path.lower().endswith(".ipynb"):
        return finding
    if reader.tree.sizes([(path, entry)])[0] > MAX_HELD:
        return finding
    from holdout_guard.source.notebooks import all_cells

    cells = all_cells(decode_text(reader.tree.content(path, entry)))
    if not cells:
        return finding
    in_sources = _first_lines([cell.source for cell in cells], cases, reader)
    anywhere = in_sources.keys() | _first_lines([cell.whole for cell in cells], cases, reader).keys()
    if not anywhere:
        return finding
    first = min(anywhere)
    return finding.at(Position(in_sources.get(first), first + 1, finding.line))


def _first_lines(texts: list[str], cases: Collection[int], reader: SetReader) -> dict[int, int]:
    """Returns the first line that holds one of the cases, by the index of each text that has such a line."""
    lines: dict[int, int] = {}
    for index, hit in reader.matcher.in_text([Passage(text.encode("utf-8", "replace")) for text in texts]):
        if hit.case in cases:
            lines[index] = min(hit.line, lines.get(index, hit.line))
    return lines
