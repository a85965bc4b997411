"""Spares a push of many tags from checking the same commits again for each tag."""

from collections.abc import Mapping, Sequence

from holdout_guard.check import changes, engine
from holdout_guard.check.pushes import Update, check_outgoing
from holdout_guard.core.change import Change, Mode
from holdout_guard.core.errors import GuardError
from holdout_guard.core.finding import Report
from holdout_guard.core.policy import BASELINE_FILE, POLICY_FILE
from holdout_guard.git.repository import Repository


class Push:
    """The refs of one push. `updates` has those that need a check, with older tags before newer ones."""

    def __init__(self, repository: Repository, updates: list[Update], remote: str) -> None:
        self._repository = repository
        self._remote = remote
        self._passed: set[str] = set()
        self._graph: Mapping[str, Sequence[str]] = {}  # the tags' commits that the default branch lacks, oldest first
        self._tag_commits: dict[Update, str] = {}
        self.updates = list(updates)
        tags = [
            (old, new, ref) for old, new, ref in updates if ref.startswith("refs/tags/") and not changes.is_null(new)
        ]
        if len(tags) > 1:  # One tag is checked like any other ref.
            self._plan(tags)

    def _plan(self, tags: list[Update]) -> None:
        """Puts the tags last, by their age, and drops those that bring nothing in."""
        repository = self._repository
        commits = repository.objects.look_up([f"{new}^{{commit}}" for _, new, _ in tags], "commit")
        _, trunk = changes.trunk(repository, self._remote)
        self._graph = repository.commits.graph([commit for commit in commits if commit], [trunk] if trunk else [])
        for tag, commit in zip(tags, commits, strict=True):
            if commit and commit in self._graph:  # Otherwise it is of no commit, or of one that the default branch has.
                self._tag_commits[tag] = commit
        position = {commit: number for number, commit in enumerate(self._graph)}
        every_tag = set(tags)
        self.updates = [update for update in self.updates if update not in every_tag]
        self.updates += sorted(self._tag_commits, key=lambda tag: position[self._tag_commits[tag]])

    def check(self, update: Update) -> Report:
        old, new, ref = update
        commit = self._tag_commits.get(update)
        if commit and self._adds_no_fault(commit, ref):
            report = Report()
        else:
            report = check_outgoing(self._repository, old, new, ref, self._remote)
        if commit and report.exit_code == 0:
            self._passed.add(commit)
        return report

    def _adds_no_fault(self, commit: str, ref: str) -> bool:
        """Tells whether the commits since a tag that passed are faultless. Any doubt is left to the whole check."""
        base = commit
        while base not in self._passed:
            if not (parents := self._graph.get(base)):
                return False
            base = parents[0]
        try:
            change = changes.between(self._repository, [base], commit, Mode.PUSH)
            if _moves_the_standard(change):
                return False
            report = engine.check(change)
            # An edit to one file can make a reference of a line in another, which an earlier tag brought in.
            whole = engine.check(changes.pushed(self._repository, None, commit, ref, self._remote), ["reference"])
        except GuardError:
            return False
        return not (report.findings or report.unchecked or whole.exit_code)


def _moves_the_standard(change: Change) -> bool:
    """Tells whether the policy or a set changes. A file that passed in the earlier tag may then be at fault."""
    if change.touches(POLICY_FILE, BASELINE_FILE):
        return True
    policy = engine.judging_policy(change)
    for held_out in policy.sets.values():
        if held_out.freeze in change.touched or any(policy.is_data(held_out, path) for path in change.touched):
            return True
    return False
