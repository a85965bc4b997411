"""Release the frozen system files, or with --data the data too, until the next freeze. Meanwhile `run` refuses."""

from argparse import ArgumentParser, Namespace

from holdout_guard.cli.arguments import add_reason, add_set
from holdout_guard.cli.opening import open_repository
from holdout_guard.cli.output.terminal import say
from holdout_guard.ledger.freezing import thaw
from holdout_guard.ledger.opening import open_ledger


def configure(parser: ArgumentParser) -> None:
    add_set(parser)
    add_reason(parser)
    parser.add_argument("--data", action="store_true", help="release the set's own files as well")


def run(arguments: Namespace) -> int:
    with open_repository() as repository:
        say(*thaw(open_ledger(repository, arguments.set), arguments.reason, data=arguments.data))
    return 0
