"""Say what the code does with a set, and what history shows of it.

Reports the leaks in today's code, and the copies, references, edits and lost log lines on every branch and tag.
With no policy, it takes the sets that `init` would, and writes nothing.
"""

from argparse import ArgumentParser, Namespace

from holdout_guard.cli.arguments import add_format, add_sets
from holdout_guard.cli.opening import open_repository
from holdout_guard.cli.output.adoption import no_set_message
from holdout_guard.cli.output.audit import Audited, audit_data, write_audit
from holdout_guard.cli.output.json_report import print_json
from holdout_guard.cli.output.terminal import progress_bar
from holdout_guard.core.errors import CannotCheck, UsageError
from holdout_guard.core.finding import Report, Unchecked
from holdout_guard.core.policy import POLICY_FILE, Policy
from holdout_guard.git.repository import Repository
from holdout_guard.ledger.opening import choose_set, working_policy
from holdout_guard.setup.init.proposer import NoSet
from holdout_guard.setup.init.unguarded import proposed_policy
from holdout_guard.standing.audit import Audit, Guesswork


def configure(parser: ArgumentParser) -> None:
    add_sets(parser)
    add_format(parser)


def run(arguments: Namespace) -> int:
    try:
        audited = _audit(arguments.set)
    except CannotCheck as error:  # A program that asked for JSON still gets JSON.
        audited = Audited([], Report([Unchecked("all", str(error))]))
    if arguments.format == "json":
        print_json(audit_data(audited))
    else:
        write_audit(audited)
    return audited.report.exit_code


def _audit(name: str | None) -> Audited:
    with open_repository() as repository:
        repository.need_work_tree("This command")
        policy, guesswork = (
            (working_policy(repository), None) if _has_policy(repository) else _guessed_policy(repository)
        )
        wants_all = name is None and bool(policy.sets)
        sets = list(policy.sets.values()) if wants_all else [choose_set(policy, name)]
        with progress_bar("Reading history") as progress:
            report = Audit(repository, policy, sets, guesswork).report(progress)
    return Audited(sets, report, is_guarded=guesswork is None)


def _has_policy(repository: Repository) -> bool:
    return repository.disk.size(POLICY_FILE) is not None or bool(repository.index.tracked(POLICY_FILE))


def _guessed_policy(repository: Repository) -> tuple[Policy, Guesswork]:
    try:
        return proposed_policy(repository)
    except NoSet as error:
        raise UsageError(no_set_message(error)) from None
