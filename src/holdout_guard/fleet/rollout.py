"""Puts the guard into many repositories, each through one branch and one pull request."""

from contextlib import ExitStack
from typing import NamedTuple

from holdout_guard.check import changes, engine
from holdout_guard.core.change import Mode
from holdout_guard.core.errors import Refused
from holdout_guard.core.finding import Finding
from holdout_guard.core.wording import listing
from holdout_guard.fleet import pull_request
from holdout_guard.fleet.targets import Fleet, Progress, Target
from holdout_guard.git.clone import BRANCH, Clone
from holdout_guard.git.repository import Repository
from holdout_guard.git.transaction import Transaction
from holdout_guard.github import rulesets
from holdout_guard.github.rulesets import Action
from holdout_guard.github.workflows.faults import CHECK, CHECK_NAME, check_workflow
from holdout_guard.github.workflows.source import own_origin, source_in
from holdout_guard.owners.guarded import checking_workflows
from holdout_guard.policy.load import valid_policy
from holdout_guard.record.log import log_lines, union
from holdout_guard.setup.init.options import InitOptions
from holdout_guard.setup.init.plan import Plan
from holdout_guard.setup.init.proposal import NoSet


class Result(NamedTuple):
    repo: str
    state: str  # current, outdated, pushed, no-set or failed
    detail: str = ""
    diff: str = ""
    pull: str | None = None


class Rollout:
    def __init__(self, fleet: Fleet, options: InitOptions, *, apply: bool, protect: bool) -> None:
        self.fleet, self.options, self.apply, self.protect = fleet, options, apply, protect

    def run(self, progress: Progress) -> list[Result]:
        return self.fleet.each(self._roll, lambda target, reason: Result(target.name, "failed", reason), progress)

    def _roll(self, target: Target, folder: str) -> Result:
        with ExitStack() as resources:
            clone = Clone(target.url, folder, self.fleet.env, target.branch)
            return _Job(self, target, clone, folder, resources).result()


