"""What a tool call would do, in the few terms that the verdict needs. Paths are absolute, with forward slashes."""

import os
import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

_PATCHED = r"(?m)^\*\*\* (?:(?:Update|Add|Delete) File|Move to): *(.+?)\s*$"


class Verb(Enum):
    READ = auto()  # a file, each match of a glob, or all of a folder
    LIST = auto()  # the names that match a glob
    SEARCH = auto()  # a folder, where `detail` may be a glob for its files
    IMPORT = auto()  # a program, from inline code
    START = auto()  # a program, or a harness's task
    CHANGE = auto()  # a file, or each match of a glob
    REMOVE = auto()  # the same, or all of a folder
    SHOW_IN_RUN = auto()  # a read under `run`, by a command that scores nothing
    READ_AS_TEXT = auto()  # by git, from any commit and whatever its attributes say
    # For these, the path is the working folder, and `detail` says how.
    SKIP_HOOKS = auto()
    DECIDE = auto()  # what is a person's to decide
    UNHIDE = auto()
    ASK_GIT = auto()  # for a patch or a search, which may be of any commit
    TAKE_KEY = auto()


class Sweep(NamedTuple):
    """What a call prints or copies of the files that it comes across, where it does not name them."""

    patterns: tuple[str, ...] = ("",)  # It prints the lines that match one of these regular expressions.
    is_recursive: bool = True
    excluded: tuple[str, ...] = ()  # globs
    obeys_ignore_files: bool = False


class Action(NamedTuple):
    verb: Verb
    path: str
    detail: str = ""
    sweep: Sweep | None = None


def absolute(folder: str, path: str) -> str:
    """No file's name has a NUL or half a character, and an error over one would let the rest of the call through."""
    path = path.replace("\0", "").encode(errors="replace").decode()
    if re.match("[A-Za-z]:", folder):  # Git Bash writes `C:/project` as `/c/project`.
        path = re.sub("^/([A-Za-z])(/|$)", lambda drive: f"{drive[1].upper()}:/", path)
    return os.path.normpath(os.path.join(folder, os.path.expanduser(path))).replace(os.sep, "/")


def alternatives(word: str) -> list[str]:
    """What `{a,b}` expands to, in a shell and in a search's glob. A long product is cut short."""
    before, opened, rest = word.partition("{")
    inside, closed, after = rest.partition("}")
    if not opened or not closed or "," not in inside or word.count("{") > 4:
        return [word]
    return [before + one + tail for one in inside.split(",")[:16] for tail in alternatives(after)][:64]


def patch_actions(patch: str, folder: str) -> Iterator[Action]:
    return (Action(Verb.CHANGE, absolute(folder, path)) for path in re.findall(_PATCHED, patch))
