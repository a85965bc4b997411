"""husky 9 rewrites its hooks folder on every `npm install`, so we go into the scripts that those hooks run."""

import os

from holdout_guard.core.errors import Refused
from holdout_guard.core.files import encode
from holdout_guard.git.transaction import Transaction
from holdout_guard.install.blocks import has_block, with_block, without_blocks
from holdout_guard.install.scripts import is_executable, script


def scripts_folder(hooks_folder: str) -> str | None:
    """Returns the folder of the user's scripts, if husky manages these hooks."""
    parent, name = os.path.split(hooks_folder)
    is_huskys = os.path.basename(parent) == ".husky" or os.path.isfile(os.path.join(hooks_folder, "h"))
    return parent if name == "_" and is_huskys else None


def install(transaction: Transaction, path: str) -> None:
    """Puts our block first in one of the user's scripts, after any `#!` line."""
    if os.path.islink(path):
        raise Refused(f"{path} is a symbolic link: make it a script that runs the link's target, and try again")
    text = without_blocks(path)
    start = 0
    if text and text.startswith("#!"):
        start = len(text.partition("\n")[0]) + 1
    transaction.write(path, encode(with_block(text, script("husky", os.path.basename(path)), start)))


def fault(hooks_folder: str, name: str) -> str | None:
    """Returns why husky would not run our block for this hook."""
    if not has_block(os.path.join(os.path.dirname(hooks_folder), name)):
        return "is run by husky without holdout-guard"
    if not is_executable(os.path.join(hooks_folder, name)):
        return "waits for husky to be set up in this work tree (`npx husky`)"
    return None
