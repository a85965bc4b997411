"""Picks parts out of one JSON document of any size, without holding the rest of it."""

import json
import re
from collections.abc import Callable, Iterator
from typing import IO, Any

from holdout_guard.content.formats.table_json import MAX_VALUE
from holdout_guard.content.text import text_of
from holdout_guard.core.errors import FormatError

Place = tuple[str, ...]  # the keys that lead to a value, with ITEM for each list on the way
ITEM = "[]"
_STEP = 1 << 20  # characters
_BLANK = re.compile(r"[\s\ufeff]*")


def places(*patterns: str) -> Callable[[Place], bool]:
    """Returns a test that accepts all that lies at places such as `results/[]/id`, and what leads to them."""
    wanted = [tuple(pattern.split("/")) for pattern in patterns]
    return lambda place: any(place[: len(one)] == one[: len(place)] for one in wanted)


def select(path: str, chunks: Iterator[bytes], wanted: Callable[[Place], bool]) -> Any:
    """Returns the document, less each value whose place is not wanted. Errors never quote it."""
    reader = _Reader(path, text_of(path, chunks), wanted)
    try:
        document = reader.value(())
    except RecursionError:
        raise reader.error("a value is nested too deeply") from None
    if reader.peek():
        raise reader.error("there is more after the first value")
    return document


class _Reader:
    """Leaves to `json` each value that fits in the buffer, and steps into those that do not."""

    def __init__(self, path: str, text: IO[str], wanted: Callable[[Place], bool]) -> None:
        self._path, self._text, self._wanted = path, text, wanted
        self._decode = json.JSONDecoder(strict=False).raw_decode
        self._buffer = ""
        self._at = 0
        self._line = 1  # on which the buffer starts

    def error(self, cause: str) -> FormatError:
        return FormatError(self._path, self._line + self._buffer.count("\n", 0, self._at), f"not valid JSON: {cause}")

    def _fill(self, size: int = _STEP) -> bool:
        """Reads more into the buffer, and tells whether there was any."""
        more = self._text.read(size)
        if more:
            self._line += self._buffer.count("\n", 0, self._at)
            self._buffer, self._at = self._buffer[self._at :] + more, 0
        return bool(more)

    def peek(self) -> str:
        """Returns the next character that is not blank, or nothing at the end."""
        while True:
            self._at = _BLANK.match(self._buffer, self._at).end()  # type: ignore[union-attr]
            if len(self._buffer) - self._at > _STEP // 2 or not self._fill():
                return self._buffer[self._at : self._at + 1]

    def _expect(self, *expected: str) -> str:
        found = self.peek()
        if not found:
            raise self.error("the file is cut short")
        if found not in expected:
            raise self.error(f"expecting {' or '.join(map(repr, expected))}")
        return found

    def _take(self, *expected: str) -> str:
        found = self._expect(*expected)
        self._at += 1
        return found

    def value(self, place: Place | None) -> Any:
        """Reads the next value, and returns what is wanted of it. With no place, it is only passed over."""
        while start := self.peek():
            try:
                value, self._at = self._decode(self._buffer, self._at)
            except ValueError:
                if start in "[{":
                    return self._container(place)
                rest = len(self._buffer) - self._at
                if start == '"' and rest < MAX_VALUE and self._fill(rest):
                    continue
                raise self.error("a text is not closed" if start == '"' else "expecting a value") from None
            return None if place is None else self._pruned(value, place)
        raise self.error("the file is cut short")

    def _container(self, place: Place | None) -> Any:
        if self._take("[", "{") == "{":
            return dict(self._members(place, "}"))
        return [value for _, value in self._members(place, "]")]

    def _members(self, place: Place | None, end: str) -> list[tuple[str, Any]]:
        """Reads up to the closing bracket, and returns the wanted values with their keys."""
        members: list[tuple[str, Any]] = []
        if self.peek() == end:
            self._take(end)
            return members
        while True:
            key = self._key() if end == "}" else ITEM
            if place is not None and self._wanted((*place, key)):
                members.append((key, self.value((*place, key))))
            else:
                self.value(None)
            if self._take(",", end) == end:
                return members

    def _key(self) -> str:
        self._expect('"')
        key: str = self.value(())
        self._take(":")
        return key

    def _pruned(self, value: Any, place: Place) -> Any:
        if isinstance(value, dict):
            return {k: self._pruned(item, (*place, k)) for k, item in value.items() if self._wanted((*place, k))}
        if isinstance(value, list):
            return [self._pruned(item, (*place, ITEM)) for item in value] if self._wanted((*place, ITEM)) else []
        return value
