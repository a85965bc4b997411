"""Lets the waiver of a file that has been renamed cover its new name too."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache

from holdout_guard.core.change import History
from holdout_guard.core.paths import PathSet, is_glob
from holdout_guard.core.policy import Policy, Waiver
from holdout_guard.core.tree import Tree

_MOST_RENAMES = 10


def following_renames(
    policy: Policy, tree: Tree, history: History, is_wanted: Callable[[Waiver], bool] = lambda _: True
) -> Policy:
    """Returns the policy with each wanted waiver widened to the later names of its file.

    History is searched only for a waiver whose file is gone. A waiver's first name stays the one that the policy gives.
    """
    wanted = {waiver for waiver in policy.waivers if is_wanted(waiver)}
    new_names = _new_names({waiver.path.patterns[-1] for waiver in wanted}, tree, history)

    def followed(waivers: Sequence[Waiver]) -> tuple[Waiver, ...]:
        return tuple(_widened(waiver, new_names) if waiver in wanted else waiver for waiver in waivers)

    sets = [held_out._replace(allow=followed(held_out.allow)) for held_out in policy.sets.values()]
    bans = [ban._replace(allow=followed(ban.allow)) for ban in policy.banned]
    return Policy(sets, policy.pools.values(), bans)


def _new_names(paths: set[str], tree: Tree, history: History) -> dict[str, str]:
    """Returns the next name of each file that has been renamed, and of those names too if they are gone in turn."""
    new_names: dict[str, str] = {}
    for _ in range(_MOST_RENAMES):
        gone = [path for path in sorted(paths) if _is_gone(path, tree)]
        if not gone:
            break
        found = _renamed(gone, history)
        new_names |= found
        paths = set(found.values()) - new_names.keys()
    return new_names


def _is_gone(path: str, tree: Tree) -> bool:
    if not path or is_glob(path) or path.endswith("/"):
        return False
    return not tree.entry(path) and not tree.under(path)


def _renamed(paths: list[str], history: History) -> dict[str, str]:
    """Returns the name that each file got when it went away, for those that were not simply deleted."""
    from holdout_guard.core.renames import Renames

    renames_between = cache(Renames)  # One commit often removes many files.
    removals = history.removals(paths)
    names = {path: renames_between(before, after).of(path) for path, (before, after) in removals.items()}
    return {path: name for path, name in names.items() if name}


def _widened(waiver: Waiver, new_names: Mapping[str, str]) -> Waiver:
    names = list(waiver.path)
    if names[-1] not in new_names:
        return waiver
    while len(names) <= _MOST_RENAMES:
        name = new_names.get(names[-1])
        if name is None or name in names:
            break
        names.append(name)
    return waiver._replace(path=PathSet(names))
