"""Take a set's data out of this work tree, so that only `run` brings it back.

It uses a sparse checkout, on top of any that you have. Git still holds the data.
"""

from argparse import ArgumentParser, Namespace

from holdout_guard.cli.arguments import add_set
from holdout_guard.cli.opening import open_repository
from holdout_guard.cli.output.terminal import say, tell
from holdout_guard.ledger.opening import open_ledger
from holdout_guard.vault.hiding import hide


def configure(parser: ArgumentParser) -> None:
    add_set(parser)


def run(arguments: Namespace) -> int:
    with open_repository() as repository:
        ledger = open_ledger(repository, arguments.set)
        notices = hide(ledger)
    say(f'Hid "{ledger.held_out.name}" in this work tree. `run` brings it back for the length of a read.')
    tell(notices)
    return 0
