"""Asks ripgrep which files on disk can be left unread. It never decides that a file is at fault."""

import os
import subprocess
from collections.abc import Collection

from holdout_guard.core.files import decode
from holdout_guard.core.programs import find_program

_OPTIONS = ("--no-config", "--no-messages", "--hidden", "--glob=!.git", "--text", "--encoding=none", "--no-unicode")


def available() -> bool:
    return find_program("rg") is not None


def _shortened(needle: bytes) -> bytes:
    """Cuts UTF-16 needles to a few letters, because long ones make ripgrep give up its quickest search."""
    start = needle.find(b"\0")
    return needle if start < 0 else needle[start : start + (8 if b"\0\0\0" in needle else 6)]


def files_without(root: str, needles: Collection[bytes]) -> set[str]:
    """Files that were searched and hold no needle. One that ripgrep skips or fails on is simply not named."""
    patterns = "".join("".join(f"\\x{byte:02x}" for byte in needle) + "\n" for needle in set(map(_shortened, needles)))
    if not (program := find_program("rg")):
        return set()
    command = [program, *_OPTIONS, "--ignore-case", "--files-without-match", "--null", "-f", "-", "."]
    try:
        done = subprocess.run(command, cwd=root, input=patterns.encode(), capture_output=True)
    except OSError:
        return set()
    if done.returncode not in (0, 1, 2):
        return set()
    names = ("\0" + decode(done.stdout).replace(os.sep, "/")).replace("\0./", "\0")
    return set(names.split("\0")[1:-1])
