"""Bring a hidden set back into this work tree.

That is logged as a read, and is never refused for the budget.
"""

from argparse import ArgumentParser, Namespace

from holdout_guard.cli.arguments import add_reason, add_set
from holdout_guard.cli.opening import open_repository
from holdout_guard.cli.output.terminal import say, tell
from holdout_guard.ledger.ledger import need_reason
from holdout_guard.ledger.opening import open_ledger
from holdout_guard.ledger.sharing import share
from holdout_guard.standing.standing import Standing
from holdout_guard.vault.hiding import unhide


def configure(parser: ArgumentParser) -> None:
    add_set(parser)
    add_reason(parser)


def run(arguments: Namespace) -> int:
    with open_repository() as repository:
        ledger = open_ledger(repository, arguments.set)
        name = ledger.held_out.name
        reason = need_reason(arguments.reason, "unhide is a read, so it")
        if unhide(ledger, reason):
            say(f'"{name}" is back in the work tree, and the read is logged: {Standing(ledger).reads_left}.')
            tell(share(ledger))
        else:
            say(f'"{name}" is not hidden, so nothing was done or charged.')
    return 0
