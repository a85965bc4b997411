"""Add a remark to the log. With --drop, excuse deleting a result file."""

from argparse import ArgumentParser, Namespace

from holdout_guard.cli.arguments import from_root
from holdout_guard.cli.commands.log.appending import add_set_and_reason, ledger_and_reason, say_logged
from holdout_guard.ledger.manual_entries import note


def configure(parser: ArgumentParser) -> None:
    add_set_and_reason(parser, "the remark")
    about = "a result file that may be deleted; repeatable"
    parser.add_argument("--drop", action="append", default=[], metavar="FILE", help=about)


def run(arguments: Namespace) -> int:
    with ledger_and_reason(arguments, "note") as (ledger, reason):
        note(ledger, reason, [from_root(ledger.repository, file) for file in arguments.drop])
        say_logged(ledger)
    return 0
