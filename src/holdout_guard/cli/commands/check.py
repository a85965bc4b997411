"""Check the repository against its policy.

With no option: everything as it is now, uncommitted edits and new files included, and the log's history.
"""

from argparse import ArgumentParser, Namespace

from holdout_guard.check import changes, engine
from holdout_guard.cli.arguments import add_format
from holdout_guard.cli.opening import open_repository
from holdout_guard.cli.reporting import attempt, scope, show
from holdout_guard.core.change import Change
from holdout_guard.core.errors import UsageError
from holdout_guard.core.finding import Report
from holdout_guard.git.repository import Repository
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
    return show(report, arguments.format, scope(report, _kind_of_file(arguments)))


def _check(arguments: Namespace) -> Report:
    with open_repository() as repository:
        return engine.check(_change(repository, arguments), arguments.rule)


def _change(repository: Repository, arguments: Namespace) -> Change:
    if arguments.staged:
        return changes.staged(repository)
    if arguments.range is not None:
        return changes.from_range(repository, arguments.range)
    if arguments.at is not None:
        return changes.at(repository, repository.resolve(arguments.at))
    names = arguments.rule or RULES
    return changes.worktree(repository, all_needed=any(RULES[name].scans for name in names))


def _kind_of_file(arguments: Namespace) -> str:
    if arguments.staged:
        return "staged file"
    return "changed file" if arguments.range else "file"
