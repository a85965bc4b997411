"""The reasons to refuse a read. Each refusal states the rule, the reads left and the way forward."""

import math
import os
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from holdout_guard.check import changes, engine
from holdout_guard.core.errors import CannotCheck, Refused
from holdout_guard.core.finding import Finding, FindingKind
from holdout_guard.core.policy import AGE, READS_BRANCH, Cases, HeldOutSet, Policy
from holdout_guard.core.wording import listing, plural
from holdout_guard.ledger.ledger import Ledger
from holdout_guard.record.freeze import freeze_ids
from holdout_guard.standing.standing import Standing, renewal_day
from holdout_guard.vault.data import DataOnDisk, State


class Request(NamedTuple):
    reason: str | None = None
    subject: str | None = None
    release: bool = False
    rerun_reason: str | None = None
    dev_score: float | None = None
    push: bool | None = None
    result: str | None = None


class Objection(NamedTuple):
    fact: str
    why: str
    fix: str


def refuse_any(standing: Standing, objections: Iterable[Objection]) -> None:
    for objection in objections:
        raise Refused(
            f'read of "{standing.held_out.name}" refused: {objection.fact}\n'
            f"  why: {objection.why}\n  fix: {objection.fix}\n"
            f"Nothing was started or charged: {standing.reads_left}."
        )


def _could_not_check(standing: Standing, reason: str) -> CannotCheck:
    return CannotCheck(f"{reason}\nNothing was started or charged: {standing.reads_left}.")


def is_ci() -> bool:
    return os.environ.get("CI", "").lower() not in ("", "0", "false")


def to_request(standing: Standing, request: Request) -> Iterator[Objection]:
    if not (request.reason or "").strip():
        yield Objection(
            "no reason was given",
            "each read spends a little of the set's independence, and the log must say on what",
            'say what this score will decide, as in --reason "release candidate". To tune, use your dev set',
        )
    if request.push is False and standing.budget.shared:
        yield Objection(
            "its budget is shared, so --no-push is not allowed",
            "a read that the team cannot see could be spent twice",
            "leave out --no-push",
        )
    if request.push is None and not standing.budget.shared and is_ci():
        yield Objection(
            "this is CI, and neither --push nor --no-push was given",
            "the log would die with this machine, and the read would never be counted",
            f"add --push, to record it on the branch {READS_BRANCH}; or --no-push, if this job commits the log",
        )
    if request.dev_score is None and standing.ledger.strictest.tolerance and not request.release:
        yield Objection(
            "it answers through thresholdout, and no --dev-score was given",
            "thresholdout charges a read only when the held-out score is far from the dev score",
            "add --dev-score with this variant's score on your dev set; or --release, for the exact score",
        )
    if request.dev_score is not None and not math.isfinite(request.dev_score):
        yield Objection("the dev score is not a number", "it could not be compared", "give --dev-score a number")


def refuse_over_budget(standing: Standing, request: Request) -> None:
    """The working policy, the committed one and the default branch's must each allow the read."""
    doubt = standing.count.doubt
    for terms in standing.ledger.terms:
        if not terms.is_readable:
            raise _could_not_check(standing, f"{terms.source} is invalid, or is for a newer release: correct it there")
        for objection in _to_budget(standing, request, terms.held_out):
            if doubt and doubt.needs_history:
                raise _could_not_check(standing, f"{objection.fact}, and {doubt.fact}: {doubt.fix}")
            if terms.source:
                fix = f"{objection.fix}. A looser policy holds only once it is on the default branch"
                objection = objection._replace(fact=f"{objection.fact}, according to {terms.source}", fix=fix)
            fact = objection.fact + (f"\n    {doubt.fact}" if doubt else "")
            refuse_any(standing, [objection._replace(fact=fact)])


