"""The two rulesets that make the check bind in one repository. No other ruleset is ever changed."""

import json
from collections.abc import Callable, Iterable, Iterator
from enum import Enum
from typing import Any, NamedTuple, Self

from holdout_guard.core.policy import Policy
from holdout_guard.core.resources import resource_text
from holdout_guard.github.client import Client, Denied, ForgeError, field, optional, route
from holdout_guard.github.project import Project

Ruleset = dict[str, Any]
_ADMIN_ROLE = 5
_KEYS: dict[str, type] = {"name": str, "target": str, "enforcement": str}
_KEYS |= {"conditions": dict, "bypass_actors": list, "rules": list}


def sole_owners(policy: Policy) -> list[str]:
    """The owners who have no co-owner, so that nobody could approve their own pull requests."""
    groups = [{owner.lower() for owner in owners} for owners in policy.owner_groups]
    return sorted({owner for group in groups if len(group) == 1 for owner in group})


class Group(Enum):
    """What a repository's owners need of the default branch's rules. The value names an organisation's ruleset."""

    OWNERS = "holdout-guard"
    SOLE_OWNER = "holdout-guard sole owner"
    NO_OWNERS = "holdout-guard no owners"

    @classmethod
    def of(cls, policy: Policy, project: Project) -> "Group":
        if not policy.owner_groups:
            return cls.NO_OWNERS
        return cls.SOLE_OWNER if any(_is_one_person(owner, project) for owner in sole_owners(policy)) else cls.OWNERS


def default_branch_ruleset(client: Client | None, *, has_owners: bool) -> Ruleset:
    ruleset: Ruleset = json.loads(resource_text("ci/rulesets/default-branch.json"))
    rules = {rule["type"]: rule for rule in ruleset["rules"]}
    if not has_owners:
        ruleset["rules"].remove(rules["pull_request"])
    if client and client.is_enterprise_server:  # There, the Actions app has another id.
        check = rules["required_status_checks"]["parameters"]["required_status_checks"][0]
        if app := optional(client.find("/apps/github-actions") or {}, "id", int):
            check["integration_id"] = app
        else:
            del check["integration_id"]
    return ruleset


def reads_ruleset() -> Ruleset:
    return dict(json.loads(resource_text("ci/rulesets/reads-branch.json")))


def wanted(policy: Policy, project: Project | None) -> list[Ruleset]:
    """The rulesets as they should be. With no project, whatever only GitHub can tell is left at its default."""
    main = default_branch_ruleset(project.client if project else None, has_owners=bool(policy.owner_groups))
    users = dict.fromkeys(_user_id(owner, project) for owner in sole_owners(policy) if _is_one_person(owner, project))
    return [main | {"bypass_actors": list(map(bypass, users))}, reads_ruleset()]


def bypass(user: int | None = None) -> dict[str, Any]:
    """Lets that user, or else administrators, merge a pull request. They still cannot push or force-push."""
    kind = "User" if user else "RepositoryRole"
    return {"actor_id": user or _ADMIN_ROLE, "actor_type": kind, "bypass_mode": "pull_request"}


def _is_one_person(owner: str, project: Project | None) -> bool:
    return "/" not in owner or (project is not None and len(project.members(owner) or ()) == 1)


def _user_id(owner: str, project: Project | None) -> int | None:
    if project is None or project.client.is_enterprise_server:  # That has no bypass for a single user.
        return None
    if "/" in owner:
        login = next(iter(project.members(owner) or ()), None)
    else:
        login = owner[1:] if owner.startswith("@") else project.account_of(owner)
    return optional(project.find(route("users", login)) or {}, "id", int) if login else None


class Action(Enum):
    NONE = "is up to date"
    CREATE = "was created"
    UPDATE = "was updated"


class Difference(NamedTuple):
    """How one of our rulesets differs from what GitHub has."""

    name: str
    action: Action
    body: Ruleset
    id: int | None = None

    @classmethod
    def between(cls, present: Ruleset, merged: Ruleset, number: int) -> Self:
        return cls(merged["name"], Action.NONE if merged == present else Action.UPDATE, merged, number)

    def __str__(self) -> str:
        return f'The ruleset "{self.name}" {self.action.value}'


def differences(project: Project, policy: Policy) -> Iterator[Difference]:
    """A ruleset that the repository has from `protect --org` stands in for one of its own."""
    client, path = project.client, f"{project.path}/rulesets"
    ids, inherited = {}, set()
    for listed in client.pages(path, includes_parents="true"):
        if optional(listed, "source_type", str) in (None, "Repository"):
            ids[field(listed, "name", str)] = field(listed, "id", int)
        elif optional(listed, "enforcement", str) == "active":
            inherited.add(field(listed, "name", str))
    main, reads = wanted(policy, project)
    for ruleset, theirs in ((main, Group.of(policy, project).value), (reads, reads["name"])):
        if (number := ids.get(ruleset["name"])) is not None:
            present = stored_ruleset(client, path, number)
            yield Difference.between(present, at_least(present, ruleset), number)
        else:
            yield Difference(ruleset["name"], Action.NONE if theirs in inherited else Action.CREATE, ruleset)


def stored_ruleset(client: Client, path: str, number: int) -> Ruleset:
    document = client.get(path + route(number))
    return {key: value for key, kind in _KEYS.items() if (value := optional(document, key, kind)) is not None}


def at_least(present: Ruleset, needed: Ruleset) -> Ruleset:
    merged: Ruleset = _merged(present, needed) | {"enforcement": "active"}
    merged["conditions"]["ref_name"]["exclude"] = []
    if "bypass_actors" not in present:  # only those who may edit a ruleset are shown them
        del merged["bypass_actors"]
    return merged


def _merged(present: Any, needed: Any) -> Any:
    """Merges what is needed into what is present. An admin's stricter choices and further rules are kept."""
    if type(present) is not type(needed):
        return needed
    if isinstance(needed, dict):
        return {**present, **{key: _merged(present.get(key), value) for key, value in needed.items()}}
    if isinstance(needed, list):
        items = {_identity(item): item for item in present}
        return list((items | {_identity(i): _merged(items.get(_identity(i)), i) for i in needed}).values())
    if isinstance(needed, bool) or needed == 0:
        return max(present, needed)
    return present if needed == "pull_request" else needed


def _identity(item: Any) -> str:
    keys = ("type", "context", "actor_type", "actor_id")
    return repr([item.get(key) for key in keys] if isinstance(item, dict) else item)


def apply(project: Project, policy: Policy) -> Iterator[Difference]:
    needs = "Rulesets take a token with `Administration: write` and, for a private repository, a paid plan"
    return write(project.client, f"{project.path}/rulesets", lambda: differences(project, policy), needs)


def write(client: Client, path: str, found: Callable[[], Iterable[Difference]], needs: str) -> Iterator[Difference]:
    """`needs` is said if GitHub refuses the token."""
    try:
        for difference in list(found()):
            if difference.action is Action.UPDATE:
                field(client.send("PUT", path + route(difference.id), difference.body), "id", int)
            elif difference.action is Action.CREATE:
                field(client.send("POST", path, difference.body), "id", int)
            yield difference
    except Denied as denied:
        raise ForgeError(f"{denied}\n{needs}" if denied.status in (403, 404) else str(denied)) from None
