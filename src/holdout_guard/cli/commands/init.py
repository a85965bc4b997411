"""Guard a held-out set in this repository.

Finds the set, its runner and its training files (or takes PATH), then writes and stages the policy, the
log, the freeze, the CODEOWNERS lines and the workflows, and installs the hooks. References and copies that
exist already are waived line by line. It can be run again: it adds what is missing and keeps what is there.

If your code splits one table itself, `--split` makes a training file and a held-out file from it.
"""

import os
import shlex
import sys
from argparse import ArgumentParser, Namespace

from holdout_guard.cli.arguments import add_source, from_root
from holdout_guard.cli.opening import open_repository
from holdout_guard.cli.output.adoption import summary
from holdout_guard.cli.output.terminal import say
from holdout_guard.core.errors import UsageError
from holdout_guard.core.paths import is_glob
from holdout_guard.core.wording import printable
from holdout_guard.git.repository import Repository
from holdout_guard.git.transaction import Transaction
from holdout_guard.install.clone import install
from holdout_guard.setup.init.baseline import Baseline, presets
from holdout_guard.setup.init.options import InitOptions
from holdout_guard.setup.init.plan import Plan
from holdout_guard.setup.init.splitting import SplitOptions


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", metavar="PATH", help="the set's folders, files or globs")
    parser.add_argument("--name", help="the set's name; default: from its first path")
    parser.add_argument("--runner", action="append", default=[], metavar="FILE", help="code that may name the set")
    parser.add_argument("--owner", action="append", default=[], help="@user, @org/team or e-mail; repeatable")
    parser.add_argument("--preset", metavar="NAME", help=f"{', '.join(presets())}, or a baseline file")
    about = "also waive the references and copies that are committed already, for sets that are guarded already"
    parser.add_argument("--adopt", action="store_true", help=about)
    add_source(parser)
    split = parser.add_argument_group("making a set from a table")
    split.add_argument("--split", metavar="TABLE", help="write NAME.train.EXT and NAME.holdout.EXT beside it")
    split.add_argument("--fraction", type=float, metavar="SHARE", help="the share of rows to hold out; default: 0.2")
    split.add_argument("--by", metavar="COLUMN", help="keep the rows that share this column's value on one side")
    split.add_argument("--stratify", metavar="COLUMN", help="keep this column's classes in proportion")
    split.add_argument("--seed", type=int, metavar="N", help="the same seed gives the same split; default: 0")
    parser.add_argument("-y", "--yes", action="store_true", help="take every guess without asking")


def run(arguments: Namespace) -> int:
    asks = not arguments.yes and sys.stdin.isatty() and sys.stdout.isatty()
    with open_repository() as repository, Transaction() as transaction:
        paths = [from_root(repository, path) for path in arguments.paths]
        runners = [from_root(repository, path) for path in arguments.runner]
        if absent := [path for path in runners if not is_glob(path) and not os.path.exists(repository.path(path))]:
            raise UsageError(f"there is no runner {absent[0]}")
        baseline = Baseline(arguments.preset) if arguments.preset else None
        options = InitOptions(paths, arguments.name, runners, arguments.owner, arguments.source, baseline)
        options = options._replace(split=_split_options(repository, arguments))
        plan = Plan(repository, transaction, options, _ask if asks else None)
        plan.find_sets()
        new = plan.new_sets()
        plan.complete(adopt_all=arguments.adopt)
        written = plan.write()
        hooks = install(repository, [held_out.log for held_out in plan.policy.sets.values()], transaction)
    say(*summary(plan, new))
    if written:
        say("Wrote and staged:", *(f"  {path}" for path in written), *hooks)
        say("", "Next:", '  git commit -m "Guard the held-out set"', "  holdout-guard install     in every other clone")
    else:
        say(*hooks, "The guard's files were all in place.")
    return 0


def _split_options(repository: Repository, arguments: Namespace) -> SplitOptions | None:
    given = {name: value for name in SplitOptions._fields[1:] if (value := getattr(arguments, name)) is not None}
    if arguments.split is None:
        if given:
            raise UsageError(f"--{next(iter(given))} goes with --split TABLE")
        return None
    if arguments.paths:
        raise UsageError("give either a PATH that is held out already, or --split with a table to hold part of out")
    return SplitOptions(from_root(repository, arguments.split), **given)


def _ask(question: str, offered: list[str]) -> list[str]:
    hint = f" [{printable(shlex.join(offered))}; - for none]" if offered else ""
    while True:
        try:
            answer = input(f"{question}{hint} ").strip()
            if answer.lower() in ("", "y", "yes"):
                return offered
            if answer.lower() in ("-", "n", "no", "none"):
                return []
            return [word.rstrip(",") for word in shlex.split(answer.replace("\\", "/"))]
        except EOFError:
            raise KeyboardInterrupt from None
        except ValueError:
            say("A quote is not closed.")
