"""Show each set's standing, budget and score. Reads on other branches and in the journal count too."""

from argparse import ArgumentParser, Namespace

from holdout_guard.cli.arguments import add_format, add_set
from holdout_guard.cli.opening import open_repository
from holdout_guard.cli.output.json_report import print_json
from holdout_guard.cli.output.status import hooks_warning, status_data, status_lines
from holdout_guard.cli.output.terminal import say
from holdout_guard.ledger.opening import open_ledgers
from holdout_guard.standing.standing import Standing
from holdout_guard.vault.hiding import keep_hidden


def configure(parser: ArgumentParser) -> None:
    add_set(parser)
    add_format(parser)


def run(arguments: Namespace) -> int:
    with open_repository() as repository:
        standings = [Standing(ledger) for ledger in open_ledgers(repository, arguments.set)]
        warnings = [warning for standing in standings for warning in keep_hidden(standing.ledger)]
        warning = hooks_warning(repository)
        if arguments.format == "json":
            print_json({"sets": {s.held_out.name: status_data(s) for s in standings}, "hooks": warning is None})
        else:
            say("\n\n".join("\n".join(status_lines(s)) for s in standings) or "The policy has no held-out set.")
            say(*(f"\nWarning: {text}" for text in (*warnings, warning) if text))
    return 0
