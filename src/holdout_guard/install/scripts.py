"""The scripts that we install, and the marked blocks that we keep in other people's files."""

import os
import re
import textwrap

from holdout_guard.core.errors import Refused
from holdout_guard.core.files import decode, encode, read_file
from holdout_guard.core.resources import resource_text
from holdout_guard.git.repository import Repository
from holdout_guard.git.transaction import Transaction

EXECUTABLE = 0o755
_MARK = "# Written by `holdout-guard install`"
_BEGIN, _END = "# >>> holdout-guard", "# <<< holdout-guard"
# The closing line records any side effect of adding the block, so that removing it restores the same bytes.
_NEW_FILE, _NEW_BREAK = " (made this file)", " (ended the line before)"
_BLOCK = re.compile(rf"^ *{_BEGIN}\r?\n(?:(?! *{_BEGIN}).*\n)*? *{_END}(.*)\n?", re.MULTILINE)


def script(name: str, hook: str = "") -> str:
    find_tool = resource_text("hooks/find-tool.sh").rstrip("\n")
    return resource_text(f"hooks/{name}.sh").replace("@FIND_TOOL@", find_tool).replace("@HOOK@", hook)


def read_text(path: str) -> str:
    """Empty for anything but a file."""
    return decode(read_file(path) or b"") if os.path.isfile(path) else ""


def is_ours(path: str) -> bool:
    return read_text(path).partition("\n")[2].startswith(_MARK)


def is_executable(path: str) -> bool:
    return os.path.isfile(path) and os.access(path, os.X_OK)


def write_script(transaction: Transaction, path: str, name: str, hook: str = "") -> None:
    transaction.write(path, encode(script(name, hook)), EXECUTABLE)


def shown(repository: Repository, path: str) -> str:
    """From the repository's root, if it lies below."""
    return path.removeprefix(os.path.join(repository.root, "")).replace(os.sep, "/")


def has_block(text: str) -> bool:
    return _BLOCK.search(text) is not None


def without_blocks(path: str) -> str | None:
    """The file as it was before we added to it; None if there was none."""
    if not os.path.exists(path):
        return None
    text, made = read_text(path), False
    for match in reversed(list(_BLOCK.finditer(text))):
        before, after = text[: match.start()], text[match.end() :]
        made = made or match[1].startswith(_NEW_FILE)
        text = before.removesuffix("\n") if match[1].startswith(_NEW_BREAK) and not after else before + after
    if re.search(rf"^ *({_BEGIN}|{_END})", text, re.MULTILINE):
        raise Refused(f"{path} holds half of a holdout-guard block: delete what is left of it, and try again")
    return None if made and not text else text


def with_block(text: str | None, body: str, at: int | None = None, indent: int = 0) -> str:
    """`at` is the offset of a line's start; the default is the end."""
    before, after = (text or "", "") if at is None else ((text or "")[:at], (text or "")[at:])
    note = _NEW_FILE if text is None else ""
    if before and not before.endswith("\n"):
        before, note = before + "\n", _NEW_BREAK
    return before + textwrap.indent(f"{_BEGIN}\n{body}{_END}{note}\n", " " * indent) + after


def append_block(transaction: Transaction, path: str, body: str) -> None:
    """Puts the block last, because in git's attribute and ignore files the last matching line wins."""
    transaction.write(os.path.realpath(path), encode(with_block(without_blocks(path), body)))


def exact_pattern(path: str) -> str:
    """The pattern of an attributes or ignore file that matches this path alone."""
    return "/" + re.sub(r"[\\*?\[]", r"\\\g<0>", path)


def remove_blocks(transaction: Transaction, path: str) -> bool:
    if not has_block(read_text(path)):
        return False
    rest = without_blocks(path)
    if rest is None:
        transaction.remove(os.path.realpath(path))
    else:
        transaction.write(os.path.realpath(path), encode(rest))
    return True
