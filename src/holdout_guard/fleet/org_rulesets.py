"""An organisation's rulesets, for the repositories that have the workflow. In any other, the check would never report.

A ruleset has one list of rules and one of bypasses, so the repositories are grouped by what their owners need.
"""

from collections.abc import Iterator, Sequence

from holdout_guard.fleet.protection import ReadyRepository
from holdout_guard.github import rulesets
from holdout_guard.github.client import Client, field, route
from holdout_guard.github.rulesets import Action, Difference, Group, Ruleset

_OTHER_TARGETS = {"repository_name", "repository_property"}  # conditions that choose repositories, but not by id


class Organisation:
    def __init__(self, client: Client, name: str, repositories: Sequence[ReadyRepository]) -> None:
        self._client = client
        self._path = route("orgs", name, "rulesets")
        self._repositories = repositories
        self._group_by_id = {one.id: Group.of(one.policy, one.project) for one in repositories}

    def members_of(self, group: Group) -> list[ReadyRepository]:
        return [repository for repository in self._repositories if self._group_by_id[repository.id] is group]

    def wanted(self) -> list[Ruleset]:
        """Returns the rulesets that cover any repository, as they should be."""
        return [ruleset for ruleset in self._all_rulesets() if _covered_ids(ruleset)]

    def apply(self) -> Iterator[Difference]:
        needs = "An organisation's rulesets take its `Administration: write` (admin:org), and a Team or Enterprise plan"
        return rulesets.write(self._client, self._path, self._differences, needs)

    def _all_rulesets(self) -> Iterator[Ruleset]:
        for group in Group:
            ruleset = rulesets.default_branch_ruleset(self._client, has_owners=group is not Group.NO_OWNERS)
            # A bypass for one person would hold in all these repositories, so it goes to each one's administrators.
            bypasses = [rulesets.bypass()] if group is Group.SOLE_OWNER else []
            ruleset |= {"name": group.value, "bypass_actors": bypasses}
            yield _covering(ruleset, [repository.id for repository in self.members_of(group)])
        yield _covering(rulesets.reads_ruleset(), list(self._group_by_id))

    def _differences(self) -> Iterator[Difference]:
        stored_ids = {field(listed, "name", str): field(listed, "id", int) for listed in self._client.pages(self._path)}
        for wanted in self._all_rulesets():
            ruleset_id = stored_ids.get(wanted["name"])
            if ruleset_id is not None:
                present = rulesets.stored_ruleset(self._client, self._path, ruleset_id)
                yield Difference.between(present, self._merged(present, wanted), ruleset_id)
            elif _covered_ids(wanted):
                yield Difference(wanted["name"], Action.CREATE, wanted)

    def _merged(self, present: Ruleset, wanted: Ruleset) -> Ruleset:
        """Returns the present ruleset with what is wanted of it.

        A repository leaves a ruleset only to join another. One that has lost its workflow stays protected.
        """
        merged = rulesets.at_least(present, wanted)
        if present.get("conditions", {}).keys() & _OTHER_TARGETS:  # An admin has chosen the repositories.
            del merged["conditions"]["repository_id"]
            return merged
        in_other_groups = self._group_by_id.keys() - _covered_ids(wanted)
        staying = [number for number in _covered_ids(merged) if number not in in_other_groups]
        if not staying:
            return present | {"enforcement": "disabled"}
        return _covering(merged, staying)


def _covered_ids(ruleset: Ruleset) -> list[int]:
    return field(ruleset, "conditions.repository_id.repository_ids", list)


def _covering(ruleset: Ruleset, ids: list[int]) -> Ruleset:
    return ruleset | {"conditions": ruleset["conditions"] | {"repository_id": {"repository_ids": ids}}}
