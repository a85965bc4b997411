"""Looks at one repository of the fleet, and changes nothing: its sets, and whether its guard is on."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, Literal, NamedTuple

from holdout_guard.check import changes, engine
from holdout_guard.core.finding import Report
from holdout_guard.core.paths import PathSet
from holdout_guard.core.policy import BASELINE_FILE, POLICY_FILE, Policy
from holdout_guard.core.wording import listing
from holdout_guard.fleet.targets import Fleet, Target
from holdout_guard.git.repository import Repository
from holdout_guard.git.snapshot import Snapshot
from holdout_guard.github.lfs_content import fetch_lfs_content
from holdout_guard.github.workflows.faults import Workflow, check_workflow
from holdout_guard.github.workflows.source import source_in
from holdout_guard.github.workflows.update import has_superseded_step
from holdout_guard.install.clone import hook_faults
from holdout_guard.ledger.ledger import Ledger
from holdout_guard.owners.guarded import WORKFLOWS
from holdout_guard.policy.load import read_policy
from holdout_guard.setup.doctor.github import enforcement
from holdout_guard.setup.doctor.workflow import workflow_checks
from holdout_guard.setup.init import likely_sets
from holdout_guard.setup.init.inventory import Inventory
from holdout_guard.standing.contamination import Contamination
from holdout_guard.standing.standing import Standing
from holdout_guard.standing.trust import Concern, Verdict, concerns, known_contamination

_MOST_FROM_LFS = 32 << 20  # bytes of training data, for each repository
Describe = Callable[[Standing], dict[str, Any]]


class Guard(NamedTuple):
    state: Literal["on", "off", "unknown"]
    by: Literal["protection", "workflow", "server hook"] | None = None
    faults: Sequence[str] = ()


class SetSurvey(NamedTuple):
    status: dict[str, Any]
    contamination: Contamination
    concerns: list[Concern]

    @property
    def verdict(self) -> Verdict:
        verdicts = [concern.verdict for concern in self.concerns]
        return Verdict.RETIRED if Verdict.RETIRED in verdicts else min(verdicts, default=Verdict.TRUSTED)


class Survey(NamedTuple):
    repo: str
    state: str  # current, outdated, no-set or failed
    detail: str = ""
    guard: Guard | None = None
    sets: dict[str, SetSurvey] | None = None


class Glance(NamedTuple):
    """What the default branch's newest commit shows."""

    snapshot: Snapshot
    branch: str
    policy: Policy | None
    workflow: Workflow | None


@contextmanager
def glance(fleet: Fleet, target: Target, folder: str, *, small_files: bool = False) -> Iterator[Glance]:
    """Of a repository with no policy, no file's content is fetched."""
    clone = partial(Snapshot.clone, target.url, env=fleet.env, branch=target.branch)
    with clone(folder) as snapshot:
        branch = (snapshot.branch() or "").removeprefix("refs/heads/")
        if not snapshot.head_tree.entry(POLICY_FILE):
            yield Glance(snapshot, branch, None, None)
            return
        if small_files and snapshot.is_partial:  # Git cannot widen a clone's filter before 2.36.
            snapshot = snapshot.resources.enter_context(clone(f"{folder}-again", small_files=True))
        _fetch(snapshot, [POLICY_FILE, BASELINE_FILE, f"{WORKFLOWS}/"])
        yield Glance(snapshot, branch, read_policy(snapshot.head_tree), check_workflow(snapshot.head_tree, branch))


def survey(fleet: Fleet, source: str | None, describe: Describe, target: Target, folder: str) -> Survey:
    with glance(fleet, target, folder, small_files=True) as seen:
        snapshot, branch, policy, workflow = seen
        if policy is None:
            return _without_policy(target, snapshot)
        guard = _guard(target, snapshot, branch, policy, workflow)
        sets = _sets(snapshot, policy, guard, describe) if policy.sets else {}
        update = _update(workflow, source) if workflow else ""
        return Survey(target.name, "outdated" if guard.state == "off" or update else "current", update, guard, sets)


def _fetch(snapshot: Snapshot, patterns: Sequence[str], every_version_of: Sequence[str] = ()) -> None:
    entries = snapshot.head_tree.select(PathSet(patterns)).values()
    snapshot.fetch_blobs([entry.oid for entry in entries], every_version_of=every_version_of)


