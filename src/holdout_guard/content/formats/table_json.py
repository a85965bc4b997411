"""JSON values as they come: one a line, spread over lines, or in one array. The file's name does not say which."""

import json
import re
from collections.abc import Iterator
from typing import IO

from holdout_guard.content.formats.table import Row, TableFile
from holdout_guard.content.formats.table_nested import Value, rows_among
from holdout_guard.content.gaps import BadLine, Gap, malformed
from holdout_guard.core.errors import FormatError

MAX_VALUE = 128 << 20  # characters
_STEP = 1 << 20
_NEAR_THE_END = 16  # characters. A fault so near the end of the buffer may be a word or an escape that is cut in two.
_BETWEEN = re.compile(r"(?:[\s,\x1e\ufeff]+|(?:#|//|```)[^\n]*)*+")  # also comments, and a pasted Markdown fence


def rows(table: TableFile) -> Iterator[Row]:
    # The only object of a JSON Lines file is a record, unless a wanted field shows that the records lie inside it.
    may_wrap = table.kind != "jsonl" or bool(table.wanted)
    return rows_among(json_values(table.path, table.text(), table.gaps), table, may_wrap=may_wrap)


def json_values(
    path: str, text: IO[str], gaps: list[Gap] | None = None, *, as_written: bool = False
) -> Iterator[Value]:
    """Yields each value at the top of the file, or in its array. With `as_written`, a value comes as its own text."""
    reader = _ValueReader(path, text, gaps, as_written)
    while not reader.is_done:
        yield from reader.buffered_values()
        reader.read_more()


def invalid_json(path: str, line: int, error: json.JSONDecodeError) -> FormatError:
    cause = error.msg.removesuffix(" at").removesuffix(" starting")
    return FormatError(path, line, f"not valid JSON: {cause}")


class _ValueReader:
    def __init__(self, path: str, text: IO[str], gaps: list[Gap] | None, as_written: bool) -> None:
        self._path, self._text, self._gaps, self._as_written = path, text, gaps, as_written
        self._buffer = ""
        self._first_line = 1  # the number of the line on which the buffer starts
        self._taken = 0  # how much of the buffer has been dealt with
        self._pending_line = 1  # where the value starts that the buffer holds only a part of
        self._in_array = False
        self._has_all = False  # whether the buffer reaches the end of the file
        self.is_done = False

    def buffered_values(self) -> Iterator[Value]:
        """Yields the values that lie wholly in the buffer."""
        decode = json.JSONDecoder(strict=False).raw_decode
        buffer = self._buffer
        line = self._first_line
        start = 0
        while True:
            previous = start
            start = _BETWEEN.match(buffer, self._taken).end()  # type: ignore[union-attr]
            line += buffer.count("\n", previous, start)
            if buffer.startswith("]" if self._in_array else "[", start):
                self._in_array = not self._in_array
                self._taken = start + 1
                continue
            try:
                value, end = decode(buffer, start)
            except json.JSONDecodeError as error:
                bad_line = self._bad_line(error, start, line)
                if bad_line is None:
                    break
                yield line, bad_line, self._in_array
                continue
            except (RecursionError, ValueError):
                raise FormatError(self._path, line, "a value is nested too deeply, or a number is too long") from None
            if end + 2 >= len(buffer) and not self._has_all:  # A number may continue in the next chunk.
                break
            self._taken = end
            if self._as_written:
                value = buffer[start:end]
            yield line, value, self._in_array
        self._pending_line = line

    def _bad_line(self, error: json.JSONDecodeError, start: int, line: int) -> BadLine | None:
        """Reports the fault and takes the rest of its line. Returns None if the buffer has only run out."""
        buffer = self._buffer
        line_end = buffer.find("\n", start)
        if not self._has_all:
            may_be_cut = error.pos >= len(buffer) - _NEAR_THE_END or error.msg.startswith("Unterminated")
            needs_line_end = line_end < 0 and self._gaps is not None
            if may_be_cut or needs_line_end:
                return None
        if start == len(buffer):
            if self._in_array:
                malformed(invalid_json(self._path, line, error), self._gaps)
            return None
        # A record that lacks its closing brace is only noticed where the next one starts.
        is_own_line = not self._in_array and buffer.startswith("{", line_end + 1)
        if not is_own_line:
            line += buffer.count("\n", start, error.pos)
        malformed(invalid_json(self._path, line, error), self._gaps)
        self._taken = line_end if line_end >= 0 else len(buffer)
        return BadLine(buffer[start : self._taken])

    def read_more(self) -> None:
        """Drops what has been taken from the buffer, and at least doubles what is left."""
        if self._has_all:
            self.is_done = True
            return
        left = self._buffer[self._taken :]
        if len(left) >= MAX_VALUE:
            cause = f"one value is over {MAX_VALUE >> 20} MiB: save the rows as JSON Lines"
            raise FormatError(self._path, self._pending_line, cause)
        more = self._text.read(min(max(_STEP, len(left)), MAX_VALUE - len(left)))
        self._first_line += self._buffer.count("\n", 0, self._taken)
        self._buffer = left + more
        self._taken = 0
        self._has_all = not more
