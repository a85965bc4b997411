"""Install this clone's hooks and merge driver; in a bare repository, the pre-receive hook.

Hooks that are already there keep running, under pre-commit, prek, husky and lefthook too.
It is safe to repeat, and replaces the hooks that another release installed.
With --agents, it also adds a hook to coding agents' project settings, which denies them the set,
and hides each set that git holds, unless its runner also trains.
"""

from argparse import ArgumentParser, Namespace

from holdout_guard.agents.installing.notes import IGNORE_FILE, NOTES_FILE, claude_reads_notes
from holdout_guard.agents.installing.out_of_sight import HidingChoice, hide_in_policy, keep_out_of_patches
from holdout_guard.agents.installing.settings import AgentSetup, install_agents
from holdout_guard.agents.supported import AGENTS
from holdout_guard.cli.opening import open_repository
from holdout_guard.cli.output.terminal import tell
from holdout_guard.core.errors import NoPolicy
from holdout_guard.core.notices import Notice, info
from holdout_guard.core.policy import POLICY_FILE
from holdout_guard.core.wording import listing
from holdout_guard.git.repository import Repository
from holdout_guard.git.transaction import Transaction
from holdout_guard.install.clone import install
from holdout_guard.ledger.ledger import Ledger
from holdout_guard.ledger.opening import open_ledgers, working_policy
from holdout_guard.vault.hiding import keep_hidden, should_be_hidden

_NO_POLICY = info("This branch has no policy, so the hooks pass everything: `holdout-guard init` writes one.")
_OUT_OF_PATCHES = info("In this clone, git's patches and searches show no case. The log's changes stay readable.")


def configure(parser: ArgumentParser) -> None:
    about = f"any of {', '.join(AGENTS)}; default: those whose files this repository has"
    parser.add_argument("--agents", nargs="*", metavar="NAME", help=about)


def run(arguments: Namespace) -> int:
    with open_repository() as repository, Transaction() as transaction:
        if arguments.agents is not None:
            repository.need_work_tree("install --agents")
        has_policy = True
        try:
            ledgers = [] if repository.bare else open_ledgers(repository, None)
        except NoPolicy:
            has_policy = False
            ledgers = []
        notices = install(repository, [ledger.held_out.log for ledger in ledgers], transaction)
        if not has_policy:
            notices.append(_NO_POLICY)

        to_commit: list[str] = []
        if arguments.agents is not None:
            setup = install_agents(repository, working_policy(repository), arguments.agents, transaction)
            choices = hide_in_policy(ledgers, transaction)
            notices += [*_agent_notices(repository, setup), *map(_hiding_notice, choices)]
            to_commit += setup.files
            if any(choice.is_hidden for choice in choices):
                to_commit.append(POLICY_FILE)
            ledgers = open_ledgers(repository, None)
        if ledgers and keep_out_of_patches(repository, ledgers, transaction):
            notices.append(_OUT_OF_PATCHES)
        transaction.commit()
        notices += _hide_sets(ledgers)
    if to_commit:
        notices.append(info(f"Commit these, so that every clone has them: {' '.join(to_commit)}"))
    tell(notices)
    return 0


def _agent_notices(repository: Repository, setup: AgentSetup) -> list[Notice]:
    advice = []
    for agent in setup.agents:
        if agent is AGENTS["claude"] and not claude_reads_notes(repository):
            advice.append(f"Claude Code reads {NOTES_FILE} only if CLAUDE.md has the line: @{NOTES_FILE}")
        elif agent is AGENTS["codex"]:
            advice.append("Codex skips the hook until you trust it under /hooks.")
    titles = listing([agent.title for agent in setup.agents])
    notices = [info(f"Added a section to {NOTES_FILE}, and the hook for: {titles}.", *advice)]
    if IGNORE_FILE in setup.files:
        notices.append(
            info(f"Added lines to {IGNORE_FILE}, which keep the set out of ripgrep's search of the whole project.")
        )
    return notices


def _hiding_notice(choice: HidingChoice) -> Notice:
    name = choice.held_out.name
    if not choice.is_hidden:
        obstacle = "git does not hold its data"
        if choice.is_in_git:
            obstacle = f"{choice.training_runner} also trains, and would fail without it"
        return info(f'"{name}" stays on disk, since {obstacle}. A search that would print a case is denied.')
    fact = f'Set `hidden: true` for "{name}", so that no search of the work tree finds a case.'
    if waived := [waiver.path.patterns[0] for waiver in choice.held_out.allow if waiver.covers_references]:
        return info(fact, f"These files may open it, and will find it only under `run`: {listing(waived)}")
    return info(fact)


def _hide_sets(ledgers: list[Ledger]) -> list[Notice]:
    """Takes each set off the disk that the policy asks to hide."""
    notices: list[Notice] = []
    for ledger in ledgers:
        if not (ledger.held_out.hidden and should_be_hidden(ledger)):
            continue
        if warnings := keep_hidden(ledger):
            notices += warnings
        else:
            name = ledger.held_out.name
            notices.append(info(f'Hid "{name}", as the policy asks. `run` brings it back for the length of a read.'))
    return notices
