"""Append the lines that a log has lost, say why they were lost, and stage the log."""

from argparse import ArgumentParser, Namespace

from holdout_guard.cli.commands.log.appending import add_set_and_reason, ledger_and_reason
from holdout_guard.cli.output.terminal import say
from holdout_guard.core.wording import plural
from holdout_guard.ledger.repair import repair


def configure(parser: ArgumentParser) -> None:
    add_set_and_reason(parser, "why the lines were lost")
    about = "also take lines from this commit, such as a tip that a force-push replaced; repeatable"
    parser.add_argument("--from", dest="sources", action="append", default=[], metavar="REV", help=about)


def run(arguments: Namespace) -> int:
    with ledger_and_reason(arguments, "repair") as (ledger, reason):
        restored, gap = repair(ledger, reason, arguments.sources)
    say(f"Appended {plural(restored, 'lost line')} and your reason to {ledger.held_out.log}, and staged it.")
    if gap:
        say(f"Older breaks could not be sought: {gap}")
        return 3
    return 0
