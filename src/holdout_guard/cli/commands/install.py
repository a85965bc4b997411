"""Install this clone's hooks and merge driver; in a bare repository, the pre-receive hook.

Hooks that are already there keep running, under pre-commit, prek, husky and lefthook too.
"""

from argparse import Namespace

from holdout_guard.cli.opening import open_repository
from holdout_guard.cli.output.terminal import say
from holdout_guard.core.errors import NoPolicy
from holdout_guard.install.clone import install
from holdout_guard.install.transaction import Transaction
from holdout_guard.ledger.opening import working_policy


def run(arguments: Namespace) -> int:
    with open_repository() as repository, Transaction() as transaction:
        logs, notes = [], []
        try:
            logs = [] if repository.bare else [s.log for s in working_policy(repository).sets.values()]
        except NoPolicy:
            notes = ["This branch has no policy, so the hooks pass everything: `holdout-guard init` writes one."]
        lines = install(repository, logs, transaction)
    say(*lines, *notes)
    return 0
