"""What is about to be read must be what was frozen and committed, on disk as in git."""

from collections.abc import Collection, Iterator

from holdout_guard.check import changes, engine
from holdout_guard.core.change import Change
from holdout_guard.core.finding import Finding, FindingKind, Report
from holdout_guard.core.policy import Cases, Policy
from holdout_guard.core.wording import listing
from holdout_guard.ledger.ledger import Ledger
from holdout_guard.record.freeze import freeze_ids
from holdout_guard.runner.refusals import could_not_check
from holdout_guard.standing.standing import Standing
from holdout_guard.vault.data import DataOnDisk, FileState
from holdout_guard.vault.objections import Objection

_WHY = "a score means something only for the data and the system that were frozen beforehand"
_MOST_FACTS = 10


def to_state(standing: Standing, work_tree: Change, data: DataOnDisk, *, has_edits: bool) -> Iterator[Objection]:
    """Yields the objections to the freeze, to the data on disk and to the number of cases.

    Data that is absent is no objection, since the command may fetch it. `has_edits` says whether anything but the
    log differs from HEAD.
    """
    ledger, held_out = standing.ledger, standing.held_out
    repository = ledger.repository
    freeze_again = f'run {ledger.command("freeze")} --reason "...", and commit'
    committed = repository.head_tree.read(held_out.freeze)
    if repository.head is None or committed is None:
        yield Objection(f"no freeze is committed at {held_out.freeze}", _WHY, freeze_again)
        return
    if standing.log.thawed:
        yield Objection("the set is thawed", _WHY, freeze_again)
    on_disk = work_tree.after.read(held_out.freeze)
    if on_disk is None or freeze_ids(on_disk) != freeze_ids(committed):
        yield Objection(f"the freeze in {held_out.freeze} is not the committed one", _WHY, "commit it, or restore it")

    head = changes.at(repository, repository.head)
    absent = data.having(FileState.ABSENT)
    report = _check_freeze(ledger, work_tree, absent)
    # The log will name HEAD, so if the work tree differs from HEAD, that must pass too.
    if not report.errors and (absent or has_edits):
        report = report.plus(engine.check(head, ["freeze"], ledger.policy).errors)
    # A file that is missing from the disk has its cases counted as it is committed.
    for support in _check_support(ledger, head if absent else work_tree):
        report = report.plus([*support.errors, *support.unchecked])

    yield from _to_findings([finding for finding in report.findings if finding.set == held_out.name], data)
    if report.unchecked:
        raise could_not_check(standing, report.unchecked[0].reason)


def _check_freeze(ledger: Ledger, work_tree: Change, absent: Collection[str]) -> Report:
    def is_about_absent_data(finding: Finding) -> bool:
        return finding.kind is FindingKind.FILE_MISSING and finding.path in absent

    report = engine.check(work_tree, ["freeze"], ledger.policy)
    report.findings = [finding for finding in report.findings if not is_about_absent_data(finding)]
    return report


def _check_support(ledger: Ledger, change: Change) -> Iterator[Report]:
    """Counts this set's cases, and no other's, once for each `cases` that a binding policy has for it."""
    distinct = {ascii(terms.held_out.cases): terms.held_out.cases for terms in ledger.terms}
    for cases in distinct.values():
        sets = [one._replace(cases=cases if one is ledger.held_out else Cases()) for one in ledger.policy.sets.values()]
        yield engine.check(change, ["support"], Policy(sets))


def _to_findings(findings: list[Finding], data: DataOnDisk) -> Iterator[Objection]:
    if broken := [finding for finding in findings if _breaks_the_freeze(finding)]:
        facts = [f"{finding.path}: {finding.message}" for finding in broken]
        first_step, _, _ = broken[0].fix.partition("\n")
        yield Objection(_titled("the freeze does not hold", facts), _WHY, f"{first_step}, and commit")
    if differing := data.having(FileState.DIFFERS):
        fix = "restore it, with `git checkout`, `git submodule update --force` or `dvc checkout` as fits"
        yield Objection(f"the data on disk is not the frozen data: {listing(differing)}", _WHY, fix)
    if too_few := [finding for finding in findings if finding.rule == "support" and finding.severity == "error"]:
        facts = [finding.message for finding in too_few]
        why = "the score would be a measure of some other task"
        yield Objection(_titled("too few cases", facts), why, too_few[0].fix)


def _breaks_the_freeze(finding: Finding) -> bool:
    if finding.rule != "freeze":
        return False
    return finding.severity == "error" or finding.kind is FindingKind.SYSTEM_NOT_FROZEN


def _titled(title: str, facts: list[str]) -> str:
    lines = [title, *facts[:_MOST_FACTS]]
    if len(facts) > _MOST_FACTS:
        lines.append(f"and {len(facts) - _MOST_FACTS:,} more")
    return "\n    ".join(lines)
