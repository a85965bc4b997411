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
from holdout_guard.owners.guarded import Guard, guard_of, guarded_workflows, ownership_fault
from holdout_guard.policy.load import valid_policy
from holdout_guard.rules.context import Context

Owners = tuple[str, ...]


def check(context: Context) -> Iterator[Outcome]:
    if approvals := context.change.approvals:
        yield from _Check(context, approvals).outcomes()


class _Check:
    def __init__(self, context: Context, approvals: Approvals) -> None:
        self._approvals = approvals
        judge = _judging_context(context, approvals)
        self._logs = {held_out.log for held_out in judge.policy.sets.values()}
        self._codeowners = judge.codeowners
        new_workflows = guarded_workflows(context.tree)
        self._guards = [
            guard if guard.set else guard._replace(paths=(*guard.paths, *new_workflows)) for guard in judge.guards
        ]
        self._doubts: list[CannotCheck] = []  # questions about the paths in hand that the forge did not answer

    def outcomes(self) -> Iterator[Outcome]:
        pusher = self._approvals.pusher
        unsettled: list[str] = []
        for (_, owners), paths in self._by_owners(self._approvals.changed).items():
            if pusher and self._is_owner(pusher, owners):
                yield Note(f"@{pusher}, who pushed, is an owner of {listing(paths)}")
            else:
                unsettled += paths
        if not unsettled:
            return
        for proposal in self._approvals.proposals(frozenset(unsettled), self._logs):
            for (name, owners), paths in self._by_owners(proposal.paths).items():
                yield from self._judge(proposal, name, owners, paths)

    def _guard(self, path: str) -> Guard | None:
        """Returns the path's guard. CODEOWNERS may give a path to only some of its owners, and cannot add any."""
        guard = guard_of(path, self._guards)
        if guard is None:
            return None
        named = {owner.lower() for owner in self._codeowners.owners(path)}
        chosen = tuple(owner for owner in guard.owners if owner.lower() in named)
        return guard._replace(owners=chosen or guard.owners)

    def _is_guarded(self, path: str) -> bool:
        return guard_of(path, self._guards) is not None

    def _by_owners(self, paths: Iterable[str]) -> dict[tuple[str | None, Owners], list[str]]:
        """Groups those of the paths that are guarded by their set's name and their owners."""
        groups: dict[tuple[str | None, Owners], list[str]] = {}
        for path in sorted(paths):
            if guard := self._guard(path):
                groups.setdefault((guard.set, guard.owners), []).append(path)
        return groups

    def _judge(self, proposal: Proposal, name: str | None, owners: Owners, paths: list[str]) -> Iterator[Outcome]:
        self._doubts = []
        author = proposal.author
        if author and self._is_only_owner(author, owners):
            yield Note(f"no approval is needed for {listing(paths)}: the author, @{author}, is their only owner")
            return
        # An author who cannot be told to be alone simply needs an approval.
        self._doubts = [doubt for doubt in self._doubts if not isinstance(doubt, CannotTell)]
        objections: list[str] = []
        for review in self._approvals.reviews(proposal):
            if self._ask(partial(self._counts, proposal, review, owners, objections)):
                yield Note(f"@{review.login} approved {listing(paths)}")
                return
        if self._approvals.pusher:
            self._is_owner(self._approvals.pusher, owners)  # This is a no, but it may come with a doubt.
        if self._doubts:
            yield self._undecided(proposal, paths)
            return
        message, fix = self._unapproved(proposal, owners)
        if objections:
            message += f" ({'; '.join(objections)})"
        for path in paths:
            yield Finding("approval", message, fix, set=name, path=path)

    def _ask(self, question: Callable[[], bool]) -> bool:
        """Returns the answer. A question that cannot be answered counts as a no, and is kept as a doubt."""
        try:
            return question()
        except CannotCheck as doubt:
            self._doubts.append(doubt)
            return False

    def _is_owner(self, login: str, owners: Owners) -> bool:
        users_first = sorted(owners, key=lambda owner: "/" in owner or not owner.startswith("@"))
        return any(self._ask(partial(self._approvals.is_owner, login, owner)) for owner in users_first)

    def _is_only_owner(self, login: str, owners: Owners) -> bool:
        answers = (self._ask(partial(self._approvals.is_only_member, login, owner)) for owner in owners)
        return bool(owners) and all(answers)

    def _counts(self, proposal: Proposal, review: Review, owners: Owners, objections: list[str]) -> bool:
        """Tells whether the review is a valid approval. If an owner's is not, the reason is added to `objections`."""
        login = review.login
        if login.lower() == (proposal.author or "").lower():
            return False
        if review.state != "APPROVED":
            if f"@{login.lower()}" in map(str.lower, owners):
                fate = "was dismissed" if review.state == "DISMISSED" else "asks for changes"
                objections.append(f"@{login}'s review {fate}")
            return False
        if not self._is_owner(login, owners):
            return False
        if objection := self._objection(proposal, review):
            objections.append(objection)
            return False
        return True

    def _objection(self, proposal: Proposal, approval: Review) -> str | None:
        """Says why an owner's approval does not count, if it does not."""
        login = approval.login
        if self._approvals.can_write(login) is False:
            return f"@{login} has no write access"
        if approval.commit is None:
            return f"the commit that @{login} approved is gone"
        if changed := self._approvals.changed_since(proposal, approval.commit, self._is_guarded, self._logs):
            return f"@{login}'s approval is stale: {listing(changed, 3)} changed after it"
        return None

    def _unapproved(self, proposal: Proposal, owners: Owners) -> tuple[str, str]:
        """Returns the message and the fix for a change that no owner approved."""
        who, pusher = " or ".join(owners), self._approvals.pusher
        if proposal.number:
            message = f"changed in pull request #{proposal.number} with no approval from {who}"
        elif pusher:
            message = f"was pushed by @{pusher}, with no pull request that {who} approved"
        else:
            message = f"changed in a commit that belongs to no pull request that {who} approved"
        if proposal.number and not pusher:
            return message, f"ask {who} to approve; the check then runs again by itself, or can be re-run"
        return message, f"have {who} look at the change now; `holdout-guard protect` keeps it from happening again"

    def _undecided(self, proposal: Proposal, paths: list[str]) -> Outcome:
        """Reports paths whose approval the forge left in doubt."""
        doubt = self._doubts[-1]
        if all(isinstance(one, CannotTell) for one in self._doubts):
            if proposal.number and all(map(self._is_owned, paths)) and self._approvals.gated():
                return Note(
                    f"approval of {listing(paths)} is left to GitHub: the token cannot tell who the owners are, "
                    "and the branch's rules require code-owner review"
                )
            if not self._approvals.base.entry(POLICY_FILE):
                # The change that adopts the guard chooses its own owners, and GitHub has no CODEOWNERS to go by yet.
                message = f"approval of {listing(paths)}, which this change brings under guard, was not confirmed"
                return Finding("approval", message, f"for later changes: {doubt}", "warning", path=paths[0])
        return Unchecked("approval", f"{listing(paths)}: {doubt}")

    def _is_owned(self, path: str) -> bool:
        """Tells whether CODEOWNERS gives the path to its owners alone, so that the forge will ask one of them."""
        guard = self._guard(path)
        return guard is not None and not ownership_fault(self._codeowners, path, guard)


def _judging_context(context: Context, approvals: Approvals) -> Context:
    """Returns the context of the base commit or, if that has no policy, the change's own."""
    policy = valid_policy(approvals.base)
    if policy is None:
        return context
    return Context(Change(approvals.base, [], context.change.history, Mode.RANGE, None), policy)
