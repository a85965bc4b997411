"""The policy that `init` would draft, for a look at a repository that has none. Nothing is written."""

from holdout_guard.core.cache import FileCache
from holdout_guard.core.policy import Policy
from holdout_guard.git.repository import Repository
from holdout_guard.git.transaction import Transaction
from holdout_guard.setup.init import drafting
from holdout_guard.setup.init.plan import Plan
from holdout_guard.setup.init.proposer import Proposer, take_offer


def proposed_policy(repository: Repository) -> Policy:
    """Returns the policy, with no waivers, or raises NoSet. From here on, the repository keeps no cache."""
    repository.cache = FileCache(None)
    plan = Plan(repository, Transaction())
    drafting.draft_guesses(plan, Proposer(plan.draft, take_offer))
    return plan.policy
