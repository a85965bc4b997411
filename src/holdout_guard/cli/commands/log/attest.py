"""Vouch that an inherited set has steered no choice.

History is audited first. If it contradicts you, the entry is still logged, and records that.
"""

from argparse import ArgumentParser, Namespace

from holdout_guard.cli.commands.log.appending import add_set_and_reason, ledger_and_reason, say_logged
from holdout_guard.cli.output.terminal import progress_bar, tell
from holdout_guard.core.finding import Report
from holdout_guard.core.notices import Notice, warning
from holdout_guard.core.wording import listing
from holdout_guard.ledger.ledger import Ledger


def configure(parser: ArgumentParser) -> None:
    add_set_and_reason(parser, "how you know")


def run(arguments: Namespace) -> int:
    from holdout_guard.standing.attestation import attest

    with ledger_and_reason(arguments, "attest") as (ledger, reason):
        with progress_bar("Reading history") as progress:
            audit = attest(ledger, reason, progress)
        tell(_warnings(audit, ledger))
        say_logged(ledger)
    return 0


def _warnings(audit: Report, ledger: Ledger) -> list[Notice]:
    warnings = []
    if audit.unchecked:
        warnings.append(warning(f"history could not be audited in full: {audit.unchecked[0].reason}"))
    if audit.errors:
        places = list(dict.fromkeys(error.path or "a commit message" for error in audit.errors))
        warnings.append(
            warning(
                f"history contradicts this attestation, in {listing(places)}. The log's entry records that.",
                f"To see what it shows: {ledger.command('audit')}",
                f'If that steered a choice: {ledger.command("log burn")} --reason "..."',
            )
        )
    return warnings
