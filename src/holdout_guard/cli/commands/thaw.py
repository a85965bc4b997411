"""Release the frozen system files, or with --data the data too, until the next freeze.

Meanwhile `run` refuses.
"""

from argparse import ArgumentParser, Namespace

from holdout_guard.cli.arguments import add_reason, add_set
from holdout_guard.cli.opening import open_repository
from holdout_guard.cli.output.terminal import say
from holdout_guard.core.wording import listing
from holdout_guard.ledger.ledger import need_reason
from holdout_guard.ledger.manual_entries import thaw
from holdout_guard.ledger.opening import open_ledger


def configure(parser: ArgumentParser) -> None:
    add_set(parser)
    add_reason(parser)
    parser.add_argument("--data", action="store_true", help="release the set's own files as well")


def run(arguments: Namespace) -> int:
    with open_repository() as repository:
        ledger = open_ledger(repository, arguments.set)
        staged = thaw(ledger, need_reason(arguments.reason, "A thaw"), data=arguments.data)
    what = "the data and the system" if arguments.data else "the system, but not the data,"
    say(f'Thawed {what} of "{ledger.held_out.name}", and staged {listing(staged)}.')
    say(f'The set cannot be read until the next freeze: {ledger.command("freeze")} --reason "..."')
    return 0
