"""The terms on which a set may be read. Editing the policy, or checking out an older one, buys no read."""

from collections.abc import Iterator
from typing import NamedTuple

from holdout_guard.cases.set_reader import SetReader
from holdout_guard.core.paths import ResultPaths
from holdout_guard.core.policy import POLICY_FILE, HeldOutSet, Policy
from holdout_guard.core.tree import Tree
from holdout_guard.git.repository import Repository
from holdout_guard.policy.load import valid_policy
from holdout_guard.record.identity import SetIdentity
from holdout_guard.record.log import Log


class Terms(NamedTuple):
    """The set as one policy has it."""

    held_out: HeldOutSet
    source: str = ""  # which policy, if it is not the one in the work tree
    is_readable: bool = True


def all_terms(repository: Repository, reader: SetReader, identity: SetIdentity) -> list[Terms]:
    """Those of the working policy, the committed one and the default branch's, in that order."""
    terms = [Terms(reader.held_out)]
    for source, tree in _binding_trees(repository):
        if policy := valid_policy(tree):
            same = identity.find_in(policy, tree, taken=reader.policy.records)
            if same and _is_retired_here(reader, same):
                same = None
            terms += [Terms(held_out, source) for held_out in ([same] if same else _sharing_data(reader, policy, tree))]
        elif tree.entry(POLICY_FILE):
            terms.append(Terms(reader.held_out, source, is_readable=False))
    return terms


def _binding_trees(repository: Repository) -> Iterator[tuple[str, Tree]]:
    yield "the committed policy", repository.head_tree
    remote = repository.team_remote
    if default := repository.default_branch(remote or "origin"):
        places = [(f"{remote}/{default}", "refs/remotes/")] * bool(remote) + [(default, "refs/heads/")]
        for name, prefix in places:
            if tip := repository.find(prefix + name):
                yield f"the policy on {name}", repository.tree(tip)
                return


def _is_retired_here(reader: SetReader, other: HeldOutSet) -> bool:
    """A retired set's name is free for a new one, although an older policy does not know of that yet."""
    return other.log != reader.held_out.log and Log.parse(reader.tree.read(other.log)).ended == "retired"


def _sharing_data(reader: SetReader, policy: Policy, tree: Tree) -> list[HeldOutSet]:
    """A new name and a new log do not make old cases a new set."""

    own = set(reader.hashes.values())
    return [one for one in policy.sets.values() if own.intersection(SetReader(policy, one, tree, None).hashes.values())]


def strictest(terms: list[Terms]) -> HeldOutSet:
    """The working policy's set, with what a run shows and shares made as strict as any of the policies asks."""
    sets = [one.held_out for one in terms]
    own, withholding = sets[0], [one for one in sets if one.tolerance or one.reveal == "score"]
    return own._replace(
        budget=own.budget._replace(shared=any(one.budget.shared for one in sets)),
        hidden=any(one.hidden for one in sets),
        tolerance=max(one.tolerance or 0 for one in sets) or None,
        reveal="score" if any(one.reveal == "score" for one in sets) else "all",
        metric=next((one.metric for one in reversed(sets) if one.metric), None),
        results=ResultPaths(dict.fromkeys(path for one in (own, *withholding) for path in one.results)),
    )
