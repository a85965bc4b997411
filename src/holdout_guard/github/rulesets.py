"""The two rulesets that make the check bind. No other ruleset is ever changed."""

import json
from collections.abc import Iterator
from enum import Enum
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from holdout_guard.core.policy import Policy
from holdout_guard.core.resources import resource_text
from holdout_guard.github.client import Denied, ForgeError, field, optional, route
from holdout_guard.github.project import Project

Ruleset = dict[str, Any]
_ADMIN_ROLE = 5
_KEYS: dict[str, type] = {"name": str, "target": str, "enforcement": str}
_KEYS |= {"conditions": dict, "bypass_actors": list, "rules": list}


def sole_owners(policy: Policy) -> list[str]:
    """The owners who have no co-owner, so that nobody could approve their own pull requests."""
    groups = [{owner.lower() for owner in owners} for owners in policy.owner_groups]
    return sorted({owner for group in groups if len(group) == 1 for owner in group})


def wanted(policy: Policy, project: Project | None) -> list[Ruleset]:
    """The rulesets as they should be. With no project, whatever only GitHub can tell is left at its default."""
    main, reads = (json.loads(resource_text(f"ci/rulesets/{name}-branch.json")) for name in ("default", "reads"))
    rules = {rule["type"]: rule for rule in main["rules"]}
    if not policy.owner_groups:
        main["rules"].remove(rules["pull_request"])
    if project and urlsplit(project.client.base).path.endswith("/api/v3"):
        # On GitHub Enterprise Server, the Actions app has another id.
        check = rules["required_status_checks"]["parameters"]["required_status_checks"][0]
        if app := optional(project.find("/apps/github-actions") or {}, "id", int):
            check["integration_id"] = app
        else:
            del check["integration_id"]
    actors = [actor for owner in sole_owners(policy) if (actor := _bypass(owner, project))]
    main["bypass_actors"] = [actor for place, actor in enumerate(actors) if actor not in actors[:place]]
    return [main, reads]


def _bypass(owner: str, project: Project | None) -> dict[str, Any] | None:
    """Lets a sole owner merge their own pull request, and no more: they still cannot push or force-push."""
    login = owner[1:] if owner.startswith("@") else project.account_of(owner) if project else None
    if "/" in owner:
        members = project.members(owner) if project else None
        if members is None or len(members) != 1:
            return None
        login = members[0]
    user = optional(project.find(route("users", login)) or {}, "id", int) if project and login else None
    kind = "User" if user else "RepositoryRole"
    return {"actor_id": user or _ADMIN_ROLE, "actor_type": kind, "bypass_mode": "pull_request"}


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

    def __str__(self) -> str:
        return f'The ruleset "{self.name}" {self.action.value}'


def differences(project: Project, policy: Policy) -> Iterator[Difference]:
    listed = project.client.pages(f"{project.path}/rulesets", includes_parents="false")
    own = (r for r in listed if optional(r, "source_type", str) in (None, "Repository"))
    ids = {field(ruleset, "name", str): field(ruleset, "id", int) for ruleset in own}
    for ruleset in wanted(policy, project):
        if (number := ids.get(ruleset["name"])) is None:
            yield Difference(ruleset["name"], Action.CREATE, ruleset)
            continue
        document = project.client.get(project.path + route("rulesets", number))
        present = {key: value for key, kind in _KEYS.items() if (value := optional(document, key, kind)) is not None}
        merged = _at_least(present, ruleset) | {"enforcement": "active"}
        merged["conditions"]["ref_name"]["exclude"] = []
        if "bypass_actors" not in present:  # only those who may edit a ruleset are shown them
            del merged["bypass_actors"]
        yield Difference(ruleset["name"], Action.NONE if merged == present else Action.UPDATE, merged, number)


def _at_least(present: Any, needed: Any) -> Any:
    """Merges what is needed into what is present. An admin's stricter choices and further rules are kept."""
    if type(present) is not type(needed):
        return needed
    if isinstance(needed, dict):
        return {**present, **{key: _at_least(present.get(key), value) for key, value in needed.items()}}
    if isinstance(needed, list):
        items = {_identity(item): item for item in present}
        return list((items | {_identity(i): _at_least(items.get(_identity(i)), i) for i in needed}).values())
    if isinstance(needed, bool) or needed == 0:
        return max(present, needed)
    return present if needed == "pull_request" else needed


def _identity(item: Any) -> str:
    keys = ("type", "context", "actor_type", "actor_id")
    return repr([item.get(key) for key in keys] if isinstance(item, dict) else item)


def apply(project: Project, policy: Policy) -> Iterator[Difference]:
    try:
        for difference in list(differences(project, policy)):
            if difference.action is Action.UPDATE:
                path = project.path + route("rulesets", difference.id)
                field(project.client.send("PUT", path, difference.body), "id", int)
            elif difference.action is Action.CREATE:
                field(project.client.send("POST", f"{project.path}/rulesets", difference.body), "id", int)
            yield difference
    except Denied as denied:
        needs = "Rulesets take a token with `Administration: write` and, for a private repository, a paid plan"
        raise ForgeError(f"{denied}\n{needs}" if denied.status in (403, 404) else str(denied)) from None
