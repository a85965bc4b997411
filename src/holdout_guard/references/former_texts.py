"""The texts of which a baseline in format version 1 may hold a reference's fingerprint."""

from collections.abc import Iterator

from holdout_guard.references.syntax import Span

_MOST_LINES = 21  # that went into one fingerprint


class FormerTexts:
    """Yields every run of lines that overlaps one of the spans, after the number of its first line.

    Version 1 hashed the lines of an expression, which need not be the one that is blamed. Of JSON on one line, it
    hashed the keys and values, which are the `pairs`.
    """

    def __init__(self, lines: list[str], offset: int, spans: list[Span], pairs: str | None) -> None:
        """`offset` is the number of the first of the lines."""
        self._lines = lines
        self._offset = offset
        self._spans = spans
        self._pairs = pairs

    def __iter__(self) -> Iterator[tuple[int, str]]:
        for first, last in self._spans:
            yield from self._runs(first - self._offset, last - self._offset)
        if self._pairs is not None:
            yield self._offset, self._pairs

    def _runs(self, first: int, last: int) -> Iterator[tuple[int, str]]:
        lines = self._lines
        earliest = max(0, first - _MOST_LINES + 1)
        latest = min(last, first + _MOST_LINES - 1, len(lines) - 1)
        for start in range(earliest, latest + 1):
            for end in range(max(start, first), min(start + _MOST_LINES, len(lines))):
                yield start + self._offset, " ".join(lines[start : end + 1])
