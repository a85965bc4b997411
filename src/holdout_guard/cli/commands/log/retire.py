"""Stop guarding a set. Its log stays."""

from argparse import ArgumentParser, Namespace

from holdout_guard.cli.commands.log.appending import add_set_and_reason, ledger_and_reason, say_logged


def configure(parser: ArgumentParser) -> None:
    add_set_and_reason(parser, "why it is no longer used")


def run(arguments: Namespace) -> int:
    with ledger_and_reason(arguments, "retire") as (ledger, reason):
        ledger.append(ledger.entry("retire", reason=reason))
        say_logged(ledger)
    return 0
