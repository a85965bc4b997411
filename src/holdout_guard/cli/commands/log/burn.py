"""Say that a set has steered a choice. From now on it is a dev set."""

from argparse import ArgumentParser, Namespace

from holdout_guard.cli.commands.log.appending import add_set_and_reason, ledger_and_reason, say_logged
from holdout_guard.cli.output.terminal import tell
from holdout_guard.ledger.sharing import share


def configure(parser: ArgumentParser) -> None:
    add_set_and_reason(parser, "what it steered")


def run(arguments: Namespace) -> int:
    with ledger_and_reason(arguments, "burn") as (ledger, reason):
        ledger.append(ledger.entry("burn", reason=reason))
        tell(share(ledger))
        say_logged(ledger)
    return 0
