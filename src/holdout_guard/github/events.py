"""Turns the event of a workflow run into a Change, and checks it."""

import json
import os
from collections.abc import Collection
from functools import cached_property, partial
from typing import Any

from holdout_guard.check import changes, engine, pushes
from holdout_guard.core.change import Change, Mode
from holdout_guard.core.errors import CannotCheck, UsageError
from holdout_guard.core.finding import FindingKind, Note, Outcome, Report, Unchecked
from holdout_guard.git.repository import Repository
from holdout_guard.github.approvals import GitHubApprovals
from holdout_guard.github.checkout import Checkout
from holdout_guard.github.client import Client, field, optional
from holdout_guard.github.lfs_content import fetch_lfs_content
from holdout_guard.github.merge_queue import MergeGroup, queued_for
from holdout_guard.github.project import Project, Pull, number_in_subject

_RULES_THAT_READ_DATA = {"copy", "support", "pools", "disclosure", "log"}


def read_event() -> tuple[str, Any]:
    name, path = os.environ.get("GITHUB_EVENT_NAME"), os.environ.get("GITHUB_EVENT_PATH")
    if not name or not path:
        raise UsageError(
            "`ci` reads the event of a GitHub Actions run, and there is none. Elsewhere, use `check --range`"
        )
    try:
        with open(path, "rb") as file:
            return name, field({"event": json.load(file)}, "event", dict)
    except (OSError, ValueError, RecursionError) as error:
        raise CannotCheck(f"the event in {path} cannot be read: {error}") from None


