"""A change to a guarded path needs the approval of one of that path's owners. Only `ci` can check this.

The base commit's policy and CODEOWNERS decide, so a change cannot loosen the rule that judges it.

An approval counts if it is an owner's latest deciding review, is not the author's, and the pull
request's own changes to guarded paths are what they were when it was given. An author who is a path's
only owner needs none. A push to the default branch must come from an approved pull request, or from
an owner.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

from holdout_guard.core.change import Approvals, Change, Mode, Proposal, Review
from holdout_guard.core.errors import CannotCheck, CannotTell
from holdout_guard.core.finding import Finding, Note, Outcome, Unchecked
from holdout_guard.core.policy import POLICY_FILE
from holdout_guard.core.wording import listing
from holdout_guard.owners.codeowners import CodeOwners
from holdout_guard.owners.guarded import Guard, guard_of, guarded_workflows, guards, ownership_fault
from holdout_guard.policy.load import valid_policy
from holdout_guard.rules.context import Context

Owners = tuple[str, ...]


def check(context: Context) -> Iterator[Outcome]:
    if approvals := context.change.approvals:
        yield from _Check(context, approvals).outcomes()


class _Check:
    def __init__(self, context: Context, approvals: Approvals) -> None:
        self.approvals = approvals
        policy = valid_policy(approvals.base)
        base = Change(approvals.base, [], context.change.history, Mode.RANGE, None)
        judge = Context(base, policy) if policy else context
        self.logs = {held_out.log for held_out in judge.policy.sets.values()}
        self.codeowners = CodeOwners.in_force(judge.tree)
        new_workflows = guarded_workflows(context.tree)
        self.guards = [
            guard if guard.set else guard._replace(paths=(*guard.paths, *new_workflows))
            for guard in guards(judge.policy, judge.live_sets, judge.tree, self.codeowners)
        ]
        self.doubts: list[CannotCheck] = []

    def guard(self, path: str) -> Guard | None:
        """CODEOWNERS may give a path to only some of the policy's owners. It cannot add any."""
        if guard := guard_of(path, self.guards):
            named = {owner.lower() for owner in self.codeowners.owners(path)}
            return guard._replace(owners=tuple(o for o in guard.owners if o.lower() in named) or guard.owners)
        return None

    def by_owners(self, paths: Iterable[str]) -> dict[tuple[str | None, Owners], list[str]]:
        groups: dict[tuple[str | None, Owners], list[str]] = {}
        for path in sorted(paths):
            if guard := self.guard(path):
                groups.setdefault((guard.set, guard.owners), []).append(path)
        return groups

    def outcomes(self) -> Iterator[Outcome]:
        pusher, unsettled = self.approvals.pusher, []
        for (_, owners), paths in self.by_owners(self.approvals.changed).items():
            if pusher and self.is_owner(pusher, owners):
                yield Note(f"@{pusher}, who pushed, is an owner of {listing(paths)}")
            else:
                unsettled += paths
        for proposal in self.approvals.proposals(frozenset(unsettled), self.logs) if unsettled else ():
            for (name, owners), paths in self.by_owners(proposal.paths).items():
                yield from self.judge(proposal, name, owners, paths)

    def any_holds(self, questions: Iterable[Callable[[], bool]]) -> bool:
        """Whether any question answers yes. One that cannot be answered is added to `doubts`."""
        for question in questions:
            try:
                if question():
                    return True
            except CannotCheck as doubt:
                self.doubts.append(doubt)
        return False

    def is_owner(self, login: str, owners: Owners) -> bool:
        users_first = sorted(owners, key=lambda owner: "/" in owner or not owner.startswith("@"))
        return self.any_holds(partial(self.approvals.is_owner, login, owner) for owner in users_first)

    def judge(self, proposal: Proposal, name: str | None, owners: Owners, paths: list[str]) -> Iterator[Outcome]:
        self.doubts, author, pusher = [], proposal.author, self.approvals.pusher
        alone = [partial(self.approvals.is_only_member, author, owner) for owner in owners] if author else []
        if alone and all(self.any_holds([question]) for question in alone):
            yield Note(f"no approval is needed for {listing(paths)}: the author, @{author}, is their only owner")
            return
        self.doubts = [doubt for doubt in self.doubts if not isinstance(doubt, CannotTell)]
        objections: list[str] = []
        for review in self.approvals.reviews(proposal):
            if self.any_holds([partial(self.counts, proposal, review, owners, objections)]):
                yield Note(f"@{review.login} approved {listing(paths)}")
                return
        if pusher:
            self.is_owner(pusher, owners)
        if self.doubts:
            yield self.undecided(proposal, paths)
            return
        who = " or ".join(owners)
        if proposal.number:
            message = f"changed in pull request #{proposal.number} with no approval from {who}"
            fix = f"ask {who} to approve; the check then runs again by itself, or can be re-run"
        elif pusher:
            message = f"was pushed by @{pusher}, with no pull request that {who} approved"
        else:
            message = f"changed in a commit that belongs to no pull request that {who} approved"
        if pusher or not proposal.number:
            fix = f"have {who} look at the change now; `holdout-guard protect` keeps it from happening again"
        message += f" ({'; '.join(objections)})" if objections else ""
        yield from (Finding("approval", message, fix, set=name, path=path) for path in paths)

    def counts(self, proposal: Proposal, review: Review, owners: Owners, objections: list[str]) -> bool:
        login = review.login
        if login.lower() == (proposal.author or "").lower():
            return False
        if review.state != "APPROVED":
            if f"@{login.lower()}" in map(str.lower, owners):
                objections.append(
                    f"@{login}'s review {'was dismissed' if review.state == 'DISMISSED' else 'asks for changes'}"
                )
            return False
        if not self.is_owner(login, owners):
            return False
        if self.approvals.can_write(login) is False:
            objections.append(f"@{login} has no write access")
        elif review.commit is None:
            objections.append(f"the commit that @{login} approved is gone")
        elif since := self.approvals.changed_since(proposal, review.commit, lambda p: bool(self.guard(p)), self.logs):
            objections.append(f"@{login}'s approval is stale: {listing(since, 3)} changed after it")
        else:
            return True
        return False

    def undecided(self, proposal: Proposal, paths: list[str]) -> Outcome:
        enforced = all(
            (guard := self.guard(path)) and not ownership_fault(self.codeowners, path, guard) for path in paths
        )
        only_people = all(isinstance(doubt, CannotTell) for doubt in self.doubts)
        if proposal.number and enforced and only_people and self.approvals.gated():
            return Note(
                f"approval of {listing(paths)} is left to GitHub: the token cannot tell who the owners are, "
                "and the branch's rules require code-owner review"
            )
        if only_people and not self.approvals.base.entry(POLICY_FILE):
            # The change that adopts the guard chooses its own owners, and GitHub has no CODEOWNERS to go by yet.
            message = f"approval of {listing(paths)}, which this change brings under guard, was not confirmed"
            return Finding("approval", message, f"for later changes: {self.doubts[-1]}", "warning", path=paths[0])
        return Unchecked("approval", f"{listing(paths)}: {self.doubts[-1]}")
