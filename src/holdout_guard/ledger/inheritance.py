"""Tells whether a set is older than its record, in which case nobody knows how it was used."""

from holdout_guard.ledger.ledger import Ledger


def is_inherited(ledger: Ledger) -> bool:
    """Says whether the set was committed before the log was. A first freeze records the answer."""
    first_freeze = ledger.log().first_freeze
    recorded = first_freeze.fields.get("inherited") if first_freeze else None
    if isinstance(recorded, bool):
        return recorded
    repository, held_out = ledger.repository, ledger.held_out
    if repository.head is None:
        return False
    log_added = repository.commits.first_to_touch(held_out.log, repository.head)
    if log_added in repository.shallow:
        return True  # A shallow clone cannot show what came before.
    before_log = repository.commits.parents(log_added) if log_added else [repository.head]
    return any(ledger.policy.has_set(held_out, repository.tree(commit)) for commit in before_log)
