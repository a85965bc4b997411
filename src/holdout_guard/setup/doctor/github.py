"""Checks that GitHub runs the check, and requires it and the owners' review, by rulesets or by classic protection."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

from holdout_guard.core.errors import CannotCheck
from holdout_guard.core.policy import READS_BRANCH, Policy
from holdout_guard.github.client import Denied, field, optional, route
from holdout_guard.github.project import Project, team_route
from holdout_guard.github.workflows.faults import CHECK_NAME, Workflow
from holdout_guard.owners.guarded import unique_owners
from holdout_guard.setup.doctor.actions import SEE_MORE, actions_checks, release_environment
from holdout_guard.setup.doctor.check import Check

_PROTECT = "holdout-guard protect --apply"


def on_github(project: Project, policy: Policy, workflow: Workflow | None, *, releases: bool) -> Iterator[Check]:
    """`releases` says that the repository has the workflow which is given a key."""
    owners = unique_owners(owner for group in policy.owner_groups for owner in group)
    try:
        branch = _Branch(project, field(project.client.get(project.path), "default_branch", str))
        yield from actions_checks(project, workflow, branch.name) if workflow else ()
        if releases:
            yield release_environment(project, branch.name)
        yield from _protection(branch, has_owners=bool(owners))
        yield from _bypasses(branch)
        if _Branch(project, READS_BRANCH).kinds >= {"deletion", "non_fast_forward"}:
            yield Check("shared reads", "ok", f"{READS_BRANCH} cannot be rewritten or deleted")
        else:
            yield Check("shared reads", "warning", f"no visible ruleset protects {READS_BRANCH}", _PROTECT)
        yield from (_owner(project, branch.name, owner) for owner in owners)
    except CannotCheck as error:
        yield _unanswered(error)


def enforcement(project: Project, policy: Policy, workflow: Workflow, branch: str) -> Iterator[Check]:
    """The part of that which decides whether the guard is on."""
    try:
        yield from actions_checks(project, workflow, branch)
        yield from _protection(_Branch(project, branch), has_owners=bool(policy.owner_groups))
    except CannotCheck as error:
        yield _unanswered(error)


def _unanswered(error: CannotCheck) -> Check:
    return Check("github", "unknown", str(error), "check GITHUB_TOKEN and the repository's name, or try again later")


class _Branch:
    def __init__(self, project: Project, name: str) -> None:
        self.project, self.name = project, name
        self.rules = project.rules(name)
        self.kinds = {field(rule, "type", str) for rule in self.rules or ()}

    def any_rule(self, kind: str, parameter: str) -> list[Any]:
        found = (optional(rule, f"parameters.{parameter}", object) for rule in self.rules or () if rule["type"] == kind)
        return [value for value in found if value]

    @property
    def rules_require_check(self) -> bool:
        return any(map(_names_check, self.any_rule("required_status_checks", "required_status_checks")))

    @cached_property
    def classic(self) -> Any:
        """Empty if there is none, and None if the token cannot tell."""
        project, path = self.project, self.project.path + route("branches", self.name)
        try:
            return project.client.get(f"{path}/protection")
        except Denied as denied:
            if denied.status not in (403, 404):
                raise
            if "not protected" in str(denied).lower():
                return {}
            # A 404 may also mean no access. The branch itself says whether there is anything to see.
            summary = project.find(path) or {}
            known = optional(summary, "protection.enabled", bool)
            protected = optional(summary, "protected", bool) if known is None else known
            return {} if protected is False or (protected is None and denied.status == 404) else None


def _names_check(checks: Any) -> bool:
    return any(field(check, "context", str) == CHECK_NAME for check in checks or ())


def _protection(branch: _Branch, *, has_owners: bool) -> Iterator[Check]:
    def judge(name: str, what: str, by_rules: object, by_classic: Callable[[Any], object]) -> Check:
        if by_rules or (branch.classic and by_classic(branch.classic)):
            return Check(name, "ok", f"{branch.name} {what}, by {'a ruleset' if by_rules else 'classic protection'}")
        if branch.rules is None or branch.classic is None:
            unseen = "rulesets" if branch.rules is None else "classic protection"
            detail = f"the token cannot see {unseen}, so whether {branch.name} {what} is not known"
            return Check(name, "unknown", detail, SEE_MORE)
        return Check(name, "off", f"no protection says that {branch.name} {what}", _PROTECT)

    def classic_check(classic: Any) -> bool:
        older = optional(classic, "required_status_checks.contexts", list) or ()
        return CHECK_NAME in older or _names_check(optional(classic, "required_status_checks.checks", list))

    def reviews(key: str) -> Callable[[Any], object]:
        return lambda classic: optional(classic, f"required_pull_request_reviews.{key}", bool)

    def forbids(key: str) -> Callable[[Any], object]:
        return lambda classic: not optional(classic, f"{key}.enabled", bool)

    yield judge("required check", f'requires the check "{CHECK_NAME}"', branch.rules_require_check, classic_check)
    if has_owners:
        by_owners = branch.any_rule("pull_request", "require_code_owner_review")
        yield judge("code-owner review", "requires code-owner review", by_owners, reviews("require_code_owner_reviews"))
        dismissed = branch.any_rule("pull_request", "dismiss_stale_reviews_on_push")
        stale = judge("stale approvals", "dismisses stale approvals", dismissed, reviews("dismiss_stale_reviews"))
        yield stale if stale.state == "ok" else stale._replace(state="warning")  # `ci` catches stale approvals too.
    yield judge(
        "force-pushes", "blocks force-pushes", "non_fast_forward" in branch.kinds, forbids("allow_force_pushes")
    )
    yield judge("deletion", "cannot be deleted", "deletion" in branch.kinds, forbids("allow_deletions"))


def _bypasses(branch: _Branch) -> Iterator[Check]:
    if (
        not branch.rules_require_check
        and branch.classic
        and not optional(branch.classic, "enforce_admins.enabled", bool)
    ):
        yield Check("bypass", "warning", "classic protection does not bind administrators", _PROTECT)
    for number in sorted({n for rule in branch.rules or () if (n := optional(rule, "ruleset_id", int))}):
        actors = optional(
            branch.project.find(branch.project.path + route("rulesets", number)) or {}, "bypass_actors", list
        )
        if actors is None:
            detail = f"the token cannot see who may bypass ruleset {number}"
            yield Check("bypass", "warning", detail, "use a token that may edit it")
        elif always := [actor for actor in actors if optional(actor, "bypass_mode", str) != "pull_request"]:
            kinds = ", ".join(sorted({field(actor, "actor_type", str) for actor in always}))
            yield Check("bypass", "warning", f"ruleset {number} can be bypassed by: {kinds}", "shorten its bypass list")


def _owner(project: Project, branch: str, owner: str) -> Check:
    """GitHub ignores an owner who does not exist or cannot write."""
    fix = f"give {owner} write access, or name another owner in the policy and CODEOWNERS"
    report = project.find(f"{project.path}/codeowners/errors", ref=branch)
    for error in field(report, "errors", list) if report is not None else ():
        source, column = optional(error, "source", str) or "", optional(error, "column", int) or 1
        if (source[column - 1 :].split() or [owner])[0].lower() == owner.lower() and owner.lower() in str(
            error
        ).lower():
            return Check("owners", "off", f"GitHub does not accept {owner}: {optional(error, 'kind', str)}", fix)
    if owner.startswith("@") and "/" not in owner:
        try:
            access = project.client.get(project.path + route("collaborators", owner[1:], "permission"))
        except Denied as denied:
            if denied.status == 404:
                return Check("owners", "off", f"GitHub knows no {owner} in this repository", fix)
        else:
            if field(access, "permission", str) not in ("admin", "maintain", "write"):
                return Check("owners", "off", f"{owner} cannot write, so GitHub ignores their approval", fix)
            return Check("owners", "ok", f"{owner} can write")
    if report is not None:
        return Check("owners", "ok", f"GitHub reports no fault with {owner} in the CODEOWNERS of {branch}")
    seen = "/" in owner and project.find(team_route(owner)) is not None
    detail = f"the token cannot see whether {owner} {'can' if seen else 'exists and can'} write"
    return Check("owners", "unknown", detail, f"use a token with `Contents: read`, once CODEOWNERS is on {branch}")
