"""A report for GitHub Actions: annotations on the diff, and the step summary."""

from collections.abc import Iterator

from holdout_guard.cli.output.text import place
from holdout_guard.content.formats import markdown
from holdout_guard.core.finding import Finding, Report
from holdout_guard.core.wording import plural, printable
from holdout_guard.rules import RULES

_MOST_ANNOTATIONS = 10  # GitHub shows this many errors and this many warnings for a step.
_SUMMARY_ROWS, _LONGEST_CELL = 40, 400  # GitHub silently drops a summary of over 1 MiB.


def _data(text: str) -> str:
    return "%0A".join(printable(line).replace("%", "%25") for line in text.split("\n"))


def _property(text: str) -> str:
    encoded = text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")
    return printable(encoded).replace(":", "%3A").replace(",", "%2C")


def annotations(report: Report) -> Iterator[str]:
    for findings in (report.errors, report.warnings):
        for finding in findings[:_MOST_ANNOTATIONS]:
            given = {"file": finding.path, "line": finding.line, "title": f"holdout-guard {finding.rule}"}
            properties = ",".join(f"{key}={_property(str(value))}" for key, value in given.items() if value)
            text = f"{printable(finding.message)}\nWhy: {RULES[finding.rule].why}\nFix: {finding.fix}"
            yield f"::{finding.severity} {properties}::{_data(text)}"
    for rule, reason in report.unchecked[:_MOST_ANNOTATIONS]:
        yield f"::error title=holdout-guard could not check {rule}::{_data(printable(reason))}"


def summary(report: Report, scope: str) -> str:
    verdict = {0: "✅ passed", 1: f"❌ {plural(len(report.errors), 'error')}", 3: "⚠️ could not check everything"}
    lines = [f"## holdout-guard: {verdict[report.exit_code]}", "", f"Examined {scope}.", ""]
    lines += _table(report.errors)
    lines += [f"- **Not checked** ({rule}): {_cell(reason)}" for rule, reason in report.unchecked[:_SUMMARY_ROWS]]
    lines += [f"- Note: {_cell(note)}" for note in report.notes[:_SUMMARY_ROWS]]
    if report.warnings:
        title = f"<details><summary>{plural(len(report.warnings), 'warning')}</summary>"
        lines += ["", title, "", *_table(report.warnings), "</details>"]
    return "\n".join(lines) + "\n"


def _cell(text: str) -> str:
    return markdown.escaped(text[:_LONGEST_CELL] + ("…" if text[_LONGEST_CELL:] else ""))


def _table(findings: list[Finding]) -> list[str]:
    rows = [
        [f"<code>{_cell(place(f))}</code>", f.rule, _cell(f.message), _cell(f.fix.replace("\n", " "))]
        for f in findings[:_SUMMARY_ROWS]
    ]
    more = [f"{len(findings) - _SUMMARY_ROWS:,} more are in the step's log.", ""] if findings[_SUMMARY_ROWS:] else []
    return [*markdown.table(["Where", "Rule", "What", "Fix"], rows), "", *more] if rows else []
