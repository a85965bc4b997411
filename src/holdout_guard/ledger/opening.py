"""Finds the policy as the user sees it, and the ledger of the set that a command means."""

from holdout_guard.core.errors import NoPolicy, UsageError
from holdout_guard.core.policy import BASELINE_FILE, POLICY_FILE, HeldOutSet, Policy
from holdout_guard.git.history import GitHistory
from holdout_guard.git.repository import Repository
from holdout_guard.ledger.ledger import Ledger
from holdout_guard.policy.load import parse_policy, read_policy
from holdout_guard.record.timeline import timeline


def working_policy(repository: Repository) -> Policy:
    """Returns the policy as the user sees it, uncommitted edits included."""
    repository.need_work_tree("This command")
    index = repository.index_tree(conflicts_allowed=True)
    raw = repository.disk.read(POLICY_FILE)
    baseline = repository.disk.read(BASELINE_FILE) or index.read(BASELINE_FILE)
    policy = read_policy(index) if raw is None else parse_policy(raw, index, baseline)
    if policy is None:
        raise NoPolicy(f"there is no {POLICY_FILE} here: run `holdout-guard init`")
    return policy


def choose_set(policy: Policy, name: str | None) -> HeldOutSet:
    """Returns the named set, or with no name the only one."""
    names = ", ".join(policy.sets)
    if not policy.sets:
        raise UsageError("the policy has no held-out set: add one with `holdout-guard init PATH`")
    if name is None and len(policy.sets) > 1:
        raise UsageError(f"say which set: {names}")
    if name is not None and name not in policy.sets:
        raise UsageError(f"the policy has no set {name!r}; it has: {names}")
    return policy.sets[name or next(iter(policy.sets))]


def open_ledger(repository: Repository, name: str | None, *, or_former: bool = False) -> Ledger:
    """Opens a set's ledger. With `or_former`, the set may have left the policy, since its log outlives it."""
    try:
        policy = working_policy(repository)
        return Ledger(repository, policy, choose_set(policy, name))
    except UsageError:
        former = _last_policy_with(repository, name) if or_former else None
        if former is None:
            raise
        return Ledger(repository, former, choose_set(former, name))


def _last_policy_with(repository: Repository, name: str | None) -> Policy | None:
    """Searches history for the named set. With no name, and no set left, it takes the last policy with just one."""
    if repository.bare or not repository.head:
        return None
    if name is None and not _has_no_sets(repository):
        return None
    steps, policies = timeline(GitHistory(repository, [repository.head]), [], past=True)
    for step in reversed(steps):
        policy = policies[step]
        if policy is None:
            continue
        if name in policy.sets or (name is None and len(policy.sets) == 1):
            return policy
    return None


def open_ledgers(repository: Repository, name: str | None) -> list[Ledger]:
    """Opens the ledger of the named set, or with no name those of all sets."""
    if name is not None:
        return [open_ledger(repository, name, or_former=True)]
    policy = working_policy(repository)
    return [Ledger(repository, policy, held_out) for held_out in policy.sets.values()]


def _has_no_sets(repository: Repository) -> bool:
    try:
        return not working_policy(repository).sets
    except NoPolicy:
        return True
