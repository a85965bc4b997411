"""The shell scripts that we install, which are made from the templates in `hooks/`."""

import os

from holdout_guard.core.files import decode, encode, read_file
from holdout_guard.core.resources import resource_text
from holdout_guard.git.repository import Repository
from holdout_guard.git.transaction import Transaction

_EXECUTABLE = 0o755
_MARK = "# Written by `holdout-guard install`"


def script(template: str, hook: str = "") -> str:
    find_tool = resource_text("hooks/find-tool.sh").rstrip("\n")
    return resource_text(f"hooks/{template}.sh").replace("@FIND_TOOL@", find_tool).replace("@HOOK@", hook)


def write_script(transaction: Transaction, path: str, template: str, hook: str = "") -> None:
    transaction.write(path, encode(script(template, hook)), _EXECUTABLE)


def is_ours(path: str) -> bool:
    """Says whether a script has our mark on its second line, as those of every release do."""
    _, _, after_first_line = read_text(path).partition("\n")
    return after_first_line.startswith(_MARK)


def is_executable(path: str) -> bool:
    return os.path.isfile(path) and os.access(path, os.X_OK)


def read_text(path: str) -> str:
    """Returns a file's text, or an empty text for anything but a file."""
    return decode(read_file(path) or b"") if os.path.isfile(path) else ""


def shown(repository: Repository, path: str) -> str:
    """Returns a path as a message gives it: from the repository's root, if it lies below that."""
    return path.removeprefix(os.path.join(repository.root, "")).replace(os.sep, "/")
