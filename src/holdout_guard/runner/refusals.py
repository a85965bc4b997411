"""The reasons to refuse a read. Each refusal states the rule, the reads left and the way forward."""

import math
import os
from collections.abc import Iterator
from typing import NamedTuple

from holdout_guard.check import changes, engine
from holdout_guard.core.errors import CannotCheck, Refused
from holdout_guard.core.finding import Finding, FindingKind
from holdout_guard.core.policy import READS_BRANCH
from holdout_guard.core.wording import listing, plural
from holdout_guard.ledger.standing import Standing
from holdout_guard.state.freeze import freeze_ids


class Request(NamedTuple):
    reason: str | None = None
    subject: str | None = None
    release: bool = False
    rerun_reason: str | None = None
    dev_score: float | None = None
    push: bool | None = None


class Objection(NamedTuple):
    fact: str
    why: str
    fix: str


def refusal(standing: Standing, objection: Objection) -> Refused:
    return Refused(
        f'read of "{standing.held_out.name}" refused: {objection.fact}\n'
        f"  why: {objection.why}\n  fix: {objection.fix}\n"
        f"Nothing was started or charged: {standing.reads_left}."
    )


def to_request(standing: Standing, request: Request) -> Iterator[Objection]:
    if not (request.reason or "").strip():
        yield Objection(
            "no reason was given",
            "each read spends a little of the set's independence, and the log must say on what",
            'say what this score will decide, as in --reason "release candidate". To tune, use your dev set',
        )
    if request.push is None and os.environ.get("CI", "").lower() not in ("", "0", "false"):
        yield Objection(
            "this is CI, and neither --push nor --no-push was given",
            "the log would die with this machine, and the read would never be counted",
            f"add --push, to record it on the branch {READS_BRANCH}; or --no-push, if this job commits the log",
        )
    if request.dev_score is None and standing.held_out.tolerance and not request.release:
        yield Objection(
            "it answers through thresholdout, and no --dev-score was given",
            "thresholdout charges a read only when the held-out score is far from the dev score",
            "add --dev-score with this variant's score on your dev set; or --release, for the exact score",
        )
    if request.dev_score is not None and not math.isfinite(request.dev_score):
        yield Objection("the dev score is not a number", "it could not be compared", "give --dev-score a number")


def to_budget(standing: Standing, request: Request) -> Iterator[Objection]:
    ledger, held_out, budget = standing.ledger, standing.held_out, standing.budget
    if standing.log.ended:
        yield Objection(
            f"the set is {standing.log.ended}",
            "a score on it would pass for an independent one, which it no longer is",
            f'draw new cases, then: {ledger.command("freeze")} --renew --reason "..."',
        )
    if not standing.remaining:
        wait = f"wait until {standing.renews}" if standing.renews else "draw new cases"
        yield Objection(
            f"the budget of {plural(budget.reads, 'read')} is spent",
            "pick the best of enough scores and you have tuned on the set, whatever you meant to do",
            f"use your dev set, or {wait}. The set's owners can raise `budget` in the policy",
        )
    if standing.remaining <= budget.reserve and not request.release:
        yield Objection(
            "only the reserve is left",
            "the last reads are kept so that a release can still be scored",
            "if this is a release, add --release. Otherwise use your dev set",
        )
    if held_out.once and standing.log.reads and not (request.rerun_reason or "").strip():
        yield Objection(
            f"the set is locked, and has been read {plural(len(standing.log.reads), 'time')} already",
            "a second run chosen after seeing the first is a choice made with the set's help",
            'if it must be run again, add --rerun-reason "...". Every run is then shown beside the score',
        )


def to_state(standing: Standing, *, hidden: bool) -> Iterator[Objection]:
    """What is about to be read must be what was frozen and committed, on disk as in git."""
    ledger, held_out = standing.ledger, standing.held_out
    repository, refreeze = ledger.repository, f'{ledger.command("freeze")} --reason "..."'
    why = "a score means something only for the data and the system that were frozen beforehand"
    now = changes.worktree(repository)
    committed = repository.head_tree.read(held_out.freeze)
    if repository.head is None or committed is None:
        yield Objection(f"no freeze is committed at {held_out.freeze}", why, f"run {refreeze}, and commit")
        return
    if standing.log.thawed:
        yield Objection("the set is thawed", why, f"run {refreeze}, and commit")
    if (on_disk := now.after.read(held_out.freeze)) is None or freeze_ids(on_disk) != freeze_ids(committed):
        yield Objection(f"the freeze in {held_out.freeze} is not the committed one", why, "commit it, or restore it")
    report = engine.check(now, ("freeze", "support"), ledger.policy)
    # The log will name HEAD, so if the work tree differs from HEAD, that must pass too.
    if not report.errors and set(repository.index.changed_since_head()) - {held_out.log}:
        report = report.plus(engine.check(changes.at(repository, repository.head), ["freeze"], ledger.policy).errors)
    own = [finding for finding in report.findings if finding.set == held_out.name]
    if faults := [
        f for f in own if f.rule == "freeze" and (f.severity == "error" or f.kind is FindingKind.SYSTEM_NOT_FROZEN)
    ]:
        yield Objection(
            _facts("the freeze does not hold", faults), why, faults[0].fix.partition("\n")[0] + ", and commit"
        )
    if faults := [f for f in own if f.rule == "support" and f.severity == "error"]:
        yield Objection(
            _facts("too few cases", faults), "the score would be a measure of some other task", faults[0].fix
        )
    if report.unchecked:
        raise CannotCheck(f"{report.unchecked[0].reason}\nNothing was started or charged: {standing.reads_left}.")
    data = [] if hidden else [path for path in now.after.sparse if ledger.policy.is_data(held_out, path)]
    if data:
        fix = f"add it with `git sparse-checkout add`, or let `run` bring it in each time: {ledger.command('hide')}"
        yield Objection(
            f"your sparse checkout leaves out {listing(data)}", "the read would be charged and find nothing", fix
        )


def _facts(title: str, findings: list[Finding]) -> str:
    lines = [f.message if f.rule == "support" else f"{f.path}: {f.message}" for f in findings[:10]]
    return "\n    ".join([title, *lines, *([f"and {len(findings) - 10:,} more"] if findings[10:] else [])])
