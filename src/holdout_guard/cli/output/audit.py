"""What `audit` found, for a person or for a program."""

import sys
import textwrap
from typing import Any, NamedTuple

from holdout_guard.cli.output.adoption import about_guess
from holdout_guard.cli.output.json_report import report_data
from holdout_guard.cli.output.terminal import say, tell
from holdout_guard.cli.output.text import write_findings
from holdout_guard.core.finding import Report
from holdout_guard.core.policy import HeldOutSet
from holdout_guard.core.wording import plural


class Audited(NamedTuple):
    sets: list[HeldOutSet]
    report: Report
    is_guarded: bool = True  # Otherwise there is no policy, and the sets are those that `init` would take.


def audit_data(audited: Audited) -> dict[str, Any]:
    return report_data(audited.report) | {"sets": {held_out.name: _set_data(held_out) for held_out in audited.sets}}


def _set_data(held_out: HeldOutSet) -> dict[str, Any]:
    return {
        "paths": held_out.plain_paths,
        "defined_in": list(held_out.defined_in),
        "runners": list(held_out.runners),
    }


def write_audit(audited: Audited) -> None:
    report = audited.report
    if not audited.is_guarded:
        say("There is no policy here, so this is an audit of what `holdout-guard init` would guard.")
        tell(map(about_guess, audited.sets))
        say("")
    write_findings(report, sys.stdout)
    versions = plural(report.files, "version of a file", "versions of files")
    say(f"Examined {versions} and {plural(report.commits, 'commit')}.")
    for verdict in report.notes:
        say("", textwrap.fill(verdict, 100))
