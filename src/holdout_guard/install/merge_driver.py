"""The merge driver that joins two branches' read logs."""

from collections.abc import Iterable

from holdout_guard.git.patterns import attribute_pattern, attributes_file
from holdout_guard.git.repository import Repository
from holdout_guard.git.transaction import Transaction
from holdout_guard.install.blocks import append_block, remove_blocks
from holdout_guard.install.scripts import is_ours, write_script

_NAME = "holdout-guard"
_KEY = f"merge.{_NAME}.driver"
_SCRIPT = "merge-driver"
_COMMAND = f'sh "$(git rev-parse --git-common-dir)/holdout-guard/{_SCRIPT}" log merge %O %A %B %P'
_USUAL_LOG = "READS.log"


def install(repository: Repository, logs: Iterable[str], transaction: Transaction) -> None:
    write_script(transaction, repository.private_path(_SCRIPT), _SCRIPT)
    transaction.set_config(repository, _KEY, _COMMAND)
    patterns = [_USUAL_LOG, *map(attribute_pattern, sorted(set(logs)))]
    body = "".join(f"{pattern} merge={_NAME}\n" for pattern in patterns)
    append_block(transaction, attributes_file(repository.common_dir), body)


def uninstall(repository: Repository, transaction: Transaction) -> bool:
    """Removes the driver, and returns whether any of it was there."""
    found = remove_blocks(transaction, attributes_file(repository.common_dir))
    transaction.set_config(repository, _KEY, None)
    if is_ours(repository.private_path(_SCRIPT)):
        transaction.remove(repository.private_path(_SCRIPT))
        found = True
    return found


def driver_faults(repository: Repository, logs: Iterable[str]) -> list[str]:
    """Returns a phrase for each reason why git would not merge these logs with our driver."""
    faults = []
    if repository.config.get(_KEY) != _COMMAND or not is_ours(repository.private_path(_SCRIPT)):
        faults.append("the log's merge driver is not installed")
    drivers = repository.index.attribute("merge", sorted(set(logs)) or [_USUAL_LOG])
    for log, driver in drivers.items():
        if driver != _NAME:
            faults.append(f"{log} is not given to the merge driver")
    return faults