class _Job:
    def __init__(self, rollout: Rollout, target: Target, clone: Clone, folder: str, resources: ExitStack) -> None:
        self.rollout, self.target, self.clone = rollout, target, clone
        self._folder, self._resources = folder, resources

    def _open(self) -> Repository:
        return self._resources.enter_context(Repository(self._folder))

    def _plan(self, *, was_checked: bool) -> tuple[Plan, list[str]]:
        """Stages what `init` would, and returns the paths that this changed."""
        plan = Plan(self._open(), Transaction(), self.rollout.options)
        workflow = check_workflow(plan.tree, self.clone.default)
        plan.find_sets()
        # Where CI already runs the check, a finding that got past it must not be waived.
        broken = workflow if workflow and workflow.fatal_faults else None
        plan.complete(adopt_all=not was_checked or plan.tightened, broken=broken)
        return plan, plan.write()

    def _errors(self, plan: Plan) -> list[Finding]:
        report = engine.check(changes.uncommitted(plan.repository, plan.repository.index_tree(), Mode.WORK_TREE))
        if report.unchecked:
            raise Refused(f"it could not be checked: {report.unchecked[0].reason}")
        return report.errors

    def result(self) -> Result:
        name = self.target.name
        if self.clone.default is None:
            return Result(name, "no-set", "it has no commits")
        repository = self._open()
        was_checked = bool(checking_workflows(repository.tree(self.clone.base)))
        try:
            plan, written = self._plan(was_checked=was_checked)
        except NoSet as error:
            paths = listing([path for candidate in error.candidates for path in candidate.paths])
            return Result(name, "no-set", f"the set may be {paths}" if paths else "nothing looks like a held-out set")
        details = [f"guessed the set {listing(list(plan.guessed))}"] * bool(plan.guessed)
        details += plan.broken.fatal_faults if plan.broken else []
        result = Result(name, "current")
        if source_in(plan.repository.index_tree().read(CHECK) or b"") == "":
            if self.rollout.apply:
                raise Refused(f"its workflow would fail, as {own_origin().trouble}: give --source URL@COMMIT")
            result = Result(name, "outdated")
            details.append("its workflow has no URL to install the tool from: give --source URL@COMMIT")
        if written:
            self._refuse_turning_red(plan, was_checked=was_checked)
            result = Result(name, "outdated", diff=self.clone.diff())
            if self.rollout.apply:
                result = self._publish(plan, written, details, was_checked=was_checked)
            else:
                details.append(listing([path.rpartition("/")[2] for path in written], 3))
        if self.rollout.protect:
            result = self._protect(result, plan, details)
        return result._replace(detail="; ".join(details))

    def _refuse_turning_red(self, plan: Plan, *, was_checked: bool) -> None:
        if errors := self._errors(plan):
            had_verdict = was_checked and plan.had_policy
            before = engine.check(changes.at(plan.repository, self.clone.base)).errors if had_verdict else []
            old = {finding.identity for finding in before}
            if new := [finding for finding in errors if finding.identity not in old]:
                raise Refused(f"the check would fail, on what no waiver covers: {new[0].path}: {new[0].message}")

    def _publish(self, plan: Plan, written: list[str], details: list[str], *, was_checked: bool) -> Result:
        clone, tree = self.clone, self.clone.staged_tree()
        if clone.pending is None:
            commit: str | None = clone.commit(tree, [clone.base], pull_request.title(plan))
        else:
            commit = self._on_top(plan, tree, was_checked=was_checked)
        if commit:
            clone.push(commit)
        details.append(f"pushed {BRANCH}" if commit else f"{BRANCH} already has it")
        pull = None
        if self.target.project:
            body = pull_request.body(plan, written)
            pull = pull_request.open_or_update(self.target.project, str(clone.default), pull_request.title(plan), body)
            details.append(pull)
        return Result(self.target.name, "pushed", pull=pull)

    def _on_top(self, fresh: Plan, fresh_tree: str, *, was_checked: bool) -> str | None:
        """The commit that brings our branch up to date by adding to it; None if it already is."""
        clone, tip = self.clone, str(self.clone.tip)
        parents = [tip] if clone.contains(tip, clone.base) else [tip, clone.base]
        message, others = "Bring the held-out guard up to date", clone.others_commits()
        if clone.stage_merge():
            plan, written = self._plan(was_checked=was_checked)
            if was_checked or others or not self._errors(plan):
                return clone.commit(clone.staged_tree(), parents, message) if written else None
        if others:
            raise Refused(
                f"{BRANCH} conflicts with {clone.default}, and has someone else's commit {others[0][:10]}: resolve that"
            )
        # Every commit on the branch is ours, so the fresh plan can replace it. Its logs' lines must be kept.
        clone.stage_tree(fresh_tree)
        repository = self._open()
        for held_out in fresh.policy.sets.values():
            raw, old = repository.tree(clone.base).read(held_out.log) or b"", repository.tree(tip).read(held_out.log)
            for lines in (log_lines(old), log_lines(fresh.disk.read(held_out.log))):
                raw = union(raw, lines)
            if old:
                fresh.disk.write(held_out.log, raw)
                repository.index.stage([held_out.log])
        return clone.commit(clone.staged_tree(), parents, message)

    def _protect(self, result: Result, plan: Plan, details: list[str]) -> Result:
        project = self.target.project
        if project is None:
            raise Refused("; ".join([*details, "--protect needs a repository on GitHub, given by its URL or by --org"]))
        # Only what has been merged counts. Anyone can edit the branch, and a check that no workflow runs blocks all.
        repository = self._open()
        merged = repository.tree(self.clone.base)
        policy, workflow = valid_policy(merged), check_workflow(merged, self.clone.default)
        proposed = (plan.policy, valid_policy(repository.tree(self.clone.pending)))
        gains_owners = not (policy and policy.owner_groups) and any(one and one.owner_groups for one in proposed)
        if workflow and not workflow.fatal_faults and not workflow.can_be_required:
            raise Refused(
                "; ".join([*details, f'no job of {workflow.path} is named "{CHECK_NAME}", so none is required'])
            )
        if not policy or not workflow or workflow.fatal_faults or gains_owners:
            details.append(f"the rulesets wait until {BRANCH} is merged")
            return result._replace(state="outdated") if result.state == "current" else result
        if self.rollout.apply:
            details += [str(d) for d in rulesets.apply(project, policy) if d.action is not Action.NONE]
        elif short := [d.name for d in rulesets.differences(project, policy) if d.action is not Action.NONE]:
            details.append(f"rulesets fall short: {listing(short)}")
            return result._replace(state="outdated")
        return result
