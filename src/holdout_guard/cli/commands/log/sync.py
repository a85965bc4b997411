"""Bring in the reads that only the journal or another branch has.

The score of a read from another branch is quoted only once that branch is merged.
"""

from argparse import ArgumentParser, Namespace

from holdout_guard.cli.arguments import add_sets
from holdout_guard.cli.opening import open_repository
from holdout_guard.cli.output.terminal import say, tell
from holdout_guard.core.wording import plural
from holdout_guard.ledger.opening import open_ledgers
from holdout_guard.ledger.sync import Synced, fetch_shared_reads, sync


def configure(parser: ArgumentParser) -> None:
    add_sets(parser)


def run(arguments: Namespace) -> int:
    with open_repository() as repository:
        ledgers = open_ledgers(repository, arguments.set)
        if ledgers:
            tell(fetch_shared_reads(ledgers[0]))  # One branch holds the reads of every set.
        for ledger in ledgers:
            _say_synced(ledger.held_out.log, sync(ledger))
    return 0


def _say_synced(path: str, synced: Synced) -> None:
    if not synced.entries:
        say(f"{path} has every known read.")
        return
    say(f"Appended {plural(synced.entries, 'entry', 'entries')} to {path}: commit it.")
    if synced.unmerged_reads:
        reads = plural(synced.unmerged_reads, "read")
        say(f"The score of {reads} will be quoted only once the code that was scored is merged.")
