"""Check the repository against its policy.

With no option: everything as it is now, uncommitted edits and new files included, and the log's history.
"""

from argparse import ArgumentParser, Namespace

from holdout_guard.check import changes, engine
from holdout_guard.cli.arguments import add_format
from holdout_guard.cli.opening import open_repository
from holdout_guard.cli.reporting import attempt, scope, show
from holdout_guard.core.errors import UsageError
from holdout_guard.core.finding import Report
from holdout_guard.rules import RULES


def configure(parser: ArgumentParser) -> None:
    what = parser.add_mutually_exclusive_group()
    what.add_argument("--staged", action="store_true", help="the commit about to be made")
    what.add_argument("--range", metavar="A..B", help="B replacing A, as on a push; A...B starts at their merge base")
    what.add_argument("--at", metavar="REV", help="that commit's whole tree, and the log's history")
    add_report_options(parser, "text")


def add_report_options(parser: ArgumentParser, default: str) -> None:
    about = f"only this rule; repeatable ({', '.join(RULES)})"
    parser.add_argument("--rule", action="append", default=[], choices=RULES, metavar="NAME", help=about)
    add_format(parser, "github", "sarif", default=default)


def run(arguments: Namespace) -> int:
    if "approval" in arguments.rule:
        raise UsageError("only `holdout-guard ci` can check approval, since it takes a pull request's reviews")
    report = attempt(lambda: _check(arguments))
    kind = "staged file" if arguments.staged else "changed file" if arguments.range else "file"
    return show(report, arguments.format, scope(report, kind))


def _check(arguments: Namespace) -> Report:
    with open_repository() as repository:
        if arguments.staged:
            change = changes.staged(repository)
        elif arguments.range is not None:
            change = changes.from_range(repository, arguments.range)
        elif arguments.at is not None:
            change = changes.at(repository, repository.resolve(arguments.at))
        else:
            change = changes.worktree(repository, all_needed=any(RULES[name].scans for name in arguments.rule or RULES))
        return engine.check(change, arguments.rule)
