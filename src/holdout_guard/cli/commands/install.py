"""Install this clone's hooks and merge driver; in a bare repository, the pre-receive hook.

Hooks that are already there keep running, under pre-commit, prek, husky and lefthook too.
With --agents, it also adds a hook to coding agents' project settings, which denies them the set,
and hides each set that git holds.
"""

from argparse import ArgumentParser, Namespace

from holdout_guard.agents.out_of_sight import hide_in_policy, keep_out_of_patches
from holdout_guard.agents.settings import install_agents
from holdout_guard.cli.opening import open_repository
from holdout_guard.cli.output.terminal import say
from holdout_guard.core.agents import AGENTS
from holdout_guard.core.errors import NoPolicy
from holdout_guard.git.transaction import Transaction
from holdout_guard.install.clone import install
from holdout_guard.ledger.opening import open_ledgers, working_policy
from holdout_guard.vault.hiding import keep_hidden, should_be_hidden


def configure(parser: ArgumentParser) -> None:
    about = f"any of {', '.join(AGENTS)}; default: those whose files this repository has"
    parser.add_argument("--agents", nargs="*", metavar="NAME", help=about)


def run(arguments: Namespace) -> int:
    with open_repository() as repository, Transaction() as transaction:
        ledgers, notes, to_commit = [], [], []
        try:
            ledgers = [] if repository.bare else open_ledgers(repository, None)
        except NoPolicy:
            notes = ["This branch has no policy, so the hooks pass everything: `holdout-guard init` writes one."]
        lines = install(repository, [ledger.held_out.log for ledger in ledgers], transaction)
        if arguments.agents is not None:
            said, files = install_agents(repository, working_policy(repository), arguments.agents, transaction)
            hidden, policy = hide_in_policy(ledgers, transaction)
            lines += [*said, *hidden]
            to_commit = [f"Commit these, so that every clone has them: {' '.join([*files, *policy])}"]
            ledgers = open_ledgers(repository, None)
        if ledgers:
            lines += keep_out_of_patches(repository, ledgers, transaction)
        transaction.commit()
        for ledger in (ledger for ledger in ledgers if ledger.held_out.hidden and should_be_hidden(ledger)):
            hid = f'Hid "{ledger.held_out.name}", as the policy asks. `run` brings it back for the length of a read.'
            notes += [f"Warning: {warning}" for warning in keep_hidden(ledger)] or [hid]
    say(*lines, *notes, *to_commit)
    return 0
