"""Reviews and pushes, as the approval rule asks about them."""

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cached_property

from holdout_guard.core.change import Proposal, Review
from holdout_guard.core.tree import Tree
from holdout_guard.git.commits import Graph
from holdout_guard.github.checkout import Checkout
from holdout_guard.github.project import Project, Pull
from holdout_guard.record.log import log_lines, missing_from


class GitHubApprovals:
    """The approvals of the change from `base` to `head`, which is one pull request or a push that merged several."""

    def __init__(
        self,
        checkout: Checkout,
        project: Project,
        branch: str,
        base: str | None,
        head: str,
        origin: Pull | Callable[[str], Pull | None],
        *,
        start: str | None = None,
        pusher: str | None = None,
        guessed: Collection[str] = (),
    ) -> None:
        """`origin` is the pull request, or a function that finds a commit's. `start` is the merge base.

        The answer for a `guessed` commit counts only if that pull request makes the same change.
        """
        self._checkout, self._repository, self._project = checkout, checkout.repository, project
        self._branch, self._base, self._head, self._origin = branch, base, head, origin
        self._start, self._guessed = start or base, set(guessed)
        self.base = self._repository.tree(base)
        self.pusher = pusher
        self.is_owner, self.is_only_member = project.is_owner, project.is_only_member
        self.can_write = project.can_write

    @cached_property
    def changed(self) -> Collection[str]:
        return self._differences(self._start, self._head)

    def _differences(self, start: str | None, end: str) -> Collection[str]:
        return self._repository.tree(end).differences(self._repository.tree(start))

    def proposals(self, paths: Collection[str], logs: Collection[str]) -> Iterator[Proposal]:
        if isinstance(self._origin, Pull) or self._base is None:
            pull = self._origin if isinstance(self._origin, Pull) else None
            yield _proposal(pull, self._start, self._head, paths)
            return
        graph = self._repository.commits.graph([self._head], [self._base], first_parent=True)
        steps = {commit: parents[:1] for commit, parents in graph.items()}
        touched = self._touched(graph, paths)
        for commit in list(touched):
            # One merge commit may bring in all the layers of a stack, each of which has its own reviews.
            if graph[commit][1:] and (pull := self._origin(commit)) and pull.stack_base and commit not in self._guessed:
                layers = self._repository.commits.graph(graph[commit][1:], graph[commit][:1], first_parent=True)
                inner = self._touched(layers, touched[commit])
                if set().union(*inner.values()) == touched[commit] and self._adds_nothing(
                    commit, graph, touched[commit]
                ):
                    del touched[commit]
                    touched |= inner
                    steps |= {layer: parents[:1] for layer, parents in layers.items()}
        # No pull request proposed what a force-push discards, so that counts as a direct push.
        fork = next(iter(next(iter(steps.values()))), None) if steps else self._head
        direct = set(self._differences(fork, self._base)).intersection(paths) if fork != self._base else set()
        groups: dict[Pull, list[str]] = {}
        for commit, own in touched.items():
            if pull := self._origin(commit):
                groups.setdefault(pull, []).append(commit)
            else:
                direct |= own
        for pull, commits in groups.items():
            own = set().union(*(touched[commit] for commit in commits))
            proposal = _proposal(pull, next(iter(steps[commits[0]]), None), commits[-1], own)
            if self._guessed.isdisjoint(commits) or (
                pull.head and not self.changed_since(proposal, pull.head, own.__contains__, logs)
            ):
                yield proposal
            else:
                direct |= own
        if direct:
            yield _proposal(None, self._base, self._head, direct)

    def _touched(self, graph: Graph, paths: Collection[str]) -> dict[str, set[str]]:
        touched: dict[str, set[str]] = {}
        for commit, path, _ in self._repository.commits.first_parent_changes(graph):
            if path in paths:
                touched.setdefault(commit, set()).add(path)
        return touched

    def _adds_nothing(self, merge: str, graph: Graph, paths: Collection[str]) -> bool:
        """Whether the merge leaves these paths as the merged side has them."""
        return set(self._differences(graph[merge][1], merge)).isdisjoint(paths)

    def reviews(self, proposal: Proposal) -> Sequence[Review]:
        return self._project.reviews(proposal.number) if proposal.number else ()

    def gated(self) -> bool:
        return self._project.requires_code_owners(self._branch)

    def changed_since(
        self, proposal: Proposal, commit: str, guarded: Callable[[str], bool], logs: Collection[str]
    ) -> list[str]:
        """Compares the proposal's own changes, then and now, so that taking in the base branch changes nothing."""
        repository = self._repository
        reviewed = self._checkout.commit(commit, "the reviewed commit")
        fork = next(iter(repository.merge_bases(proposal.start, reviewed)), None) if proposal.start else None
        trees = [repository.tree(commit) for commit in (fork, reviewed, proposal.start, proposal.end)]
        paths = {*self._differences(fork, reviewed), *self._differences(proposal.start, proposal.end)}
        return sorted(path for path in paths if guarded(path) and not self._same_change(path, path in logs, trees))

    def _same_change(self, path: str, is_log: bool, trees: Sequence[Tree]) -> bool:
        old_then, new_then, old_now, new_now = (tree.entry(path) for tree in trees)
        if old_then == new_then or old_now == new_then:
            return new_now == old_now
        if old_then == old_now:
            return new_now == new_then
        # The base branch has changed this file too.
        texts = [tree.read(path) or b"" for tree in trees]
        if is_log:
            lines = [log_lines(text) for text in texts]
            added_then = missing_from(lines[2], missing_from(lines[0], lines[1]))
            same_loss = missing_from(lines[1], lines[0]) == missing_from(lines[3], lines[2])
            return same_loss and sorted(added_then) == sorted(missing_from(lines[2], lines[3]))
        same_mode = new_then and new_now and new_then.mode == new_now.mode
        return bool(same_mode) and self._repository.commits.merged_text(*texts[:3]) == texts[3]


def _proposal(pull: Pull | None, start: str | None, end: str, paths: Collection[str]) -> Proposal:
    return Proposal(pull.number if pull else None, pull.author if pull else None, start, end, sorted(paths))
