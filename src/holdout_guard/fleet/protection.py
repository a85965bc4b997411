"""Which of an organisation's repositories are ready for the check to be required."""

from typing import NamedTuple

from holdout_guard.core.errors import CannotCheck
from holdout_guard.core.policy import Policy
from holdout_guard.fleet.survey import glance
from holdout_guard.fleet.targets import Fleet, Progress, Target
from holdout_guard.github.project import Project
from holdout_guard.github.workflows.faults import CHECK_NAME
from holdout_guard.github.workflows.source import is_local, source_in


class Readiness(NamedTuple):
    members: dict[int, tuple[Project, Policy]]  # by GitHub's ids
    left_out: dict[str, str]  # those that have a policy, with the reason
    failed: dict[str, str]


def readiness(fleet: Fleet, progress: Progress) -> Readiness:
    def look(target: Target, folder: str) -> Policy | str | None:
        """The policy of a repository that is ready, or else why it is not. None if it has no policy."""
        if target.id is None:
            raise CannotCheck("GitHub's data lacks `id`")
        with glance(fleet, target, folder) as (_, branch, policy, workflow):
            if policy is None:
                return None
            if workflow is None:
                return f"no workflow on {branch} runs the check"
            if not workflow.can_be_required:
                return next(iter(workflow.fatal_faults), f'no job of {workflow.path} is named "{CHECK_NAME}"')
            if (source := source_in(workflow.raw)) is not None and is_local(source):
                return f"{workflow.path} has no URL to install the tool from"
            return policy

    found = Readiness({}, {}, {})
    answers: list[Policy | str | CannotCheck | None] = fleet.each(look, lambda _, reason: CannotCheck(reason), progress)
    for target, answer in zip(fleet.targets, answers, strict=True):
        if isinstance(answer, Policy) and target.id is not None and target.project:
            found.members[target.id] = target.project, answer
        elif answer:
            (found.left_out if isinstance(answer, str) else found.failed)[target.name] = str(answer)
    return found