def _without_policy(target: Target, snapshot: Snapshot) -> Survey:
    """Goes by the files' names alone, so that no content is fetched."""
    inventory = Inventory(snapshot, snapshot.head_tree, reads_programs=False)
    if paths := [path for one in likely_sets.chosen(likely_sets.candidates(inventory)) for path in one.paths]:
        detail = f"It has no policy, and {listing(paths, 3)} may be a held-out set."
        return Survey(target.name, "outdated", detail, Guard("off", faults=["it has no policy"]))
    return Survey(target.name, "no-set", "It has no policy, and nothing in it is named like a held-out set.")


def _update(workflow: Workflow, source: str | None) -> str:
    if has_superseded_step(workflow.raw):
        return "Its workflow is an earlier release's, which `rollout --apply` updates."
    pinned = source_in(workflow.raw)
    return f"Its workflow installs {pinned}." if source and pinned and pinned != source else ""


def _guard(target: Target, snapshot: Snapshot, branch: str, policy: Policy, workflow: Workflow | None) -> Guard:
    if target.project is None and _has_server_hook(target.url):
        return Guard("on", "server hook")
    checks = list(workflow_checks(workflow, snapshot.head_tree, policy, None))
    if target.project and workflow:
        checks += enforcement(target.project, policy, workflow, branch)
    if off := [check.detail for check in checks if check.state == "off"]:
        return Guard("off", faults=off)
    if unknown := [check.detail for check in checks if check.state == "unknown"]:
        return Guard("unknown", faults=unknown)
    return Guard("on", "protection" if target.project else "workflow")


def _has_server_hook(url: str) -> bool:
    if not os.path.isdir(os.path.join(url, "hooks")) or os.path.exists(os.path.join(url, ".git")):
        return False
    with Repository(url) as repository:
        return repository.is_server and not hook_faults(repository)


def _sets(snapshot: Snapshot, policy: Policy, guard: Guard, describe: Describe) -> dict[str, SetSurvey]:
    snapshot.deepen()
    waived = [path for held_out in policy.sets.values() for waiver in held_out.allow for path in waiver.path]
    named = [path for s in policy.sets.values() for path in (*s.paths, *s.runners, *s.system)]
    training = [path for held_out in policy.sets.values() for path in held_out.training]
    _fetch(snapshot, [*named, *training, *waived], every_version_of=sorted(policy.records))
    tip = changes.at(snapshot, str(snapshot.head))
    fetch_lfs_content(snapshot, tip, policy, _MOST_FROM_LFS)  # What stays absent is named by the search for copies.
    record = engine.check(tip, ("log", "freeze"), policy)
    at_hand, sets = snapshot.small_files() | dict(snapshot.head_tree.select(PathSet([*training, *waived]))), {}
    for name, held_out in policy.sets.items():
        standing = Standing(Ledger(snapshot, policy, held_out))
        found = known_contamination(standing, at_hand)
        raised = [*concerns(standing, found), *_of_record(record, name), *_of_guard(guard)]
        sets[name] = SetSurvey(describe(standing), found, sorted(raised))
    return sets


def _of_record(record: Report, name: str) -> Iterator[Concern]:
    """A log that has lost lines gives too many reads left, and changed data is no longer the set that was scored."""
    for rule in ("log", "freeze"):
        if errors := [error for error in record.errors if (error.rule, error.set) == (rule, name)]:
            more = f", and {len(errors) - 1:,} more" * bool(errors[1:])
            yield Concern(Verdict.UNTRUSTED, f"The {rule} rule fails: {errors[0].path}: {errors[0].message}{more}.")
    for unchecked in record.unchecked:
        yield Concern(Verdict.DOUBTFUL, f"The {unchecked.rule} rule could not be checked: {unchecked.reason}.")


def _of_guard(guard: Guard) -> Iterator[Concern]:
    if guard.state == "off":
        yield Concern(Verdict.UNGUARDED, guard_words(guard))
    elif guard.state == "unknown":
        yield Concern(Verdict.DOUBTFUL, guard_words(guard))


def guard_words(guard: Guard) -> str:
    opening = "The guard is off" if guard.state == "off" else "Whether the guard is on is not known"
    return f"{opening}: {guard.faults[0]}{f', and {len(guard.faults) - 1} more' * bool(guard.faults[1:])}."
