"""Check the change that a GitHub Actions run is about.

It takes the commits from the run's event, checks them and the head's whole
tree, and checks that the owners approved. It writes annotations and the step
summary. It needs the whole history (`fetch-depth: 0`) and GITHUB_TOKEN.
"""

import json
import os
from argparse import ArgumentParser, Namespace

from holdout_guard.cli.commands.check import add_report_options
from holdout_guard.cli.output.actions import summary, unchecked_summary
from holdout_guard.cli.output.sarif import sarif
from holdout_guard.cli.reporting import attempt, scope, show
from holdout_guard.core.errors import UsageError
from holdout_guard.core.finding import Report
from holdout_guard.git.repository import Repository
from holdout_guard.github.events import WorkflowRun, read_event


def configure(parser: ArgumentParser) -> None:
    add_report_options(parser, "github")
    parser.add_argument("--sarif", metavar="FILE", help="also write the findings to FILE, as SARIF")


def run(arguments: Namespace) -> int:
    try:
        report = attempt(lambda: _check(arguments))
    except UsageError as error:
        _add_to_summary(unchecked_summary(str(error)))
        raise
    code = show(report, arguments.format, scope(report))
    _add_to_summary(summary(report, scope(report)))
    if arguments.sarif:
        with open(arguments.sarif, "w", encoding="utf-8") as file:
            json.dump(sarif(report), file)
    return code


def _check(arguments: Namespace) -> Report:
    name, event = read_event()
    with Repository() as repository:
        return WorkflowRun(repository, name, event, arguments.rule).report()


def _add_to_summary(text: str) -> None:
    if path := os.environ.get("GITHUB_STEP_SUMMARY"):
        with open(path, "a", encoding="utf-8") as file:
            file.write(text)
