"""Turns bytes into text, with charset-normalizer, and writes text back in the way that a file was saved."""

import codecs
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import Any

from holdout_guard.content.archives import plain_name
from holdout_guard.content.file_types import language_of
from holdout_guard.core.errors import FormatError

_MARKED = ["ascii", "utf_8", "utf_16", "utf_32"]
# Logs, policies and code must give the same text every time, since their lines are compared and fingerprinted.
# With so small a sample the library weighs nothing, and takes the first of these in which the bytes are valid.
_FIRST_VALID = {"cp_isolation": [*_MARKED, "cp1252", "latin_1"], "steps": 1, "chunk_size": 1, "threshold": 99}
# Tables and prose are also saved in the code pages of Japan and China, which only a guess can tell apart.
_LIKELIEST = {"cp_isolation": [*_MARKED, "cp1252", "cp932", "gb18030"]}
# Almost any bytes are valid UTF-16, so with no byte-order mark it is only a candidate for bytes that hold a NUL.
_WITH_NULS = {"cp_isolation": [*_MARKED, "cp1252", "utf_16_le", "utf_16_be"], "threshold": 0.3}
_SAMPLE = 1 << 16


class BinaryFile(FormatError):
    pass


def _encoding(raw: bytes, method: Mapping[str, Any]) -> str | None:
    if raw.isascii() and b"\0" not in raw:  # Importing the library would add a fifth to the commit hook's time.
        return "ascii"
    from charset_normalizer import from_bytes

    match = from_bytes(raw, preemptive_behaviour=False, **method).best()
    return ("utf_8_sig" if match.bom and match.encoding == "utf_8" else match.encoding) if match else None


def decode_text(raw: bytes) -> str:
    """Never fails, and ends every line with LF. We append UTF-8 to Windows-1252 files, so those are read by line."""
    encoding = _encoding(raw, _FIRST_VALID) or "latin_1"
    if encoding in ("cp1252", "latin_1") and (lines := re.split(rb"\r\n?|\n", raw))[1:]:
        return "\n".join(map(decode_text, lines))
    return raw.decode(encoding).replace("\0", "").replace("\r\n", "\n").replace("\r", "\n")


def is_binary(start: bytes) -> bool:
    """Git takes any file with a NUL for binary. That would include UTF-16, and text with a stray NUL."""
    if b"\0" not in start[:_SAMPLE]:
        return False
    sample = start if len(start) <= _SAMPLE else _whole_characters(start[:_SAMPLE])
    is_marked = unicode_codec(sample) in ("utf_16", "utf_32")
    return not is_marked and _encoding(sample, {**_WITH_NULS, "enable_fallback": False}) is None


def utf8_chunks(path: str, chunks: Iterator[bytes]) -> Iterator[bytes]:
    """A stream of text as UTF-8. Its encoding is taken from the first part that is not plain ASCII."""
    method = _LIKELIEST if language_of(plain_name(path)) in ("table", "prose", "text") else _FIRST_VALID
    held = b""
    for chunk in chain(chunks, [None]):
        if chunk is not None and len(held) < _SAMPLE:
            held += chunk
            continue
        sample = held if chunk is None else _whole_characters(held)
        if is_binary(sample):
            raise BinaryFile(path, None, "is not text; if it is a spreadsheet, export it as CSV")
        if (encoding := _encoding(sample, _WITH_NULS if b"\0" in sample[:64] else method)) is None:
            raise FormatError(path, None, "is not text in a known encoding: save it as UTF-8")
        if encoding != "ascii":
            rest = chain([held, chunk or b""], chunks)
            yield from rest if encoding == "utf_8" else map(str.encode, codecs.iterdecode(rest, encoding, "replace"))
            return
        yield sample.replace(b"\0", b"")
        held = held[len(sample) :] + (chunk or b"")


def _whole_characters(start: bytes) -> bytes:
    """The library rejects a sample that ends inside a character, so it is cut before a separator."""
    end = max(map(start.rfind, (b"\n", b" ", b",")))
    return start[: end - end % 4 if start[end - 1] == 0 else end] if end > 3 else start


def unicode_codec(raw: bytes) -> str:
    """The form of Unicode in which to write to this file."""
    encoding = _encoding(raw, _FIRST_VALID)
    return encoding if encoding in ("utf_8_sig", "utf_16", "utf_32") else "utf_8"


def rewritten(existing: bytes, text: str) -> bytes:
    """New content for a file, with the encoding and the line ends that it had."""
    codec = unicode_codec(existing)
    line_end = "\r\n" if "\r\n" in existing.decode(codec, "replace") else "\n"
    return text.replace("\n", line_end).encode(codec, "replace")


def appended(existing: bytes, lines: Iterable[str]) -> bytes:
    """The file with more lines, which start on a line of their own."""
    before, text = decode_text(existing), "".join(f"{line}\n" for line in lines)
    text = f"\n{text}" if text and before[-1:] not in ("", "\n") else text
    longer = existing + (text.replace("\n", "\r\n") if b"\r\n" in existing else text).encode("utf-8", "replace")
    # UTF-8 cannot follow UTF-16, so such a file is written again as a whole.
    return longer if decode_text(longer) == before + text else rewritten(existing, before + text)
