"""Checks this clone's hooks, merge driver, policy, workflow and runners."""

from collections.abc import Iterator

from holdout_guard.core.errors import FormatError
from holdout_guard.core.policy import CLONE_HOOKS, POLICY_FILE, Policy
from holdout_guard.core.tree import Tree
from holdout_guard.core.wording import listing
from holdout_guard.git.repository import Repository
from holdout_guard.github.workflows.faults import CHECK, check_workflow
from holdout_guard.github.workflows.other_ci import Service, job_file
from holdout_guard.github.workflows.source import own_origin
from holdout_guard.install.clone import hook_faults
from holdout_guard.install.merge_driver import driver_faults
from holdout_guard.references.metering import unmetered_runners
from holdout_guard.setup.doctor.check import Check
from holdout_guard.setup.doctor.workflow import workflow_checks
from holdout_guard.vault.hiding import OLDEST_GIT


def in_clone(repository: Repository, policy: Policy, service: Service | None) -> Iterator[Check]:
    """`service` runs the repository's CI, if GitHub does not."""
    yield Check.from_faults("hooks", hook_faults(repository), "they run", "holdout-guard install")
    if not repository.bare:
        merging = driver_faults(repository, [held_out.log for held_out in policy.sets.values()])
        yield Check.from_faults("merge driver", merging, "logs merge without conflicts", "holdout-guard install")
        head, index = repository.head_tree, repository.index_tree(conflicts_allowed=True)
        uncommitted = [] if head.entry(POLICY_FILE) else [f"{POLICY_FILE} is not committed, so it binds nobody else"]
        yield Check.from_faults("policy", uncommitted, "it is valid and committed", "commit it")
        if service:
            yield _job(service, head)
        elif (workflow := check_workflow(head, repository.default_branch())) is None and index.entry(CHECK):
            yield Check("workflow", "off", f"{CHECK} is not committed", "commit it")
        else:
            yield from workflow_checks(workflow, head, policy, own_origin().source)
        runners = [path for held_out in policy.sets.values() for path in unmetered_runners(held_out, index)]
        if runners:
            fix = "have it call holdout_guard.read(), or stop unless HOLDOUT_GUARD_READ is set"
            detail = f"unmetered: {listing(runners)} can be started with no trace in the log"
            yield Check("runners", "warning", detail, fix)
        else:
            yield Check("runners", "ok", "none is unmetered")
    for name in CLONE_HOOKS:
        if (repository.config.get(key := f"hook.{name}.enabled") or "").lower() in ("false", "no", "off", "0"):
            yield Check("hooks", "warning", f"{key} is false, which a newer git may obey", f"git config --unset {key}")
    yield _git_version(repository)


def _job(service: Service, tree: Tree) -> Check:
    try:
        path = job_file(service, tree)
    except FormatError as error:
        return Check("workflow", "off", str(error), f"correct it, since {service.title} cannot read it either")
    if path:
        return Check("workflow", "ok", f"{path} runs the check on {service.title}")
    detail = f"no job of {service.title}'s CI runs the check, and a GitHub workflow does not run there"
    return Check("workflow", "off", detail, service.advice)


def _git_version(repository: Repository) -> Check:
    version = repository.git_version()
    if repository.git_version_number() >= OLDEST_GIT:
        return Check("git", "ok", version)
    return Check(
        "git", "warning", f"{version} is too old for `hide`", "upgrade to git {}.{} or later".format(*OLDEST_GIT)
    )
