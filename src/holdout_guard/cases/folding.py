"""Text reduced to its words, so that a copy is found whatever its letter case, spacing, punctuation or escapes."""

import re
import unicodedata
from functools import lru_cache

_LETTERS = bytes(byte if byte > 127 or chr(byte).isalnum() else 32 for byte in range(256)).lower()
_APOSTROPHES = b"'"
_SEPARATORS = bytes(byte for byte in range(256) if _LETTERS[byte] == 32)
_BLANK_ESCAPE = re.compile(rb"\\[nrt]")
_UNICODE_ESCAPE = re.compile(rb"\\u([dD][89abAB][0-9a-fA-F]{2})\\u([dD][c-fC-F][0-9a-fA-F]{2})|\\u([0-9a-fA-F]{4})")
_BEYOND_ASCII = re.compile(rb"[\x80-\xff]{1,240}(?![\x80-\xbf])|[\x80-\xff]{1,240}")
_BACKSLASHES = re.compile(rb"\\\\+")


def words(text: bytes | str) -> list[bytes]:
    return _prepared(text).translate(_LETTERS, _APOSTROPHES).split()


def squeezed(text: bytes | str, left_out: bytes = b"") -> bytes:
    """The same as joining the words with nothing between them, and much quicker."""
    return _prepared(text).translate(_LETTERS, _SEPARATORS + left_out)


def _prepared(text: bytes | str) -> bytes:
    raw = text.encode("utf-8", "replace") if isinstance(text, str) else text
    if b"\x1b[" in raw:
        raw = re.sub(rb"\x1b\[[0-9;]{0,20}m", b"", raw)  # a terminal's colours
    if b"\\" in raw:
        raw = _BLANK_ESCAPE.sub(b" ", _BACKSLASHES.sub(rb"\\", raw))  # JSON inside JSON doubles them
        if b"\\u" in raw:
            raw = _UNICODE_ESCAPE.sub(_unescaped, raw)
    return raw if raw.isascii() else _BEYOND_ASCII.sub(lambda match: _folded(match[0]), raw)


def _unescaped(match: re.Match[bytes]) -> bytes:
    digits = match[3] or match[1] + match[2]
    return bytes.fromhex(digits.decode()).decode("utf-16-be", "replace").encode()


@lru_cache(maxsize=1 << 14)
def _folded(run: bytes) -> bytes:
    return "".join(map(_character, run.decode("utf-8", "replace"))).encode()


@lru_cache(maxsize=1 << 16)
def _character(char: str) -> str:
    if char in "\u2018\u2019\u02bc\xb4":
        return ""
    kept = []
    for part in unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", char).casefold()):
        category = unicodedata.category(part)
        if "\u3041" <= part <= "\u30ff" or "\u3400" <= part <= "\u9fff":
            kept.append(f" {part} " if category[0] == "L" else " ")  # these scripts put no space between words
        elif not ("\u0300" <= part <= "\u036f" or category == "Cf" or part == "'"):
            kept.append(part if category[0] in "LNM" else " ")
    return "".join(kept)
