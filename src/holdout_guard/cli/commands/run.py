"""Make one budgeted, logged read: holdout-guard run --reason "..." -- COMMAND

The read is on record before COMMAND starts. With --result, the score comes from what Inspect, lm-eval,
promptfoo or pytest wrote. Otherwise COMMAND may print a JSON object with `score`, `n` and other figures as
its last line, or write it to the file that HOLDOUT_GUARD_RESULT names. The exit status is COMMAND's, or 1
for a refusal, or 130 after Ctrl-C.
"""

import os
import sys
from argparse import ArgumentParser, BooleanOptionalAction, Namespace

from holdout_guard.cli.arguments import add_identity, add_reason, add_set
from holdout_guard.cli.opening import open_repository
from holdout_guard.cli.output.status import hooks_warning
from holdout_guard.cli.output.terminal import say
from holdout_guard.core.errors import UsageError
from holdout_guard.core.policy import READS_BRANCH
from holdout_guard.ledger.opening import open_ledger
from holdout_guard.runner.command import run_command, to_command
from holdout_guard.runner.refusals import Request, is_ci
from holdout_guard.runner.session import Session


def configure(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s [SET] --reason TEXT [OPTIONS] -- COMMAND..."
    parser.set_defaults(command=[])
    add_set(parser)
    add_reason(parser, "what this score will decide; required")
    parser.add_argument("--subject", metavar="TEXT", help="what is being scored, such as a prompt's version")
    parser.add_argument("--release", action="store_true", help="may use the reserve, and gets the exact score")
    parser.add_argument("--rerun-reason", metavar="TEXT", help="why a locked set must be read again")
    parser.add_argument("--dev-score", type=float, metavar="X", help="the same subject's score on the dev set")
    about = "the harness's result file, or a folder in which to find the newest one that COMMAND writes"
    parser.add_argument("--result", metavar="PATH", help=about)
    add_identity(parser)
    parser.add_argument("--dry-run", action="store_true", help="say whether it would start; start and log nothing")
    about = f"first record the read on the remote's branch {READS_BRANCH}; in CI, one of the two is required"
    parser.add_argument("--push", action=BooleanOptionalAction, help=about)


def run(arguments: Namespace) -> int:
    if not arguments.command and not arguments.dry_run:
        raise UsageError('give the command after `--`, as in: holdout-guard run --reason "..." -- python score.py')
    request = Request(*(getattr(arguments, name) for name in Request._fields))
    with open_repository(arguments.identity) as repository:
        session = Session(open_ledger(repository, arguments.set), request, _tell)
        if not is_ci() and (warning := hooks_warning(repository)):  # A CI job commits through no hook.
            _tell(f"warning: {warning}")
        if not arguments.dry_run:
            return run_command(session, arguments.command)
        standing = session.check(to_command(arguments.command) if arguments.command else (), arguments.command)
        session.warn(standing)
        say(f'A read of "{standing.held_out.name}" would start. Nothing was started or charged: {standing.reads_left}.')
        return 0


def _tell(text: str) -> None:
    try:
        say(f"holdout-guard: {text}", stream=sys.stderr)
    except OSError:  # A closed standard error must change neither the read nor its exit status.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())
