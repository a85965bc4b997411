"""JSON values as they come: one a line, spread over lines, or in one array. The file's name does not say which."""

import json
import re
from collections.abc import Iterator
from typing import IO, Any

from holdout_guard.content.gaps import BadLine, Gap, malformed
from holdout_guard.core.errors import FormatError

MAX_VALUE = 128 << 20  # characters
_STEP = 1 << 20
_BETWEEN = re.compile(r"(?:[\s,\x1e\ufeff]+|(?:#|//|```)[^\n]*)*+")  # also comments, and a pasted Markdown fence


def json_values(
    path: str, text: IO[str], gaps: list[Gap] | None = None, *, as_written: bool = False
) -> Iterator[tuple[int, Any, bool]]:
    """(line, value, whether it is an item of the file's array). With `as_written`, each value is its own text."""
    decode = json.JSONDecoder(strict=False).raw_decode
    buffer, at, line, counted = "", 0, 1, 0
    in_array = finished = False
    while True:
        start = _BETWEEN.match(buffer, at).end()  # type: ignore[union-attr]
        line, counted = line + buffer.count("\n", counted, start), start
        if start < len(buffer) and buffer[start] == "[]"[in_array]:
            in_array, at = not in_array, start + 1
            continue
        try:
            value, end = decode(buffer, start)
            if finished or end + 2 < len(buffer):  # Otherwise a number may continue in the next chunk.
                at = end
                yield line, buffer[start:end] if as_written else value, in_array
                continue
        except json.JSONDecodeError as error:
            if finished and start == len(buffer) and not in_array:
                return
            if finished or (error.pos < len(buffer) - 16 and not error.msg.startswith("Unterminated")):
                cause = error.msg.removesuffix(" at").removesuffix(" starting")
                end = buffer.find("\n", start)
                # A record that lacks its closing brace is only noticed where the next one starts.
                is_own_line = not in_array and buffer.startswith("{", end + 1)
                place = line if is_own_line else line + buffer.count("\n", start, error.pos)
                if end >= 0 or finished or gaps is None:
                    malformed(FormatError(path, place, f"not valid JSON: {cause}"), gaps)
                    if start == len(buffer):
                        return
                    at = end if end >= 0 else len(buffer)
                    yield line, BadLine(buffer[start:at]), in_array
                    continue
        except (RecursionError, ValueError):
            raise FormatError(path, line, "a value is nested too deeply, or a number is too long") from None
        if len(buffer) - at >= MAX_VALUE:
            raise FormatError(path, line, f"one value is over {MAX_VALUE >> 20} MiB: save the rows as JSON Lines")
        more = text.read(min(max(_STEP, len(buffer) - at), MAX_VALUE - len(buffer) + at))
        line -= buffer.count("\n", at, start)
        buffer, at, counted, finished = buffer[at:] + more, 0, 0, not more
