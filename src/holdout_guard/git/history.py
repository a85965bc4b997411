"""The commits of a change, read in two processes however many they are."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property, partial

from holdout_guard.core.change import Step
from holdout_guard.core.tree import Entry, Tree
from holdout_guard.git.commits import Graph
from holdout_guard.git.repository import Repository


class GitHistory:
    def __init__(
        self,
        repository: Repository,
        tips: Sequence[str],
        *,
        bases: Sequence[str] | None = None,
        pending: Tree | None = None,
        replaced: str | None = None,
        squashed: Collection[str] = (),
    ) -> None:
        """The change is the commits from `bases` (None: no commits) to the tip, then `pending` on top of the tips."""
        self._repository = repository
        self._tips, self._bases = tips, bases
        self._pending, self._replaced, self._squashed = pending, replaced, squashed
        self._steps: dict[tuple[frozenset[str], bool], list[Step]] = {}
        self._removals: list[tuple[Tree, Tree]] = []  # One commit often removes many files.
        self.examined = 0

    @cached_property
    def _own(self) -> Graph:
        return {} if self._bases is None else self._repository.commits.graph(self._tips, self._bases)

    @cached_property
    def _all(self) -> Graph:
        return self._repository.commits.graph(self._tips)

    def _graph(self, past: bool) -> Graph:
        graph = self._all if past else self._own
        self.examined = max(self.examined, len(graph))
        return graph

    def gap(self, *, past: bool) -> str | None:
        for commit in self._repository.shallow & self._graph(past).keys():
            if self._repository.commits.parents(commit):
                return (
                    f"this is a shallow clone, whose history stops at {commit[:10]}: run `git fetch --unshallow` "
                    "(in GitHub Actions, check out with `fetch-depth: 0`)"
                )
        return None

    def versions(self) -> Iterator[tuple[str, str, Entry]]:
        changes = self._repository.commits.brought_in(self._graph(past=False))
        return ((commit, path, entry) for commit, path, entry in changes if entry)

    def removal(self, path: str) -> tuple[Tree, Tree] | None:
        repository = self._repository
        pending = [(repository.tree(tip), self._pending) for tip in self._tips if self._pending is not None]
        for before, after in (*pending, *self._removals):
            if before.entry(path) and not after.entry(path):
                return before, after
        commit = repository.commits.last_to_touch(path, self._tips)
        if commit is None or commit in repository.shallow:
            return None
        for before in map(repository.tree, repository.commits.parents(commit)):
            if before.entry(path):
                self._removals.append((before, repository.tree(commit)))
                return self._removals[-1]
        return None

    def trees(self, commits: Sequence[str]) -> Mapping[str, Tree]:
        ids = [commit for commit in commits if len(commit) in (40, 64) and not commit.strip("0123456789abcdef")]
        return {
            commit: self._repository.tree(commit)
            for commit in self._repository.objects.look_up(ids, "commit")
            if commit
        }

    def steps(self, paths: Collection[str], *, past: bool) -> Sequence[Step]:
        for (known, with_past), steps in self._steps.items():
            if with_past == past and known.issuperset(paths):
                return steps
        # All of history takes long to compare, so a second process picks out the commits that are worth it meanwhile.
        touching = self._repository.commits.touching(self._tips, sorted(paths)) if past and self._tips else None
        graph = suspects = self._graph(past)
        if touching:
            found = touching()
            suspects = {commit: parents for commit, parents in graph.items() if len(parents) != 1 or commit in found}
        steps = self._steps[frozenset(paths), past] = self._walk(frozenset(paths), graph, suspects)
        return steps

    def _walk(self, paths: frozenset[str], graph: Graph, suspects: Graph) -> list[Step]:
        changed: dict[str, dict[str, Entry | None]] = {}
        for commit, path, entry in self._repository.commits.first_parent_changes(suspects, sorted(paths)):
            changed.setdefault(commit, {})[path] = entry

        steps: list[Step] = []
        standing: dict[str, Step] = {}  # the step that stands for each commit

        def add(
            commit: str | None, files: Mapping[str, Entry], parents: list[Step], inside: bool, merges: bool
        ) -> Step:
            tree = partial(self._tree, commit)
            steps.append(Step(commit, files, list(dict.fromkeys(parents)), tree, inside=inside, merges=merges))
            return steps[-1]

        def step_at(commit: str) -> Step:
            if commit not in standing:
                standing[commit] = add(commit, _watched(self._tree(commit), paths), [], False, False)
            return standing[commit]

        for commit, parent_ids in graph.items():
            if commit not in suspects:
                standing[commit] = step_at(parent_ids[0])
                continue
            parents = [step_at(parent) for parent in parent_ids]
            if commit not in changed and len(set(parents)) == 1:
                standing[commit] = parents[0]
                continue
            files = {**(parents[0].files if parents else {}), **changed.get(commit, {})}
            inside = commit in self._own
            merges = len(parents) > 1 or commit in self._squashed
            standing[commit] = add(commit, {p: e for p, e in files.items() if e}, parents, inside, merges)

        tips = [step_at(tip) for tip in self._tips]
        if self._pending is not None:
            add(None, _watched(self._pending, paths), tips, True, len(tips) > 1)
        elif self._replaced:
            # A force-push is judged like a merge with the tip that it replaces.
            replaced = add(self._replaced, _watched(self._tree(self._replaced), paths), [], False, False)
            add(self._tips[0], tips[0].files, [tips[0], replaced], True, True)
        return steps

    def _tree(self, commit: str | None) -> Tree:
        return self._pending if commit is None and self._pending is not None else self._repository.tree(commit)


def _watched(tree: Tree, paths: Collection[str]) -> dict[str, Entry]:
    return {path: entry for path in paths if (entry := tree.entry(path))}
