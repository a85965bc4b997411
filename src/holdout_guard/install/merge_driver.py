"""The merge driver that joins two branches' read logs."""

import os
import re
from collections.abc import Iterable

from holdout_guard.git.repository import Repository
from holdout_guard.git.transaction import Transaction
from holdout_guard.install.scripts import append_block, exact_pattern, is_ours, remove_blocks, write_script

_NAME = "holdout-guard"
_KEY = f"merge.{_NAME}.driver"
_SCRIPT = "merge-driver"
_COMMAND = f'sh "$(git rev-parse --git-common-dir)/holdout-guard/{_SCRIPT}" log merge %O %A %B %P'
_USUAL_LOG = "READS.log"


def install(repository: Repository, logs: Iterable[str], transaction: Transaction) -> None:
    write_script(transaction, repository.private_path(_SCRIPT), _SCRIPT)
    transaction.set_config(repository, _KEY, _COMMAND)
    patterns = [_USUAL_LOG, *(_pattern(log) for log in sorted(set(logs)))]
    body = "".join(f"{pattern} merge={_NAME}\n" for pattern in patterns)
    append_block(transaction, _attributes(repository), body)


def uninstall(repository: Repository, transaction: Transaction) -> bool:
    found = remove_blocks(transaction, _attributes(repository))
    transaction.set_config(repository, _KEY, None)
    if is_ours(repository.private_path(_SCRIPT)):
        transaction.remove(repository.private_path(_SCRIPT))
        found = True
    return found


def driver_faults(repository: Repository, logs: Iterable[str]) -> list[str]:
    faults = []
    if repository.config.get(_KEY) != _COMMAND or not is_ours(repository.private_path(_SCRIPT)):
        faults.append("the log's merge driver is not installed")
    drivers = repository.index.attribute("merge", sorted(set(logs)) or [_USUAL_LOG]).items()
    return faults + [f"{log} is not given to the merge driver" for log, driver in drivers if driver != _NAME]


def _attributes(repository: Repository) -> str:
    return os.path.join(repository.common_dir, "info", "attributes")


def _pattern(path: str) -> str:
    """Git undoes C quoting first, and then reads what is left as a glob."""
    glob = exact_pattern(path)
    quoted = re.sub(r'["\\\x00-\x1f]', lambda match: f"\\{ord(match[0]):03o}", glob)
    return glob if quoted == glob and " " not in glob else f'"{quoted}"'
