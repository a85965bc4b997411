"""Remove this clone's hooks and merge driver, and give other hooks back. The policy and the log stay."""

import shutil
from argparse import Namespace

from holdout_guard.cli.opening import open_repository
from holdout_guard.cli.output.terminal import say
from holdout_guard.install.clone import uninstall
from holdout_guard.install.transaction import Transaction


def run(arguments: Namespace) -> int:
    with open_repository() as repository, Transaction() as transaction:
        shutil.rmtree(repository.private_path("cache"), ignore_errors=True)
        lines = uninstall(repository, transaction)
    say(*lines)
    return 0
