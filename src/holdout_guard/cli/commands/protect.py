"""Show the GitHub rulesets that make the check bind; with --apply, create or update them.

One requires the check and code-owner review on the default branch, and blocks force-pushes and deletion.
The other keeps holdout-guard/reads from being rewritten or deleted. No other ruleset is touched.
With --org, they are an organisation's rulesets, and cover those of its repositories that have the workflow.
"""

import json
import sys
from argparse import ArgumentParser, Namespace

from holdout_guard.check import changes
from holdout_guard.cli.arguments import add_repo
from holdout_guard.cli.opening import open_repository
from holdout_guard.cli.output.terminal import progress_bar, say, say_waiting
from holdout_guard.core.errors import UsageError
from holdout_guard.core.wording import listing
from holdout_guard.github import rulesets
from holdout_guard.github.client import Client
from holdout_guard.github.hosts import project_of
from holdout_guard.github.rulesets import Group
from holdout_guard.github.workflows.faults import CHECK_NAME, check_workflow
from holdout_guard.ledger.opening import working_policy


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--apply", action="store_true", help="needs GITHUB_TOKEN with `Administration: write`")
    add_repo(parser)
    parser.add_argument("--org", metavar="NAME", help="a GitHub organisation, in place of one repository")


def run(arguments: Namespace) -> int:
    if arguments.org and arguments.repo:
        raise UsageError("give either --repo or --org")
    return _organisation(arguments) if arguments.org else _repository(arguments)


def _organisation(arguments: Namespace) -> int:
    from holdout_guard.fleet.org_rulesets import Organisation
    from holdout_guard.fleet.protection import readiness
    from holdout_guard.fleet.targets import Fleet

    client = Client(on_wait=say_waiting)
    with progress_bar("Repositories") as progress:
        found = readiness(Fleet(client, [], [arguments.org]), progress)
    organisation = Organisation(client, arguments.org, found.members)
    notes = [f"Failed: {name}: {reason}" for name, reason in found.failed.items()]
    notes += [f"Left out: {name}: {reason}" for name, reason in found.left_out.items()]
    names = [project.full_name for project, _ in found.members.values()]
    notes.append(f"Repositories with the policy and the workflow: {listing(names, 20) or 'none'}.")
    sole = [found.members[n][0].full_name for n, group in organisation.groups.items() if group is Group.SOLE_OWNER]
    if sole:
        notes.append(
            f"Nobody can approve a sole owner's pull request, so in {listing(sole, 20)} an administrator may merge "
            "one past the rules. A second owner closes that gap."
        )
    say(*notes, stream=sys.stderr)
    if not arguments.apply:
        say(json.dumps(organisation.wanted(), indent=2))
        say("Nothing was changed: --apply sets these.", stream=sys.stderr)
    elif found.members:
        for applied in organisation.apply():
            say(f"{applied}.")
    return 3 if found.failed else 0


def _repository(arguments: Namespace) -> int:
    with open_repository() as repository:
        policy, notes = working_policy(repository), []
        default, tip = changes.trunk(repository)
        if not (workflow := check_workflow(repository.tree(tip), default)) or not workflow.can_be_required:
            notes.append(
                f'Warning: no workflow on the default branch is sure to report the check "{CHECK_NAME}". '
                "Other pull requests will wait until one does."
            )
        if sole := [owner for owner in rulesets.sole_owners(policy) if "/" not in owner]:
            notes.append(
                f"Nobody can approve a sole owner's pull request, so {', '.join(sole)} may merge one past the rules "
                "(administrators may instead on Enterprise Server, or if GitHub does not give that account's id). "
                "A second owner closes that gap."
            )
        if arguments.apply:
            for applied in rulesets.apply(project_of(repository, arguments.repo, say_waiting), policy):
                say(f"{applied}.")
        else:
            say(json.dumps(rulesets.wanted(policy, None), indent=2))
            notes.append("Nothing was changed: `holdout-guard protect --apply` sets these.")
    say(*notes, stream=sys.stderr)
    return 0
