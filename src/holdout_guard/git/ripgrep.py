"""Asks ripgrep which files on disk can be left unread. It never decides that a file is at fault."""

import os
import subprocess
from collections.abc import Collection, Iterable, Sequence

from holdout_guard.core.files import decode
from holdout_guard.core.programs import find_program

_OPTIONS = ("--no-config", "--no-messages", "--hidden", "--glob=!.git", "--encoding=none", "--no-unicode", "--no-mmap")
_LONGEST_COMMAND = 30_000  # characters, which is what Windows allows


def available() -> bool:
    return find_program("rg") is not None


def text_files_without(root: str, needles: Collection[bytes]) -> set[str]:
    """Files that were searched and hold no needle. One that ripgrep skips or fails on is simply not named.

    It skips any file with a NUL. So the needles' UTF-16 spellings, which would halve its speed, are left out.
    """
    return _search(root, (needle for needle in needles if b"\0" not in needle), ["."])


def other_files_without(root: str, needles: Collection[bytes], paths: Iterable[str]) -> set[str]:
    """The same for these files, whatever they hold. Only regular files are named, since a pipe would never end."""
    batches: list[list[str]] = []
    room = 0
    for path in (path for path in paths if os.path.isfile(os.path.join(root, path))):
        if (room := room - len(path) - 5) < 0:
            batches.append([])
            room = _LONGEST_COMMAND - len(path)
        batches[-1].append(f"./{path}")
    return set().union(*(_search(root, map(_shortened, needles), ["--text", *batch]) for batch in batches))


def _shortened(needle: bytes) -> bytes:
    """Cuts UTF-16 needles to a few letters, because long ones make ripgrep give up its quickest search."""
    start = needle.find(b"\0")
    return needle if start < 0 else needle[start : start + (8 if b"\0\0\0" in needle else 6)]


def _search(root: str, needles: Iterable[bytes], arguments: Sequence[str]) -> set[str]:
    patterns = "".join("".join(f"\\x{byte:02x}" for byte in needle) + "\n" for needle in sorted(set(needles)))
    if not patterns or not (program := find_program("rg")):
        return set()
    command = [program, *_OPTIONS, "--ignore-case", "--files-without-match", "--null", "-f", "-", *arguments]
    try:
        done = subprocess.run(command, cwd=root, input=patterns.encode(), capture_output=True)
    except OSError:
        return set()
    if done.returncode not in (0, 1, 2):
        return set()
    names = ("\0" + decode(done.stdout).replace(os.sep, "/")).replace("\0./", "\0")
    return set(names.split("\0")[1:-1])
