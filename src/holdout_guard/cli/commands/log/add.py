"""Own up to a read that was taken outside the runner. It is charged to the budget."""

from argparse import ArgumentParser, Namespace

from holdout_guard.cli.commands.log.appending import add_set_and_reason, ledger_and_reason, say_logged
from holdout_guard.cli.output.terminal import tell
from holdout_guard.ledger.manual_entries import own_up
from holdout_guard.ledger.sharing import share


def configure(parser: ArgumentParser) -> None:
    add_set_and_reason(parser, "why the set was read")
    parser.add_argument("--at", metavar="DATE", help="when the read was taken; default: now")
    parser.add_argument("--subject", metavar="TEXT", help="what was scored")


def run(arguments: Namespace) -> int:
    with ledger_and_reason(arguments, "add") as (ledger, reason):
        own_up(ledger, reason, arguments.at, arguments.subject)
        tell(share(ledger))
        say_logged(ledger)
    return 0
