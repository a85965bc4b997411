"""Cuts a text file into blocks of whole lines, which can be searched one by one or on several cores."""

from collections.abc import Iterator
from typing import NamedTuple

from holdout_guard.content.gaps import Gap
from holdout_guard.content.text import utf8_chunks

BLOCK = 1 << 20
_CARRIED = 1 << 14  # Running text repeats this many bytes in the next block, so that no copy is cut in two.


class Block(NamedTuple):
    line: int  # the number of its first line
    text: bytes  # UTF-8, with LF line ends


def blocks(
    path: str, chunks: Iterator[bytes], gaps: list[Gap] | None = None, *, overlapping: bool, longest: int = 0
) -> Iterator[Block]:
    """A line is cut between words once it is longer than both a block and `longest`. Its parts then overlap."""
    line, held, repeated = 1, bytearray(), 0
    for chunk in _with_unix_line_ends(utf8_chunks(path, chunks, gaps)):
        held += chunk
        if len(held) - repeated < BLOCK:
            continue
        end = held.rfind(b"\n", max(repeated, len(held) - len(chunk) - BLOCK)) + 1
        if not end and len(held) < longest:
            continue
        is_whole = end > 0
        end = end or max(held.rfind(mark, -_CARRIED) for mark in b" ,") + 1 or len(held)
        yield Block(line, bytes(memoryview(held)[:end]))
        start = end
        if overlapping or not is_whole:
            earliest = max(1, end - _CARRIED)
            start = (
                held.find(b"\n", earliest, end - _CARRIED // 2) + 1 or held.find(b" ", earliest, end) + 1 or earliest
            )
        line, repeated = line + held.count(b"\n", 0, start), end - start
        del held[:start]
    if len(held) > repeated:
        yield Block(line, bytes(held))


def _with_unix_line_ends(chunks: Iterator[bytes]) -> Iterator[bytes]:
    after_return = False
    for chunk in filter(None, chunks):
        text = chunk.removeprefix(b"\n") if after_return else chunk
        after_return = chunk.endswith(b"\r")
        yield text.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in text else text