def _to_budget(standing: Standing, request: Request, held_out: HeldOutSet) -> Iterator[Objection]:
    count, budget = standing.count, held_out.budget
    if count.ended:
        yield Objection(
            f"the set is {count.ended}",
            "a score on it would pass for an independent one, which it no longer is",
            f'draw new cases, then: {standing.ledger.command("freeze")} --renew --reason "..."',
        )
    if not count.remaining(budget):
        wait = f"wait until {day}" if (day := renewal_day(budget)) else "draw new cases"
        yield Objection(
            f"the budget of {plural(budget.reads, 'read')} is spent",
            "pick the best of enough scores and you have tuned on the set, whatever you meant to do",
            f"use your dev set, or {wait}. The set's owners can raise `budget` in the policy",
        )
    if count.remaining(budget) <= budget.reserve and not request.release:
        yield Objection(
            "only the reserve is left",
            "the last reads are kept so that a release can still be scored",
            "if this is a release, add --release. Otherwise use your dev set",
        )
    if held_out.once and count.looks and not (request.rerun_reason or "").strip():
        yield Objection(
            f"the set is locked, and has been read {plural(count.looks, 'time')} already",
            "a second run chosen after seeing the first is a choice made with the set's help",
            'if it must be run again, add --rerun-reason "...". Every run is then shown beside the score',
        )


def to_state(standing: Standing, data: DataOnDisk, changed: Collection[str], *, hidden: bool) -> Iterator[Objection]:
    """What is about to be read must be what was frozen and committed, on disk as in git.

    Data that is absent is no objection, since the command may fetch it. `changed` is what differs from HEAD.
    """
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
    absent = data.having(State.ABSENT)
    report = engine.check(now, ["freeze"], ledger.policy)
    # The log will name HEAD, so if the work tree differs from HEAD, that must pass too.
    report.findings = [f for f in report.findings if f.kind is not FindingKind.FILE_MISSING or f.path not in absent]
    if not report.errors and (absent or set(changed) - {held_out.log}):
        report = report.plus(engine.check(changes.at(repository, repository.head), ["freeze"], ledger.policy).errors)
    # A file that is missing from the disk has its cases counted as it is committed.
    counted = changes.at(repository, repository.head) if absent else now
    for cases in {ascii(terms.held_out.cases): terms.held_out.cases for terms in ledger.terms}.values():
        support = engine.check(
            counted,
            ["support"],
            Policy(s._replace(cases=cases if s is held_out else Cases()) for s in ledger.policy.sets.values()),
        )
        report = report.plus([*support.errors, *support.unchecked])
    own = [finding for finding in report.findings if finding.set == held_out.name]
    if faults := [
        f for f in own if f.rule == "freeze" and (f.severity == "error" or f.kind is FindingKind.SYSTEM_NOT_FROZEN)
    ]:
        yield Objection(
            _facts("the freeze does not hold", faults), why, faults[0].fix.partition("\n")[0] + ", and commit"
        )
    if differing := data.having(State.DIFFERS):
        fix = "restore it, with `git checkout`, `git submodule update --force` or `dvc checkout` as fits"
        yield Objection(f"the data on disk is not the frozen data: {listing(differing)}", why, fix)
    if faults := [f for f in own if f.rule == "support" and f.severity == "error"]:
        yield Objection(
            _facts("too few cases", faults), "the score would be a measure of some other task", faults[0].fix
        )
    if report.unchecked:
        raise _could_not_check(standing, report.unchecked[0].reason)
    if (
        sparse := []
        if hidden or held_out.recipients
        else [path for path in now.after.sparse if ledger.policy.is_data(held_out, path)]
    ):
        fix = f"add it with `git sparse-checkout add`, or let `run` bring it in each time: {ledger.command('hide')}"
        yield Objection(f"your sparse checkout leaves out {listing(sparse)}", "the command would not find it", fix)


def to_ciphertext(ledger: Ledger) -> Iterator[Objection]:
    if ledger.held_out.recipients:
        from holdout_guard.ledger.plaintexts import Unopened
        from holdout_guard.vault.decrypted import check_before_a_run

        try:
            check_before_a_run(ledger)
        except Unopened as error:
            yield Objection(error.fact, "the set is encrypted, and a read needs its frozen plaintext", error.fix)
    elif any(terms.held_out.recipients for terms in ledger.terms) and any(p.endswith(AGE) for p in ledger.reader.files):
        why = "the command would be given nothing but ciphertext"
        yield Objection("its files are encrypted, and your policy does not say so", why, "put `encrypted` back")


def _facts(title: str, findings: list[Finding]) -> str:
    lines = [f.message if f.rule == "support" else f"{f.path}: {f.message}" for f in findings[:10]]
    return "\n    ".join([title, *lines, *([f"and {len(findings) - 10:,} more"] if findings[10:] else [])])
