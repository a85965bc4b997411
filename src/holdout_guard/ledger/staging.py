"""Stages a set's log and freeze, together with the documents that quote them."""

from collections.abc import Iterator
from contextlib import contextmanager

from holdout_guard.ledger.ledger import Ledger


@contextmanager
def staging(ledger: Ledger, *records: str) -> Iterator[list[str]]:
    """Stages the records once the body has written them. The list that it yields then holds all that was staged.

    A `once` set's documents change with its log. They are staged too, unless they had unstaged edits of the user's.
    """
    index = ledger.repository.index
    documents = set(ledger.held_out.quoted_in) if ledger.held_out.once else set()
    unedited = documents.difference(index.unstaged()) if documents else set()
    staged = list(records)
    yield staged
    ledger.stage(*records)
    ledger.refresh_if_locked()
    if unedited:
        staged += [path for path in index.unstaged() if path in unedited]
        ledger.stage(*staged)
