"""Works out what a case is in a text file that is not a table."""

import re
from statistics import fmean

from holdout_guard.cases.layouts import Role, Text, are_labels, length

_SENTENCE_ENDS = tuple(".!?\"'\u201d\u3002\uff01\uff1f\u061f\u0964")
_MANY = 20  # A set of more files than this, each with fewer lines, has one case a file.


def document_cases(text: str, files_in_set: int, *, is_plain: bool) -> list[list[Text]]:
    """A plain text file is a list with one case a line, a file of annotated sentences, or one case."""
    lines = [line for line in text.split("\n") if line.strip()]
    if not is_plain or len(lines) < 2:
        return [[Text(text, Role.MAIN)]]
    if sentences := _annotated_sentences(text):
        return sentences
    if _is_wrapped(lines) or len(lines) < _MANY < files_in_set:
        return [[Text(text, Role.MAIN)]]
    role = Role.LABEL if are_labels(lines) else Role.MAIN
    return [[Text(line, role)] for line in lines]


def _is_wrapped(lines: list[str]) -> bool:
    """A paragraph broken at a margin has lines of nearly one length, which end in mid-sentence."""
    margin = max(map(len, lines))
    full = [line for line in lines if len(line) > 0.8 * margin and not line.rstrip().endswith(_SENTENCE_ENDS)]
    is_prose = fmean(map(length, lines)) >= 7 and lines[-1].rstrip().endswith(_SENTENCE_ENDS)
    return margin <= 120 and is_prose and len(full) >= len(lines) / 2


def _annotated_sentences(text: str) -> list[list[Text]]:
    """As in CoNLL: a word and its tags on each line, and a blank line after each sentence."""
    groups = [
        [line for line in part.split("\n") if line.strip() and not line.startswith("# ")]
        for part in re.split(r"\n\s*\n", text)
    ]
    groups = list(filter(None, groups))
    cells = [[line.split("\t") if "\t" in line else line.split() for line in group] for group in groups]
    sample = [row for group in cells[:200] for row in group]
    width = len(sample[-1]) if sample else 0
    regular = [row for row in sample if len(row) == width]
    if len(groups) < 3 or width < 2 or len(regular) < max(0.9 * len(sample), 3 * len(cells[:200])):
        return []
    variety = [len({row[column] for row in regular}) for column in range(width)]
    if min(variety) > len(regular) / 3:  # No column is a tag.
        return []
    word = variety.index(max(variety))
    return [
        [Text(" ".join(row[word] for row in rows if len(row) > word), Role.MAIN), Text("\n".join(group), Role.VERBATIM)]
        for group, rows in zip(groups, cells, strict=True)
    ]
