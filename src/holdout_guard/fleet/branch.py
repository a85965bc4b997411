"""The branch on which a rollout proposes the guard to one repository. It is only ever added to."""

from holdout_guard.check import changes, engine
from holdout_guard.core.change import Mode
from holdout_guard.core.errors import CannotCheck, Refused
from holdout_guard.core.finding import Finding
from holdout_guard.fleet.pull_request import BRANCH, title
from holdout_guard.git.clone import Clone
from holdout_guard.git.transaction import Transaction
from holdout_guard.github.workflows.faults import check_workflow
from holdout_guard.ledger.entries import with_missing_lines
from holdout_guard.owners.guarded import checking_workflows
from holdout_guard.record.log import log_lines
from holdout_guard.setup.init.guarding import GuardedRepository, guard_repository
from holdout_guard.setup.init.options import InitOptions, Waiving

_UPDATE = "Bring the held-out guard up to date"


class RolloutBranch:
    def __init__(self, clone: Clone, options: InitOptions) -> None:
        if clone.base_branch == BRANCH:
            raise CannotCheck(f"{BRANCH} is its default branch, which a rollout never touches")
        self._clone = clone
        self._was_checked = bool(checking_workflows(clone.tree(clone.base)))
        # Where CI already runs the check, a finding that got past it must not be waived.
        self._options = options._replace(waiving=Waiving.ALL_IF_TIGHTENED if self._was_checked else Waiving.ALL)
        tip = clone.find(f"refs/remotes/origin/{BRANCH}")
        self.unmerged_tip = tip if tip and not clone.is_ancestor(tip, clone.base) else None

    def stage_guard(self) -> GuardedRepository:
        """Stages what `init` would, on top of what the clone has checked out."""
        repository = self._clone.reopened()
        workflow = check_workflow(repository.index_tree(), self._clone.base_branch)
        faults = workflow.fatal_faults if workflow else []
        return guard_repository(repository, Transaction(), self._options, workflow_faults=faults)

    def refuse_turning_red(self, guarded: GuardedRepository) -> None:
        """Raises Refused if what is staged has an error that the default branch's CI does not report already."""
        errors = self._staged_errors()
        if errors and self._was_checked and guarded.had_policy:
            report = engine.check(changes.at(self._clone, self._clone.base))
            known = {error.identity for error in report.errors}
            errors = [error for error in errors if error.identity not in known]
        if errors:
            raise Refused(f"the check would fail, on what no waiver covers: {errors[0].path}: {errors[0].message}")

    def _staged_errors(self) -> list[Finding]:
        repository = self._clone.reopened()
        report = engine.check(changes.uncommitted(repository, repository.index_tree(), Mode.WORK_TREE))
        if report.unchecked:
            raise Refused(f"it could not be checked: {report.unchecked[0].reason}")
        return report.errors

    def push(self, guarded: GuardedRepository) -> bool:
        """Puts the guard that is staged on the branch. Returns False if the branch has it already."""
        if self.unmerged_tip is None:
            commit: str | None = self._clone.commit_staged([self._clone.base], title(guarded))
        else:
            commit = self._commit_on(self.unmerged_tip, guarded)
        if commit is None:
            return False
        self._clone.push(commit, BRANCH)
        return True

    def _commit_on(self, tip: str, fresh: GuardedRepository) -> str | None:
        """Returns the commit that brings the branch up to date by adding to it, or None if it already is."""
        clone = self._clone
        fresh_tree = clone.write_tree()
        parents = [tip] if clone.is_ancestor(clone.base, tip) else [tip, clone.base]
        others = clone.others_commits(tip)
        if clone.stage_merge(tip):
            merged = self.stage_guard()
            if self._was_checked or others or not self._staged_errors():
                return clone.commit_staged(parents, _UPDATE) if merged.written else None
        if others:
            raise Refused(
                f"{BRANCH} conflicts with {clone.base_branch}, and has someone else's commit {others[0][:10]}: "
                "resolve that"
            )
        # Every commit on the branch is ours, so the fresh plan can replace it.
        clone.stage_tree(fresh_tree)
        for held_out in fresh.policy.sets.values():
            self._keep_lines_of(held_out.log, tip)
        return clone.commit_staged(parents, _UPDATE)

    def _keep_lines_of(self, log: str, tip: str) -> None:
        """Stages the log with the lines that the branch has in it, since a log may lose none."""
        clone = self._clone
        on_branch = clone.tree(tip).read(log)
        if not on_branch:
            return
        content = clone.tree(clone.base).read(log) or b""
        for version in (on_branch, clone.disk.read(log)):
            content = with_missing_lines(content, log_lines(version))
        clone.disk.write(log, content)
        clone.index.stage([log])
