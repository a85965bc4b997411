"""Text as people save it: with or without a byte-order mark, in UTF-8, UTF-16 or a Windows code page."""

import codecs
from collections.abc import Iterable

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_CONTROLS = bytes(byte for byte in range(32) if byte not in b"\t\n\r\f\x1b")
_SAMPLE = 8000  # as much as git itself looks at


def _as_windows(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    stray = error.object[error.start : error.end]
    if error.encoding != "utf-8":
        return "\ufffd", error.end
    return "".join(bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in stray), error.end


# Bytes that are not UTF-8 are read as Windows-1252, one by one, so a file that mixes the two is right too.
ERRORS = "holdout-guard-windows"
codecs.register_error(ERRORS, _as_windows)


def sniff(start: bytes) -> tuple[str | None, int]:
    """The encoding that a file's first bytes suggest (None: it is not text), and the length of its mark."""
    for mark, encoding in _MARKS:
        if start.startswith(mark):
            return encoding, len(mark)
    sample = start[:_SAMPLE]
    # One stray NUL does not make a file binary.
    if b"\0" not in sample or len(sample) - len(sample.translate(None, _CONTROLS)) <= max(
        len(sample) > 8, len(sample) // 200
    ):
        return "utf-8", 0
    even, odd = sample[::2].count(0), sample[1::2].count(0)
    if max(even, odd) > len(sample) * 0.4 and min(even, odd) <= len(sample) * 0.01:
        return ("utf-16-le" if odd > even else "utf-16-be"), 0
    return None, 0


def is_text(start: bytes) -> bool:
    return sniff(start)[0] is not None


def decode_text(raw: bytes) -> str:
    """Never fails. Every line end becomes LF."""
    encoding, mark = sniff(raw)
    text = raw[mark:].decode(encoding or "utf-8", ERRORS)
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def encode_like(text: str, existing: bytes) -> bytes:
    """Text to be added to `existing`, in its encoding and with its line ends."""
    encoding = sniff(existing)[0] or "utf-8"
    if "\r\n".encode(encoding) in existing:
        text = text.replace("\n", "\r\n")
    return text.encode(encoding, "replace")


def rewritten(existing: bytes, text: str) -> bytes:
    """New content for a file, saved the way the old content was."""
    return existing[: sniff(existing)[1]] + encode_like(text, existing)


def appended(existing: bytes, lines: Iterable[str]) -> bytes:
    """The file with more lines, which start on a line of their own."""
    text = "".join(f"{line}\n" for line in lines)
    before = decode_text(existing)
    text = f"\n{text}" if text and before[-1:] not in ("", "\n") else text
    longer = existing + encode_like(text, existing)
    if b"\0" in longer and decode_text(longer) != before + text:
        # A UTF-16 file that was cut in mid-character would garble whatever follows.
        return codecs.BOM_UTF8 + (before + text).encode("utf-8", "replace")
    return longer
