"""Remove this clone's hooks and merge driver, and give other hooks back. The policy and the log stay."""

import shutil
from argparse import ArgumentParser, Namespace
from contextlib import suppress

from holdout_guard.agents.out_of_sight import keep_out_of_patches
from holdout_guard.agents.settings import uninstall_agents
from holdout_guard.cli.opening import open_repository
from holdout_guard.cli.output.terminal import say
from holdout_guard.core.errors import NoPolicy
from holdout_guard.git.transaction import Transaction
from holdout_guard.install.clone import uninstall
from holdout_guard.install.lfs import give_hook_back
from holdout_guard.ledger.opening import open_ledgers


def configure(parser: ArgumentParser) -> None:
    about = "remove only the hook for these coding agents, or for all, and leave git's hooks"
    parser.add_argument("--agents", nargs="*", metavar="NAME", help=about)


def run(arguments: Namespace) -> int:
    with open_repository() as repository, Transaction() as transaction:
        if arguments.agents is not None:
            repository.need_work_tree("uninstall --agents")
            lines = uninstall_agents(repository, arguments.agents, transaction)
            with suppress(NoPolicy):
                keep_out_of_patches(repository, open_ledgers(repository, None), transaction)
        else:
            shutil.rmtree(repository.private_path("cache"), ignore_errors=True)
            keep_out_of_patches(repository, [], transaction)
            lines = uninstall(repository, transaction) + give_hook_back(repository)
    say(*lines)
    return 0
