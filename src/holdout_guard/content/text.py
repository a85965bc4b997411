"""Turns bytes into text, with charset-normalizer, and writes text back in the way that a file was saved."""

import codecs
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import Any

from holdout_guard.content.archives import plain_name
from holdout_guard.content.file_types import language_of
from holdout_guard.content.gaps import Gap
from holdout_guard.core.errors import FormatError
from holdout_guard.core.files import encode

_MARKED = ["ascii", "utf_8", "utf_16", "utf_32"]
# Logs, policies and code must give the same text every time, since their lines are compared and fingerprinted.
# With so small a sample the library weighs nothing, and takes the first of these in which the bytes are valid.
_FIRST_VALID = {"cp_isolation": [*_MARKED, "cp1252", "latin_1"], "steps": 1, "chunk_size": 1, "threshold": 99}
# Tables and prose are also saved in the code pages of Japan and China, which only a guess can tell apart.
_MULTIBYTE = ("cp932", "gb18030")
_LIKELIEST = {"cp_isolation": [*_MARKED, "cp1252", *_MULTIBYTE]}
# Almost any bytes are valid UTF-16, so with no byte-order mark it is only a candidate for bytes that hold a NUL.
_WITH_NULS = {"cp_isolation": [*_MARKED, "cp1252", "utf_16_le", "utf_16_be"], "threshold": 0.3}
_SAMPLE = 1 << 16
_STRAY = "[\udc80-\udcff]"  # a byte that is not UTF-8, as `surrogateescape` keeps it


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
        return start.startswith(b"age-encryption.org/v1\n")  # A short ciphertext may have no NUL.
    sample = start if len(start) <= _SAMPLE else _whole_characters(start[:_SAMPLE])
    is_marked = unicode_codec(sample) in ("utf_16", "utf_32")
    return not is_marked and _encoding(sample, {**_WITH_NULS, "enable_fallback": False}) is None


def utf8_chunks(path: str, chunks: Iterator[bytes], gaps: list[Gap] | None = None) -> Iterator[bytes]:
    """A stream of text as UTF-8. A line in no known encoding is noted in `gaps` or, without those, raises."""
    held, line = b"", 1
    for chunk in chain(chunks, [None]):
        if chunk is not None and len(held) < _SAMPLE:
            held += chunk
            continue
        sample = held if chunk is None else _whole_characters(held)
        if is_binary(sample):
            raise BinaryFile(path, None, "is not text; if it is a spreadsheet, export it as CSV")
        encoding = _encoding(sample, _WITH_NULS if b"\0" in sample[:64] else _FIRST_VALID) or ""
        if encoding != "ascii":
            rest = chain([held.removeprefix(codecs.BOM_UTF8), chunk or b""], chunks)
            if encoding.startswith(("utf_16", "utf_32")):
                yield from map(str.encode, codecs.iterdecode(rest, encoding, "replace"))
            else:
                yield from _line_by_line(path, line, rest, gaps)
            return
        yield sample.replace(b"\0", b"")
        held, line = held[len(sample) :] + (chunk or b""), line + sample.count(b"\n")


def _line_by_line(path: str, line: int, chunks: Iterator[bytes], gaps: list[Gap] | None) -> Iterator[bytes]:
    """A corpus is put together from many sources, so a line that is not UTF-8 says nothing about the others."""
    method = _LIKELIEST if language_of(plain_name(path)) in ("table", "prose", "text") else _FIRST_VALID
    code_page, is_noted = None, False
    for piece in _whole_lines(chunks):
        if _is_utf8(piece):
            yield piece
        else:
            lines = piece.splitlines(keepends=True)
            foreign = {number for number, one in enumerate(lines) if not _is_mostly_utf8(one)}
            if foreign and code_page not in _MULTIBYTE:
                code_page = _encoding(b"".join(o for n, o in enumerate(lines) if n in foreign or o.isascii()), method)
            if foreign and code_page is None and not is_noted:
                error = FormatError(path, line + min(foreign), "is not text in a known encoding: save it as UTF-8")
                if gaps is None:
                    raise error
                gaps.append(Gap.of(error))
                is_noted = True
            yield b"".join(_as_utf8(one, code_page if number in foreign else None) for number, one in enumerate(lines))
        line += piece.count(b"\n")


def _whole_lines(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """A very long line is cut between words."""
    held = b""
    for chunk in chunks:
        held += chunk
        if len(held) >= _SAMPLE:
            piece = held[: held.rfind(b"\n") + 1] or _whole_characters(held)
            yield piece
            held = held[len(piece) :]
    yield held


def _is_utf8(raw: bytes) -> bool:
    try:
        raw.decode()
    except UnicodeDecodeError:
        return False
    return True


def _is_mostly_utf8(line: bytes) -> bool:
    """Whether its bytes beyond ASCII, if it has any, make far more characters than faults."""
    text = line.decode(errors="surrogateescape")
    faults = len(re.findall(_STRAY, text))
    return not faults or len(text) - len(text.encode("ascii", "ignore")) > 3 * faults


def _as_utf8(line: bytes, code_page: str | None) -> bytes:
    """Unless the line is in a code page of Japan or China, each stray byte is taken for Windows-1252."""
    if code_page in _MULTIBYTE:
        return line.decode(code_page, "replace").encode()
    text = line.decode(errors="surrogateescape")
    return re.sub(_STRAY, lambda stray: encode(stray[0]).decode("cp1252", "replace"), text).encode()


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
