"""Checks this clone's hooks, merge driver, policy, workflow and runners."""

import re
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

import yaml

from holdout_guard.adopt.init import workflows
from holdout_guard.content.text import decode_text
from holdout_guard.core.policy import POLICY_FILE, Policy
from holdout_guard.core.tree import Tree
from holdout_guard.core.version import __version__
from holdout_guard.core.wording import listing
from holdout_guard.git.repository import Repository
from holdout_guard.install.clone import hook_faults
from holdout_guard.install.merge_driver import driver_faults
from holdout_guard.references.metering import unmetered_runners
from holdout_guard.runner.hiding import OLDEST_GIT
from holdout_guard.state.guarded import checking_workflows

_REWRITE = f"delete {workflows.CHECK}, and run: holdout-guard init"
_SET_SOURCE = "holdout-guard init --source URL@COMMIT"
_FILTERS = ("paths", "paths-ignore")


class Check(NamedTuple):
    name: str
    state: Literal["ok", "warning", "off", "unknown"]
    detail: str
    fix: str = ""


def in_clone(repository: Repository, policy: Policy) -> Iterator[Check]:
    yield _from_faults("hooks", hook_faults(repository), "they run", "holdout-guard install")
    if not repository.bare:
        merging = driver_faults(repository, [held_out.log for held_out in policy.sets.values()])
        yield _from_faults("merge driver", merging, "logs merge without conflicts", "holdout-guard install")
        head, index = repository.head_tree, repository.index_tree(conflicts_allowed=True)
        uncommitted = [] if head.entry(POLICY_FILE) else [f"{POLICY_FILE} is not committed, so it binds nobody else"]
        yield _from_faults("policy", uncommitted, "it is valid and committed", "commit it")
        yield from _workflow(head, index, policy)
        runners = [path for held_out in policy.sets.values() for path in unmetered_runners(held_out, index)]
        if runners:
            fix = "have it call holdout_guard.read(), or stop unless HOLDOUT_GUARD_READ is set"
            detail = f"unmetered: {listing(runners)} can be started with no trace in the log"
            yield Check("runners", "warning", detail, fix)
        else:
            yield Check("runners", "ok", "none is unmetered")
    yield _git_version(repository)


def _from_faults(name: str, faults: list[str], otherwise: str, fix: str) -> Check:
    return Check(name, "off", "; ".join(faults), fix) if faults else Check(name, "ok", otherwise)


def _workflow(head: Tree, index: Tree, policy: Policy) -> Iterator[Check]:
    paths = [path for path in checking_workflows(head) if path not in workflows.RERUNNERS]
    if not paths:
        fix = "commit it" if index.entry(workflows.CHECK) else _SET_SOURCE
        yield Check("workflow", "off", "no committed workflow runs the check, and hooks can be skipped", fix)
        return
    path = workflows.CHECK if workflows.CHECK in paths else paths[0]
    raw = head.read(path) or b""
    faults = [f"{path} {fault}" for fault in _workflow_faults(decode_text(raw))]
    yield _from_faults("workflow", faults, f"{path} runs on every push, pull request and merge group", _REWRITE)
    if policy.owner_groups and not all(map(head.entry, workflows.RERUNNERS)):
        yield Check("workflow", "warning", "no workflow re-runs the check after a review", "holdout-guard init")
    yield _version(path, workflows.source_in(raw), workflows.own_source())


def _version(path: str, source: str | None, own: str | None) -> Check:
    if source is None:
        detail = f"{path} installs the tool its own way, so its version was not compared"
        return Check("version", "warning", detail, "compare it by hand")
    if not source or workflows.is_local(source):
        return Check("version", "off", "the workflow has no URL to install the tool from, so it fails", _SET_SOURCE)
    installs = f"the workflow installs {source}"
    if not (pin := workflows.revision(source)):
        return Check("version", "warning", f"{installs}, unpinned", _SET_SOURCE)
    if own and re.fullmatch("[0-9a-f]{7,64}", pin) and pin not in own:
        return Check("version", "warning", f"{installs}, and this copy is {own}", f"holdout-guard init --source {own}")
    return Check("version", "ok", f"{installs}; this copy is {__version__}")


def _workflow_faults(text: str) -> Iterator[str]:
    try:
        document = yaml.safe_load(text)
        events: Any = document.get("on", document.get(True))
        events = events if isinstance(events, dict) else dict.fromkeys([events] if isinstance(events, str) else events)
        jobs = [(job, step) for job in document["jobs"].values() for step in job.get("steps", ())]
        runs = r"holdout[-_]guard[\"']? +ci\b|holdout-guard[\w.-]*/ci@"
        checks = [(job, step) for job, step in jobs if re.search(runs, f"{step.get('run')} {step.get('uses')}")]
        filtered = [
            name for name in ("push", "pull_request") if any(key in (events.get(name) or ()) for key in _FILTERS)
        ]
        checkouts = [step for _, step in jobs if "actions/checkout" in str(step.get("uses"))]
        depths = [str((step.get("with") or {}).get("fetch-depth")) for step in checkouts]
    except (yaml.YAMLError, AttributeError, KeyError, TypeError, RecursionError, ValueError):
        yield "is not a valid workflow"
        return
    if missing := [name for name in ("push", "pull_request", "merge_group") if name not in events]:
        yield f"does not run on {', '.join(missing)}"
    if filtered:
        yield f"filters {' and '.join(filtered)} by path, which leaves changes unchecked"
    if not checks:
        yield "has no step that runs `holdout-guard ci`"
    elif any("if" in part or part.get("continue-on-error") for pair in checks for part in pair):
        yield "can skip or ignore the check (`if`, `continue-on-error`), and a skipped job counts as passed"
    elif any(re.search(r"\bci\b[^\n]*\|\|", str(step.get("run"))) for _, step in checks):
        yield "ignores the check's exit status"
    if "0" not in depths:
        yield "does not check out the whole history (`fetch-depth: 0`)"


def _git_version(repository: Repository) -> Check:
    version = repository.git_version()
    if repository.git_version_number() >= OLDEST_GIT:
        return Check("git", "ok", version)
    return Check(
        "git", "warning", f"{version} is too old for `hide`", "upgrade to git {}.{} or later".format(*OLDEST_GIT)
    )
