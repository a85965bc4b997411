"""Say why a rule exists, and how to satisfy it. With no RULE, list them all."""

from argparse import ArgumentParser, Namespace

from holdout_guard.cli.output.terminal import say, table
from holdout_guard.rules import RULES


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("rule", nargs="?", type=str.lower, choices=RULES, metavar="RULE", help=", ".join(RULES))


def run(arguments: Namespace) -> int:
    if arguments.rule:
        say(f"{arguments.rule}: {RULES[arguments.rule].explanation}")
    else:
        say(*table([[rule.name, rule.why] for rule in RULES.values()]), "", "More: holdout-guard explain RULE")
    return 0