class Run:
    def __init__(self, repository: Repository, name: str, event: Any, only: Collection[str]) -> None:
        self.repository, self.checkout = repository, Checkout(repository)
        self.name, self.event, self.only = name, event, only
        self.remarks: list[Outcome] = []

    def report(self) -> Report:
        handlers = {"merge_group": self._merge_group, "push": self._push}
        handlers |= dict.fromkeys(("pull_request", "pull_request_review", "pull_request_target"), self._pull_request)
        handlers |= dict.fromkeys(("schedule", "workflow_dispatch"), self._whole_tree)
        return handlers.get(self.name, self._unknown)().plus(self.remarks)

    @cached_property
    def project(self) -> Project:
        name = os.environ.get("GITHUB_REPOSITORY") or field(self.event, "repository.full_name", str)
        return Project(Client(shares_time_limit=True), name)

    @cached_property
    def default(self) -> str | None:
        return optional(self.event, "repository.default_branch", str) or self.repository.default_branch()

    def _head(self) -> str:
        named = os.environ.get("GITHUB_SHA")
        return self.checkout.commit(named, "the run's commit") if named else self.repository.resolve("HEAD")

    def _replaced(self) -> str | None:
        """The tip before this push. If it is out of reach, the rest is still checked."""
        before = optional(self.event, "before", str)
        try:
            return None if not before or changes.is_null(before) else self.checkout.commit(before, "the replaced tip")
        except CannotCheck as error:
            self.remarks.append(Unchecked("log", str(error)))
            return None

    def _check(self, change: Change, approvals: GitHubApprovals | None = None) -> Report:
        change.approvals, policy = approvals, engine.judging_policy(change)
        reads_data = not self.only or _RULES_THAT_READ_DATA.intersection(self.only)
        unfetched = fetch_lfs_content(self.repository, change, policy) if reads_data else []
        return engine.check(change, self.only, policy).plus(unfetched)

    def _pull_request(self) -> Report:
        document = field(self.event, "pull_request", dict)
        pull, proposed = Pull.of(document), field(document, "head.sha", str)
        head = self._head()
        parents = self.repository.commits.parents(head)
        if parents[1:] == [proposed] and self._is_base(parents[0], pull.base, proposed):
            # The test merge's first parent is the base as it is now; the event's `base.sha` can be stale.
            base = self.checkout.commit(parents[0], "the base")
            bases = [base]
        else:
            head = self.checkout.commit(proposed, "the pull request's head")
            base = self.checkout.branch_tip(pull.base) or self.checkout.commit(
                field(document, "base.sha", str), "the base"
            )
            bases = self.repository.merge_bases(base, head)
            if bases == [head]:  # it has been merged since
                base = self.checkout.commit(field(document, "base.sha", str), "the base")
                bases = self.repository.merge_bases(base, head)
        change = changes.between(self.repository, bases, head, Mode.PULL_REQUEST, replaced=self._replaced())
        start = next(iter(bases), None)
        return self._check(
            change, GitHubApprovals(self.checkout, self.project, pull.lands_on, base, head, pull, start=start)
        )

    def _is_base(self, commit: str, branch: str, proposed: str) -> bool:
        """When a pull request is moved to another base, GitHub keeps the test merge with the old one."""
        repository, tips = self.repository, self.checkout.branch_tips(branch)
        if not tips or not repository.find(commit):
            return optional(self.event, "changes.base", dict) is None
        for tip in (tip for tip in tips if repository.is_ancestor(commit, tip)):
            # If the branch has more of the pull request's commits than that one has, it came from another branch.
            forks = repository.merge_bases(tip, proposed)
            return forks == [proposed] or all(repository.is_ancestor(fork, commit) for fork in forks)
        return False

    def _merge_group(self) -> Report:
        group = field(self.event, "merge_group", dict)
        base = self.checkout.commit(field(group, "base_sha", str), "the merge group's base")
        head = self.checkout.commit(field(group, "head_sha", str), "the merge group's head")
        branch = (optional(group, "base_ref", str) or self.default or "").removeprefix("refs/heads/")
        # The base may be an earlier entry, which can be merged with this one although its own check failed.
        if (tip := self.checkout.branch_tip(branch)) is None:
            raise CannotCheck(f"the checkout lacks the branch {branch}: check out with `fetch-depth: 0`")
        start = next(iter(self.repository.merge_bases(tip, base)), base)
        ref = optional(group, "head_ref", str) or os.environ.get("GITHUB_REF", "")
        queue = MergeGroup(self.repository, self.project, ref, start, base)
        approvals = GitHubApprovals(
            self.checkout, self.project, branch, start, head, queue.pull_of, guessed=queue.earlier
        )
        return self._check(self._queued([start], head), approvals)

    def _queued(self, bases: list[str], head: str) -> Change:
        """The queue may have squashed these commits. Their originals were judged on the pull request."""
        squashed = self.repository.commits.graph([head], bases).keys()
        return changes.between(self.repository, bases, head, Mode.PULL_REQUEST, squashed=squashed)

    def _push(self) -> Report:
        ref, after = field(self.event, "ref", str), field(self.event, "after", str)
        if changes.is_null(after):
            self.remarks.append(Note(f"{ref} was deleted, so there is no tree to check"))
            return pushes.check_update(self.repository, field(self.event, "before", str), after, ref)
        head = self.checkout.commit(after, "the pushed commit")
        if ref == f"refs/heads/{self.default}":
            return self._push_to_default(head, ref.removeprefix("refs/heads/"))
        if (branch := queued_for(ref)) and (tip := self.checkout.branch_tip(branch)):
            return self._check(self._queued(self.repository.merge_bases(tip, head), head))
        return self._check(self._topic(head, self._replaced() if ref.startswith("refs/heads/") else None))

    def _push_to_default(self, head: str, branch: str) -> Report:
        before = self._replaced()
        change = partial(
            changes.between, self.repository, [before] if before else [], head, Mode.COMMIT, replaced=before
        )
        pusher = optional(self.event, "sender.login", str) or optional(self.event, "pusher.name", str)

        def pull_of(commit: str) -> Pull | None:
            return self.project.merged_pull(commit, branch, number_in_subject(self.repository.commits.subject(commit)))

        approvals = None
        if self.remarks:
            self.remarks.append(Unchecked("approval", "without the replaced tip, what the push changed is not known"))
        else:
            approvals = GitHubApprovals(self.checkout, self.project, branch, before, head, pull_of, pusher=pusher)
        report = self._check(change(), approvals)
        # A squash may reorder the log, and only GitHub can say which commits are squashes.
        suspects = {f.commit for f in report.errors if f.kind is FindingKind.LOG_REORDERED and f.commit}
        try:
            squashed = {commit for commit in suspects if (pull := pull_of(commit)) and pull.merge_commit == commit}
        except CannotCheck as error:
            self.remarks.append(Unchecked("log", f"a commit that reorders the log may be a squash: {error}"))
            squashed = suspects
        return self._check(change(squashed=squashed), approvals) if squashed else report

    def _topic(self, head: str, replaced: str | None) -> Change:
        trunk = self.checkout.branch_tip(self.default) if self.default else None
        if trunk is None and self.repository.shallow:
            raise CannotCheck("the checkout is shallow and lacks the default branch: check out with `fetch-depth: 0`")
        bases = self.repository.merge_bases(trunk, head) if trunk else []
        mode = Mode.PULL_REQUEST if bases else Mode.COMMIT
        return changes.between(self.repository, bases, head, mode, replaced=replaced)

    def _whole_tree(self) -> Report:
        ref = os.environ.get("GITHUB_REF")
        if self.name == "workflow_dispatch" and ref and self.default and ref != f"refs/heads/{self.default}":
            return self._check(self._topic(self._head(), None))
        return self._check(changes.at(self.repository, self._head()))

    def _unknown(self) -> Report:
        left_out = "so approval, loosening of the policy and a replaced tip were left out"
        self.remarks.append(Note(f"the event {self.name!r} names no change that is known here, {left_out}"))
        return self._whole_tree()
