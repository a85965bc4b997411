"""Lets the waiver of a file that has been renamed cover its new name too."""

from collections.abc import Callable, Sequence

from holdout_guard.core.change import History
from holdout_guard.core.paths import PathSet, is_glob
from holdout_guard.core.policy import Policy, Waiver
from holdout_guard.core.tree import Tree

_MOST_RENAMES = 10


def following_renames(
    policy: Policy, tree: Tree, history: History, is_wanted: Callable[[Waiver], bool] = lambda _: True
) -> Policy:
    """History is searched only for a waiver whose file is gone."""

    def followed(waivers: Sequence[Waiver]) -> tuple[Waiver, ...]:
        return tuple(one._replace(path=_names(one.path, tree, history)) if is_wanted(one) else one for one in waivers)

    sets = [held_out._replace(allow=followed(held_out.allow)) for held_out in policy.sets.values()]
    return Policy(sets, policy.pools.values(), [ban._replace(allow=followed(ban.allow)) for ban in policy.banned])


def _names(waived: PathSet, tree: Tree, history: History) -> PathSet:
    """The first stays the one that the policy gives."""
    names = list(waived)
    while not (tree.entry(path := names[-1]) or is_glob(path) or path.endswith("/") or not path or tree.under(path)):
        from holdout_guard.core.renames import Renames

        trees = history.removal(path) if len(names) <= _MOST_RENAMES else None
        if not trees or not (heir := Renames(*trees).of(path)) or heir in names:
            break
        names.append(heir)
    return PathSet(names) if names[1:] else waived
