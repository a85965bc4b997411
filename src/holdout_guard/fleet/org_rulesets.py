"""An organisation's rulesets, for the repositories that have the workflow. In any other, the check would never report.

A ruleset has one list of rules and one of bypasses, so the repositories are grouped by what their owners need.
"""

from collections.abc import Iterator, Mapping

from holdout_guard.core.policy import Policy
from holdout_guard.github import rulesets
from holdout_guard.github.client import Client, field, route
from holdout_guard.github.project import Project
from holdout_guard.github.rulesets import Action, Difference, Group, Ruleset

_OTHER_TARGETS = {"repository_name", "repository_property"}


class Organisation:
    def __init__(self, client: Client, name: str, members: Mapping[int, tuple[Project, Policy]]) -> None:
        """`members` has the repositories that can be protected, by their ids."""
        self.client, self.path = client, route("orgs", name, "rulesets")
        self.groups = {number: Group.of(policy, project) for number, (project, policy) in members.items()}

    def _all(self) -> Iterator[Ruleset]:
        for group in Group:
            main = rulesets.default_branch_ruleset(self.client, has_owners=group is not Group.NO_OWNERS)
            # A bypass for one person would hold in all these repositories, so it goes to each one's administrators.
            main |= {"name": group.value, "bypass_actors": [rulesets.bypass()] * (group is Group.SOLE_OWNER)}
            yield _for(main, [number for number, own in self.groups.items() if own is group])
        yield _for(rulesets.reads_ruleset(), list(self.groups))

    def wanted(self) -> list[Ruleset]:
        return [ruleset for ruleset in self._all() if _ids(ruleset)]

    def apply(self) -> Iterator[Difference]:
        needs = "An organisation's rulesets take its `Administration: write` (admin:org), and a Team or Enterprise plan"
        return rulesets.write(self.client, self.path, self._differences, needs)

    def _differences(self) -> Iterator[Difference]:
        stored = {field(one, "name", str): field(one, "id", int) for one in self.client.pages(self.path)}
        for ruleset in self._all():
            if (number := stored.get(ruleset["name"])) is not None:
                present = rulesets.stored_ruleset(self.client, self.path, number)
                yield Difference.between(present, self._merged(present, ruleset), number)
            elif _ids(ruleset):
                yield Difference(ruleset["name"], Action.CREATE, ruleset)

    def _merged(self, present: Ruleset, ruleset: Ruleset) -> Ruleset:
        """A repository leaves a ruleset only to join another. One that has lost its workflow stays protected."""
        merged = rulesets.at_least(present, ruleset)
        if present.get("conditions", {}).keys() & _OTHER_TARGETS:  # An admin has chosen the repositories.
            del merged["conditions"]["repository_id"]
            return merged
        ids = [number for number in _ids(merged) if number not in self.groups or number in _ids(ruleset)]
        return _for(merged, ids) if ids else present | {"enforcement": "disabled"}


def _ids(ruleset: Ruleset) -> list[int]:
    return field(ruleset, "conditions.repository_id.repository_ids", list)


def _for(ruleset: Ruleset, ids: list[int]) -> Ruleset:
    return ruleset | {"conditions": ruleset["conditions"] | {"repository_id": {"repository_ids": ids}}}
