"""Spares a push of many tags from checking the same commits again for each tag."""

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
        self._repository, self._remote = repository, remote
        self._passed: set[str] = set()
        tags = [update for update in updates if update[2].startswith("refs/tags/") and not changes.is_null(update[1])]
        tags = tags if len(tags) > 1 else []  # One tag is checked like any other ref.
        commits = repository.objects.look_up([f"{new}^{{commit}}" for _, new, _ in tags], "commit")
        trunk = changes.trunk(repository, remote)[1] if tags else None
        self._graph = repository.commits.graph(list(filter(None, commits)), [trunk] if trunk else [])
        age = {commit: number for number, commit in enumerate(self._graph)}
        # A tag of a commit that the default branch has already, or of no commit, brings nothing in.
        self._commits = {tag: commit for tag, commit in zip(tags, commits, strict=True) if commit and commit in age}
        every_tag = set(tags)
        self.updates = [update for update in updates if update not in every_tag]
        self.updates += sorted(self._commits, key=lambda tag: age[self._commits[tag]])

    def check(self, update: Update) -> Report:
        commit = self._commits.get(update)
        is_sound = commit and self._adds_no_fault(commit, update[2])
        report = Report() if is_sound else check_outgoing(self._repository, *update, self._remote)
        if commit and not report.exit_code:
            self._passed.add(commit)
        return report

    def _adds_no_fault(self, commit: str, ref: str) -> bool:
        """Whether the commits since a tag that passed are faultless. Any doubt is left to the whole check."""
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
    """With another policy or other cases, a file that passed in the earlier tag may be at fault in this one."""
    if change.touches(POLICY_FILE, BASELINE_FILE):
        return True
    policy = engine.judging_policy(change)
    return any(policy.is_data(s, path) or path == s.freeze for s in policy.sets.values() for path in change.touched)
