"""A report as SARIF 2.1.0, for code scanning."""

import re
from typing import Any
from urllib.parse import quote

from holdout_guard.cli.output.text import message_with_cell
from holdout_guard.core.finding import Finding, Report
from holdout_guard.core.policy import POLICY_FILE
from holdout_guard.core.version import __version__
from holdout_guard.core.wording import printable
from holdout_guard.rules import RULES

_MOST_RESULTS = 25_000  # GitHub refuses a run with more


def _message(text: str) -> dict[str, str]:
    """Returns a message that stays plain text. In SARIF, square brackets make a link and braces a placeholder."""
    without_links = re.sub(r"[\\\[\]]", r"\\\g<0>", printable(text))
    return {"text": without_links.replace("{", "{{").replace("}", "}}")}


def _result(finding: Finding) -> dict[str, Any]:
    location = {
        "artifactLocation": {"uri": quote(finding.path or POLICY_FILE, errors="surrogateescape")},
        "region": {"startLine": finding.line_in_file or 1},
    }
    return {
        "ruleId": finding.rule,
        "ruleIndex": list(RULES).index(finding.rule),
        "level": finding.severity,
        "message": _message(f"{message_with_cell(finding)}. Fix: {' '.join(finding.fix.splitlines())}"),
        "locations": [{"physicalLocation": location}],
    }


def _notifications(report: Report) -> list[dict[str, Any]]:
    errors = [f"not checked ({rule}): {reason}" for rule, reason in report.unchecked]
    notes = list(report.notes)
    if len(report.errors) + len(report.warnings) > _MOST_RESULTS:
        notes.append(f"only the first {_MOST_RESULTS} findings are listed")
    return [
        *({"level": "error", "message": _message(error)} for error in errors),
        *({"level": "note", "message": _message(note)} for note in notes),
    ]


def sarif(report: Report) -> dict[str, Any]:
    rules = [
        {"id": rule.name, "shortDescription": _message(rule.why), "help": {"text": rule.explanation}}
        for rule in RULES.values()
    ]
    findings = report.errors + report.warnings
    invocation = {"executionSuccessful": not report.unchecked, "toolExecutionNotifications": _notifications(report)}
    run = {
        "tool": {"driver": {"name": "holdout-guard", "version": __version__, "rules": rules}},
        "invocations": [invocation],
        "results": [_result(finding) for finding in findings[:_MOST_RESULTS]],
    }
    return {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}
