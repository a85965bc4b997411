"""Remove this clone's hooks and merge driver, and give other hooks back. The policy and the log stay."""

import shutil
from argparse import ArgumentParser, Namespace

from holdout_guard.adopt.install import uninstall
from holdout_guard.adopt.transaction import Transaction
from holdout_guard.cli.opening import open_repository
from holdout_guard.output.terminal import say


def configure(parser: ArgumentParser) -> None:
    """It has no options."""


def run(arguments: Namespace) -> int:
    with open_repository() as repository, Transaction() as transaction:
        shutil.rmtree(repository.private_path("cache"), ignore_errors=True)
        lines = uninstall(repository, transaction)
    say(*lines)
    return 0
