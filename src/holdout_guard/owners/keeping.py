"""Keeps CODEOWNERS right when a command adds guarded files."""

from collections.abc import Sequence

from holdout_guard.core.policy import Policy
from holdout_guard.git.repository import Repository
from holdout_guard.git.transaction import Transaction
from holdout_guard.owners.codeowners import LOCATIONS, CodeOwners
from holdout_guard.owners.ownership import owned
from holdout_guard.record.log import Log


def give_to_owners(
    repository: Repository, policy: Policy, transaction: Transaction, new_files: Sequence[str] = ()
) -> list[str]:
    """Adds the lines that are missing. Returns the file's path if it changed."""
    tree = repository.index_tree()
    path = CodeOwners.in_force(tree).path or LOCATIONS[0]
    raw = repository.disk.read(path) or tree.read(path) or b""
    live = [held_out for held_out in policy.sets.values() if not Log.parse(tree.read(held_out.log)).ended]
    if (content := owned(policy, live, tree, path, raw, new_files)) == raw:
        return []
    transaction.write(repository.disk.writable_path(path), content)
    return [path]
