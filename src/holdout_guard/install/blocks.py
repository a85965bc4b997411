"""The marked blocks of lines that we keep in other people's files, and can take out again without a trace."""

import os
import re
import textwrap

from holdout_guard.core.errors import Refused
from holdout_guard.core.files import encode
from holdout_guard.git.transaction import Transaction
from holdout_guard.install.scripts import read_text

_BEGIN = "# >>> holdout-guard"
_END = "# <<< holdout-guard"
# The closing line notes any side effect of adding the block, so that removing it restores the same bytes.
_MADE_FILE = " (made this file)"
_ENDED_LINE = " (ended the line before)"
_BLOCK = re.compile(rf"^ *{_BEGIN}\r?\n(?:(?! *{_BEGIN}).*\n)*? *{_END}(?P<note>.*)\n?", re.MULTILINE)


def has_block(path: str) -> bool:
    return _BLOCK.search(read_text(path)) is not None


def without_blocks(path: str) -> str | None:
    """Returns the file's text as it was before we added to it, or None if there was no such file."""
    if not os.path.exists(path):
        return None
    text = read_text(path)
    blocks = list(_BLOCK.finditer(text))
    for block in reversed(blocks):
        before, after = text[: block.start()], text[block.end() :]
        if block["note"].startswith(_ENDED_LINE) and not after:
            before = before.removesuffix("\n")
        text = before + after
    if re.search(rf"^ *({_BEGIN}|{_END})", text, re.MULTILINE):
        raise Refused(f"{path} holds half of a holdout-guard block: delete what is left of it, and try again")
    if not text and any(block["note"].startswith(_MADE_FILE) for block in blocks):
        return None
    return text


def with_block(text: str | None, body: str, at: int | None = None, indent: int = 0) -> str:
    """Returns the text, which is None for a new file, with a block at the end or at the line that starts at `at`."""
    note = ""
    if text is None:
        text = ""
        note = _MADE_FILE
    if at is None:
        at = len(text)
    before, after = text[:at], text[at:]
    if before and not before.endswith("\n"):
        before += "\n"
        note = _ENDED_LINE
    return before + textwrap.indent(f"{_BEGIN}\n{body}{_END}{note}\n", " " * indent) + after


def append_block(transaction: Transaction, path: str, body: str) -> None:
    """Puts the block last, because in git's attribute and ignore files the last matching line wins."""
    transaction.write(os.path.realpath(path), encode(with_block(without_blocks(path), body)))


def remove_blocks(transaction: Transaction, path: str) -> bool:
    """Takes our blocks out of a file, and returns whether it had any."""
    if not has_block(path):
        return False
    rest = without_blocks(path)
    if rest is None:
        transaction.remove(os.path.realpath(path))
    else:
        transaction.write(os.path.realpath(path), encode(rest))
    return True
