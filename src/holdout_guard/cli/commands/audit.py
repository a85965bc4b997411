"""Say what history shows of a set: copies, references, edits and lost log lines, on every branch and tag."""

import sys
import textwrap
from argparse import ArgumentParser, Namespace

from holdout_guard.cli.arguments import add_format, add_sets
from holdout_guard.cli.opening import open_repository
from holdout_guard.cli.output.terminal import progress_bar, say
from holdout_guard.cli.output.text import write_findings
from holdout_guard.cli.reporting import attempt, scope, show
from holdout_guard.core.finding import Report
from holdout_guard.ledger.opening import choose_set, working_policy
from holdout_guard.standing.audit import Audit


def configure(parser: ArgumentParser) -> None:
    add_sets(parser)
    add_format(parser)


def run(arguments: Namespace) -> int:
    report = attempt(lambda: _audit(arguments.set))
    if arguments.format == "json":
        return show(report, "json", "")
    write_findings(report, sys.stdout)
    say(f"Examined {scope(report, 'version of a file', 'versions of files')}.")
    for verdict in report.notes:
        say("", textwrap.fill(verdict, 100))
    return report.exit_code


def _audit(name: str | None) -> Report:
    with open_repository() as repository, progress_bar("Reading history") as progress:
        policy = working_policy(repository)
        wants_all = name is None and bool(policy.sets)
        sets = list(policy.sets.values()) if wants_all else [choose_set(policy, name)]
        return Audit(repository, policy, sets).report(progress)
