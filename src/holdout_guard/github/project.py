"""What GitHub knows of one repository: its people, pull requests and branch rules."""

import re
from functools import cache
from typing import Any, NamedTuple

from holdout_guard.core.change import Review
from holdout_guard.core.errors import CannotTell, UsageError
from holdout_guard.github.client import Client, Denied, ForgeError, field, optional, route

_DECIDING = ("APPROVED", "CHANGES_REQUESTED", "DISMISSED")
_LAG = (0.5, 1, 2, 4, 8)  # seconds. Just after a merge, GitHub may not yet tie a commit to its pull request.
_CLASSIC_RULE = """
query($owner: String!, $name: String!, $ref: String!) {
  repository(owner: $owner, name: $name) { ref(qualifiedName: $ref) { refUpdateRule { requiresCodeOwnerReviews } } }
}"""


class Pull(NamedTuple):
    number: int
    author: str | None
    base: str
    merge_commit: str | None
    head: str | None
    is_merged: bool
    stack_base: str | None = None  # If it is a layer of a stack, `base` is only the layer below.

    @property
    def lands_on(self) -> str:
        """The branch whose rules and code owners apply."""
        return self.stack_base or self.base

    @classmethod
    def of(cls, document: Any) -> "Pull":
        author, merge_commit = optional(document, "user.login", str), optional(document, "merge_commit_sha", str)
        head, is_merged = optional(document, "head.sha", str), bool(optional(document, "merged_at", str))
        number, base = field(document, "number", int), field(document, "base.ref", str)
        return cls(number, author, base, merge_commit, head, is_merged, optional(document, "stack.base.ref", str))


def number_in_subject(subject: str) -> int | None:
    """The pull request that a commit's subject names, as GitHub's merges do. Its author can write the same."""
    named = re.search(r"^Merge pull request #(\d{1,9})\b|\(#(\d{1,9})\)$", subject)
    return int(named[1] or named[2]) if named else None


class Project:
    def __init__(self, client: Client, full_name: str) -> None:
        if not re.fullmatch(r"[\w.-]+/[\w.-]+", full_name):
            raise UsageError(f"{full_name!r} is not a GitHub repository's OWNER/NAME")
        self.client, self.full_name = client, full_name
        self.path = route("repos", *full_name.split("/"))
        self.find = cache(client.find)
        self.reviews = cache(self._reviews)
        self.merged_pull = cache(self._merged_pull)
        self.pull = cache(self._pull)
        self.rules = cache(self._rules)
        self._lag = iter(_LAG)  # All commits share these waits.

    # --- Pull requests ---

    def _pull(self, number: int) -> Pull:
        return Pull.of(self.client.get(self.path + route("pulls", number)))

    def _merged_pull(self, commit: str, branch: str, named: int | None) -> Pull | None:
        """The pull request that brought a commit into the branch. `named` is the one that its subject names."""
        while True:
            pulls = list(map(Pull.of, self.client.pages(self.path + route("commits", commit, "pulls"))))
            if named and not pulls and (document := self.client.find(self.path + route("pulls", named))):
                pulls = [pull for pull in [Pull.of(document)] if pull.merge_commit == commit]
            merged = [one for one in pulls if one.is_merged and one.lands_on == branch]  # GitHub lists open ones too.
            if merged or (pause := next(self._lag, None)) is None:
                return max(merged, key=lambda pull: pull.merge_commit == commit, default=None)
            self.client.pace.sleep(pause)

    def _reviews(self, number: int) -> list[Review]:
        """Each person's latest review that decides anything: a comment does not."""
        latest = {}
        for review in self.client.pages(self.path + route("pulls", number, "reviews")):
            login, state = optional(review, "user.login", str), field(review, "state", str).upper()
            if login and state in _DECIDING:
                latest[login.lower()] = Review(login, state, optional(review, "commit_id", str))
        return list(latest.values())

    # --- People ---

    def is_owner(self, login: str, owner: str) -> bool:
        if not owner.startswith("@"):
            return self._has_address(login, owner.lower())
        if "/" not in owner:
            return login.lower() == owner[1:].lower()
        if (membership := self.find(team_route(owner) + route("memberships", login))) is not None:
            return field(membership, "state", str) == "active"
        if (team := self.find(team_route(owner))) is not None and field(team, "slug", str):
            return False
        raise CannotTell(
            f"the token cannot read the team {owner}. Give the check a token with the organisation's `Members: read` "
            "(the secret HOLDOUT_GUARD_TOKEN), or make the branch's rules require code-owner review"
        )

    def is_only_member(self, login: str, owner: str) -> bool:
        if "/" not in owner:
            return self.is_owner(login, owner)
        return self.members(owner) == [login.lower()]

    def members(self, team: str) -> list[str] | None:
        """The first page of members, which is enough to tell one from several. None if the token may not see."""
        members = self.find(team_route(team) + "/members")
        return [field(member, "login", str).lower() for member in members] if isinstance(members, list) else None

    def _has_address(self, login: str, address: str) -> bool:
        """Whether the account has this e-mail address, as its profile or one of its commits shows."""
        if private := re.fullmatch(r"(?:\d+\+)?([^@]+)@users\.noreply\.github\.com", address):
            return private[1] == login.lower()
        if (optional(self.find(route("users", login)) or {}, "email", str) or "").lower() == address:
            return True
        if known := self.account_of(address):
            return known.lower() == login.lower()
        raise CannotTell(f"GitHub does not say whose address {address} is. Name that owner as @user")

    def account_of(self, address: str) -> str | None:
        commits = self.find(f"{self.path}/commits", author=address, per_page=1) or []
        if not isinstance(commits, list):
            raise ForgeError("GitHub's answer for the commits of an address is not a list")
        own = (c for c in commits if (optional(c, "commit.author.email", str) or "").lower() == address.lower())
        return next((optional(commit, "author.login", str) for commit in own), None)

    def can_write(self, login: str) -> bool | None:
        """None if the token is not allowed to ask."""
        access = self.find(self.path + route("collaborators", login, "permission"))
        return None if access is None else field(access, "permission", str) in ("admin", "maintain", "write")

    # --- Branch rules ---

    def _rules(self, branch: str) -> list[Any] | None:
        """The rules that active rulesets put on the branch; None if the token may not see them."""
        try:
            return list(self.client.pages(self.path + route("rules", "branches", branch)))
        except Denied as denied:
            if denied.status in (403, 404):
                return None
            raise

    def classic_protection(self, branch: str) -> Any:
        return self.find(self.path + route("branches", branch, "protection"))

    def requires_code_owners(self, branch: str) -> bool:
        reviews = (rule for rule in self.rules(branch) or () if field(rule, "type", str) == "pull_request")
        if any(optional(rule, "parameters.require_code_owner_review", bool) for rule in reviews):
            return True
        if (classic := self.classic_protection(branch)) is not None:
            return bool(optional(classic, "required_pull_request_reviews.require_code_owner_reviews", bool))
        # That takes an administrator's token. GraphQL tells anyone the classic rules that bind them.
        owner, _, name = self.full_name.partition("/")
        data = self.client.query(_CLASSIC_RULE, owner=owner, name=name, ref=f"refs/heads/{branch}")
        return bool(optional(data or {}, "repository.ref.refUpdateRule.requiresCodeOwnerReviews", bool))


def team_route(owner: str) -> str:
    organisation, _, slug = owner[1:].partition("/")
    return route("orgs", organisation, "teams", slug.lower())
