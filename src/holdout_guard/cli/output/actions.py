"""A report for GitHub Actions: annotations on the diff, and the step summary."""

from collections.abc import Iterator

from holdout_guard.cli.output.text import message_with_cell, place, why
from holdout_guard.content.formats import markdown
from holdout_guard.core.finding import Finding, Report
from holdout_guard.core.wording import plural, printable

_MOST_ANNOTATIONS = 10  # GitHub shows this many errors and this many warnings for a step.
# GitHub silently drops a summary of over 1 MiB.
_SUMMARY_ROWS = 40
_LONGEST_CELL = 400


def annotations(report: Report) -> Iterator[str]:
    """Yields the workflow commands that put findings on the diff."""
    for finding in (*report.errors[:_MOST_ANNOTATIONS], *report.warnings[:_MOST_ANNOTATIONS]):
        given = {"file": finding.path, "line": finding.line_in_file, "title": f"holdout-guard {finding.rule}"}
        properties = ",".join(f"{key}={_escaped_property(str(value))}" for key, value in given.items() if value)
        text = f"{printable(message_with_cell(finding))}\nWhy: {why(finding)}\nFix: {finding.fix}"
        yield f"::{finding.severity} {properties}::{_escaped_message(text)}"
    for rule, reason in report.unchecked[:_MOST_ANNOTATIONS]:
        yield f"::error title=holdout-guard could not check {rule}::{_escaped_message(printable(reason))}"


def _escaped_message(text: str) -> str:
    return "%0A".join(printable(line).replace("%", "%25") for line in text.split("\n"))


def _escaped_property(text: str) -> str:
    encoded = text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")
    return printable(encoded).replace(":", "%3A").replace(",", "%2C")


def summary(report: Report, scope: str) -> str:
    verdicts = {0: "✅ passed", 1: f"❌ {plural(len(report.errors), 'error')}", 3: "⚠️ could not check everything"}
    lines = [f"## holdout-guard: {verdicts[report.exit_code]}", "", f"Examined {scope}.", ""]
    lines += _table(report.errors)
    lines += [f"- **Not checked** ({rule}): {_cell(reason)}" for rule, reason in report.unchecked[:_SUMMARY_ROWS]]
    lines += [f"- Note: {_cell(note)}" for note in report.notes[:_SUMMARY_ROWS]]
    if report.warnings:
        title = f"<details><summary>{plural(len(report.warnings), 'warning')}</summary>"
        lines += ["", title, "", *_table(report.warnings), "</details>"]
    return "\n".join(lines) + "\n"


def unchecked_summary(reason: str) -> str:
    """Returns the summary of a run that could not start to check, as with an invalid policy."""
    lines = ["## holdout-guard: ❌ nothing was checked", ""]
    lines += [f"- {markdown.escaped(line)}" for line in reason.split("\n")]
    return "\n".join(lines) + "\n"


def _table(findings: list[Finding]) -> list[str]:
    if not findings:
        return []
    rows = [_row(finding) for finding in findings[:_SUMMARY_ROWS]]
    lines = [*markdown.table(["Where", "Rule", "What", "Fix"], rows), ""]
    if len(findings) > _SUMMARY_ROWS:
        lines += [f"{len(findings) - _SUMMARY_ROWS:,} more are in the step's log.", ""]
    return lines


def _row(finding: Finding) -> list[str]:
    where = f"<code>{_cell(place(finding))}</code>"
    return [where, finding.rule, _cell(finding.message), _cell(finding.fix.replace("\n", " "))]


def _cell(text: str) -> str:
    if len(text) > _LONGEST_CELL:
        text = text[:_LONGEST_CELL] + "…"
    return markdown.escaped(text)
