"""Turns bytes into text, with charset-normalizer, and writes text back in the way that a file was saved."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import Any

from holdout_guard.content.archives import as_file, plain_name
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
    if not match:
        return None
    return "utf_8_sig" if match.bom and match.encoding == "utf_8" else match.encoding


def decode_text(raw: bytes) -> str:
    """Returns the text, with LF at the end of every line. It never fails."""
    encoding = _encoding(raw, _FIRST_VALID) or "latin_1"
    if encoding in ("cp1252", "latin_1"):  # We append UTF-8 to such files, so each line is decoded by itself.
        lines = re.split(rb"\r\n?|\n", raw)
        if len(lines) > 1:
            return "\n".join(map(decode_text, lines))
    return raw.decode(encoding).replace("\0", "").replace("\r\n", "\n").replace("\r", "\n")


def is_binary(start: bytes) -> bool:
    """Tells whether a file that starts with these bytes is not text.

    Git takes any file with a NUL for binary. That would include UTF-16, and text with a stray NUL.
    """
    if b"\0" not in start[:_SAMPLE]:
        return start.startswith(b"age-encryption.org/v1\n")  # A short ciphertext may have no NUL.
    sample = start if len(start) <= _SAMPLE else _whole_characters(start[:_SAMPLE])
    is_marked = unicode_codec(sample) in ("utf_16", "utf_32")
    return not is_marked and _encoding(sample, {**_WITH_NULS, "enable_fallback": False}) is None


def text_of(path: str, chunks: Iterator[bytes], gaps: list[Gap] | None = None) -> io.TextIOWrapper:
    """Returns a stream of text in any known encoding as a file. `gaps` is as for `utf8_chunks`."""
    return io.TextIOWrapper(as_file(utf8_chunks(path, chunks, gaps)), "utf-8", "replace")


def utf8_chunks(path: str, chunks: Iterator[bytes], gaps: list[Gap] | None = None) -> Iterator[bytes]:
    """Yields a stream of text as UTF-8. A line in no known encoding is noted in `gaps` or, without those, raises.

    ASCII is passed on as it is, and the encoding is settled by the first sample that holds anything else.
    """
    held = b""
    line = 1
    for chunk in chain(chunks, [None]):  # None marks the end.
        if chunk is not None and len(held) < _SAMPLE:
            held += chunk
            continue
        sample = held if chunk is None else _whole_characters(held)
        following = chunk or b""
        if is_binary(sample):
            raise BinaryFile(path, None, "is not text; if it is a spreadsheet, export it as CSV")
        encoding = _encoding(sample, _WITH_NULS if b"\0" in sample[:64] else _FIRST_VALID) or ""
        if encoding != "ascii":
            rest = chain([held.removeprefix(codecs.BOM_UTF8), following], chunks)
            if encoding.startswith(("utf_16", "utf_32")):
                yield from map(str.encode, codecs.iterdecode(rest, encoding, "replace"))
            else:
                yield from _line_by_line(path, line, rest, gaps)
            return
        yield sample.replace(b"\0", b"")
        held = held[len(sample) :] + following
        line += sample.count(b"\n")


def _line_by_line(path: str, line: int, chunks: Iterator[bytes], gaps: list[Gap] | None) -> Iterator[bytes]:
    """Yields the text as UTF-8, converting only the lines that are not.

    A corpus is put together from many sources, so one such line says nothing about the others.
    """
    method = _LIKELIEST if language_of(plain_name(path)) in ("table", "prose", "text") else _FIRST_VALID
    code_page = None
    is_noted = False
    for piece in _whole_lines(chunks):
        if _is_utf8(piece):
            yield piece
        else:
            lines = piece.splitlines(keepends=True)
            foreign = {number for number, text in enumerate(lines) if not _is_mostly_utf8(text)}
            if foreign and code_page not in _MULTIBYTE:
                sample = b"".join(text for number, text in enumerate(lines) if number in foreign or text.isascii())
                code_page = _encoding(sample, method)
            if foreign and code_page is None and not is_noted:
                _note_unknown_encoding(path, line + min(foreign), gaps)
                is_noted = True
            yield b"".join(_as_utf8(text, code_page if n in foreign else None) for n, text in enumerate(lines))
        line += piece.count(b"\n")


def _note_unknown_encoding(path: str, line: int, gaps: list[Gap] | None) -> None:
    error = FormatError(path, line, "is not text in a known encoding: save it as UTF-8")
    if gaps is None:
        raise error
    gaps.append(Gap.of(error))


def _whole_lines(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Yields the stream in pieces that end with a line. A very long line is cut between words."""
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
    """Tells whether the line's bytes beyond ASCII, if it has any, make far more characters than faults."""
    text = line.decode(errors="surrogateescape")
    faults = len(re.findall(_STRAY, text))
    if not faults:
        return True
    beyond_ascii = len(text) - len(text.encode("ascii", "ignore"))
    return beyond_ascii > 3 * faults


def _as_utf8(line: bytes, code_page: str | None) -> bytes:
    """Converts one line. Unless it is in a code page of Japan or China, each stray byte is taken for Windows-1252."""
    if code_page in _MULTIBYTE:
        return line.decode(code_page, "replace").encode()
    text = line.decode(errors="surrogateescape")
    return re.sub(_STRAY, lambda stray: encode(stray[0]).decode("cp1252", "replace"), text).encode()


def _whole_characters(start: bytes) -> bytes:
    """Cuts a sample before its last separator, since the library rejects one that ends inside a character."""
    end = max(map(start.rfind, (b"\n", b" ", b",")))
    if end <= 3:
        return start
    if start[end - 1] == 0:  # In UTF-16 and UTF-32, the separator's own byte may not be the first of its character.
        end -= end % 4
    return start[:end]


def unicode_codec(raw: bytes) -> str:
    """Returns the form of Unicode in which to write to this file."""
    encoding = _encoding(raw, _FIRST_VALID)
    return encoding if encoding in ("utf_8_sig", "utf_16", "utf_32") else "utf_8"


def rewritten(existing: bytes, text: str) -> bytes:
    """Returns new content for a file, with the encoding and the line ends that it had."""
    codec = unicode_codec(existing)
    line_end = "\r\n" if "\r\n" in existing.decode(codec, "replace") else "\n"
    return text.replace("\n", line_end).encode(codec, "replace")


def appended(existing: bytes, lines: Iterable[str]) -> bytes:
    """Returns the file with more lines, which start on a line of their own."""
    before = decode_text(existing)
    added = "".join(f"{line}\n" for line in lines)
    if added and before and not before.endswith("\n"):
        added = f"\n{added}"
    line_end = "\r\n" if b"\r\n" in existing else "\n"
    longer = existing + added.replace("\n", line_end).encode("utf-8", "replace")
    if decode_text(longer) == before + added:
        return longer
    return rewritten(existing, before + added)  # UTF-8 cannot follow UTF-16, so such a file is written as a whole.
