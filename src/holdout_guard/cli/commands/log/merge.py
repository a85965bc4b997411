"""Resolve a merge conflict in every log: keep the lines of both sides, and stage the result.

Given git's files, this is the merge driver that `install` sets up.
"""

from argparse import ArgumentParser, Namespace

from holdout_guard.cli.output.terminal import say
from holdout_guard.core.errors import UsageError
from holdout_guard.git.repository import Repository
from holdout_guard.ledger.merge import merge_driver, resolve_conflicts
from holdout_guard.ledger.opening import working_policy


def configure(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s [BASE OURS THEIRS [PATH]]"
    parser.add_argument("files", nargs="*", metavar="BASE OURS THEIRS", help="what git gives a merge driver")


def run(arguments: Namespace) -> int:
    if len(arguments.files) in (1, 2):
        raise UsageError("`log merge` takes no set's name, since it merges every log that is in conflict")
    with Repository() as repository:
        if arguments.files:
            _base, ours, theirs, *_path = arguments.files
            merge_driver(repository, ours, theirs)
            return 0
        merged = resolve_conflicts(repository, _logs_of_policy(repository))
    for path in merged:
        say(f"Merged {path}, with every line of both sides, and staged it.")
    if not merged:
        say("No log is in conflict.")
    return 0


def _logs_of_policy(repository: Repository) -> set[str]:
    try:
        return {held_out.log for held_out in working_policy(repository).sets.values()}
    except UsageError:  # The policy may be in conflict too.
        repository.need_work_tree("log merge")
        return set()
