"""`log attest`: someone vouches that an inherited set has steered no choice, and history is asked too."""

from holdout_guard.core.errors import GuardError
from holdout_guard.core.finding import Report, Unchecked
from holdout_guard.git.batches import Progress
from holdout_guard.ledger.ledger import Ledger
from holdout_guard.standing.audit import Audit


def attest(ledger: Ledger, reason: str, progress: Progress) -> Report:
    """Logs the attestation whatever history shows, with the number of errors against it. Returns the audit's report."""
    report = _audit(ledger, progress)
    ledger.append(ledger.entry("attest", reason=reason, audit_errors=len(report.errors) or None))
    return report


def _audit(ledger: Ledger, progress: Progress) -> Report:
    try:
        return Audit(ledger.repository, ledger.policy, [ledger.held_out]).report(progress)
    except GuardError as error:
        has_history = ledger.repository.head is not None
        return Report([Unchecked("all", str(error))] if has_history else [])
