"""Show the GitHub rulesets that make the check bind; with --apply, create or update them.

One requires the check and code-owner review on the default branch, and blocks force-pushes and deletion.
The other keeps holdout-guard/reads from being rewritten or deleted. No other ruleset is touched.
"""

import json
import sys
from argparse import ArgumentParser, Namespace

from holdout_guard.check import changes
from holdout_guard.cli.arguments import add_repo
from holdout_guard.cli.opening import open_repository
from holdout_guard.cli.output.terminal import say
from holdout_guard.github import rulesets
from holdout_guard.github.hosts import project_of
from holdout_guard.ledger.opening import working_policy
from holdout_guard.state.guarded import checking_workflows


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--apply", action="store_true", help="needs GITHUB_TOKEN with `Administration: write`")
    add_repo(parser)


def run(arguments: Namespace) -> int:
    with open_repository() as repository:
        policy, notes = working_policy(repository), []
        if not checking_workflows(repository.tree(changes.trunk(repository)[1])):
            notes.append(
                "Warning: the default branch has no workflow yet. Other pull requests will wait until it does."
            )
        if sole := [owner for owner in rulesets.sole_owners(policy) if "/" not in owner]:
            notes.append(
                f"Nobody can approve a sole owner's pull request, so {', '.join(sole)} may merge one past the rules "
                "(administrators may, if GitHub does not give that account's id). A second owner closes that gap."
            )
        if arguments.apply:
            for applied in rulesets.apply(project_of(repository, arguments.repo), policy):
                say(f"{applied}.")
        else:
            say(json.dumps(rulesets.wanted(policy, None), indent=2))
            notes.append("Nothing was changed: `holdout-guard protect --apply` sets these.")
    say(*notes, stream=sys.stderr)
    return 0
