"""Asks ripgrep which files on disk can be left unread. It never decides that a file is at fault."""

import os
import subprocess
from collections.abc import Collection, Iterable, Iterator, Sequence

from holdout_guard.core.files import decode
from holdout_guard.core.programs import find_program
from holdout_guard.git.process import newline_terminated, split_records

_OPTIONS = ("--no-config", "--no-messages", "--hidden", "--glob=!.git", "--encoding=none", "--no-unicode", "--no-mmap")
_LONGEST_COMMAND = 30_000  # characters, which is what Windows allows


def available() -> bool:
    return find_program("rg") is not None


def text_files_without(root: str, needles: Collection[bytes]) -> set[str]:
    """Returns the files that were searched and hold no needle. One that ripgrep skips or fails on is not named.

    It skips any file with a NUL. So the needles' UTF-16 spellings, which would halve its speed, are left out.
    """
    return _search(root, (needle for needle in needles if b"\0" not in needle), ["."])


def other_files_without(root: str, needles: Collection[bytes], paths: Iterable[str]) -> set[str]:
    """Returns those of the files, text or not, that hold no needle. It opens only regular ones: a pipe never ends."""
    regular = (path for path in paths if os.path.isfile(os.path.join(root, path)))
    shortened = [_shortened(needle) for needle in needles]
    clear: set[str] = set()
    for batch in _command_lines(regular):
        clear |= _search(root, shortened, ["--text", *batch])
    return clear


def _command_lines(paths: Iterable[str]) -> Iterator[list[str]]:
    """Yields the paths as arguments, in batches that each fit a command line."""
    batch: list[str] = []
    length = 0
    for path in paths:
        argument = f"./{path}"
        width = len(argument) + len(' ""')
        if batch and length + width > _LONGEST_COMMAND:
            yield batch
            batch = []
            length = 0
        batch.append(argument)
        length += width
    if batch:
        yield batch


def _shortened(needle: bytes) -> bytes:
    """Cuts UTF-16 and UTF-32 needles to a few letters, because long ones make ripgrep give up its quickest search."""
    start = needle.find(b"\0")
    if start < 0:
        return needle
    is_utf32 = b"\0\0\0" in needle
    length = 8 if is_utf32 else 6
    return needle[start : start + length]


def _pattern(needle: bytes) -> str:
    return "".join(f"\\x{byte:02x}" for byte in needle)


def _search(root: str, needles: Iterable[bytes], arguments: Sequence[str]) -> set[str]:
    patterns = newline_terminated(map(_pattern, sorted(set(needles))))
    program = find_program("rg")
    if not patterns or not program:
        return set()
    command = [program, *_OPTIONS, "--ignore-case", "--files-without-match", "--null", "-f", "-", *arguments]
    try:
        done = subprocess.run(command, cwd=root, input=patterns, capture_output=True)
    except OSError:
        return set()
    if done.returncode not in (0, 1, 2):  # 2 means that some file could not be read.
        return set()
    names = split_records(decode(done.stdout).replace(os.sep, "/"))
    return {name.removeprefix("./") for name in names}
