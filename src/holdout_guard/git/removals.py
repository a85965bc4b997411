"""Finds the commits that removed files, in two processes however many files and commits there are."""

from collections.abc import Collection, Sequence
from contextlib import closing

from holdout_guard.core.tree import Tree
from holdout_guard.git.commits import Graph
from holdout_guard.git.forwarding import ForwardingTree
from holdout_guard.git.repository import Repository
from holdout_guard.git.trees import StoredTree


class _ParentTree(ForwardingTree):
    """Knows how it differs from one child, so that comparing the two costs no process."""

    def __init__(self, tree: StoredTree, child: Tree, changed: Collection[str]) -> None:
        super().__init__(tree)
        self._child = child
        self._changed = changed

    def differences(self, other: Tree) -> Collection[str]:
        return self._changed if other is self._child else super().differences(other)


def find_removals(repository: Repository, tips: Sequence[str], paths: Collection[str]) -> dict[str, tuple[Tree, Tree]]:
    """Returns, for each path that the history of the tips has lost, the trees before and after it last went away."""
    removed_by = _removing_commits(repository, tips, paths)
    graph: Graph = {commit: repository.commits.parents(commit) for commit in removed_by.values()}
    changed: dict[str, list[str]] = {commit: [] for commit in graph}
    for commit, path, _ in repository.commits.first_parent_changes(graph):
        changed[commit].append(path)
    trees: dict[str, tuple[Tree, Tree]] = {}
    for commit, parents in graph.items():
        after = repository.tree(commit)
        trees[commit] = _ParentTree(repository.tree(parents[0]), after, changed[commit]), after
    return {path: trees[commit] for path, commit in removed_by.items()}


def _removing_commits(repository: Repository, tips: Sequence[str], paths: Collection[str]) -> dict[str, str]:
    """Returns the newest commit that removed each path. History is read no further back than that takes."""
    sought = set(paths)
    removed_by: dict[str, str] = {}
    with closing(repository.commits.newest_touching(tips, sorted(paths))) as commits:
        for commit in commits:
            for path in _removed(repository, commit, sought):
                removed_by[path] = commit
                sought.remove(path)
            if not sought:
                break
    return removed_by


def _removed(repository: Repository, commit: str, paths: Collection[str]) -> list[str]:
    """Returns those of the paths that the commit lacks and all its parents have. A merge passes on other removals."""
    parents = [repository.tree(parent) for parent in repository.commits.parents(commit)]
    if not parents or commit in repository.shallow:
        return []
    tree = repository.tree(commit)
    return [path for path in paths if not _has(tree, path) and all(_has(parent, path) for parent in parents)]


def _has(tree: Tree, path: str) -> bool:
    """A folder counts too, so that the search for a path that was one also ends at its removal."""
    return bool(tree.entry(path) or tree.under(path))
