"""A report for a person: place, rule, fact, why it matters, and the fix."""

from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter
from typing import TextIO

from holdout_guard.cli.output.terminal import inert, paint
from holdout_guard.core.finding import Finding, Report
from holdout_guard.core.wording import plural, printable
from holdout_guard.rules import RULES

_MOST_IN_A_GROUP = 25


def place(finding: Finding) -> str:
    if finding.cell:
        return f"{finding.path}, {_place_in_notebook(finding)}"
    return ":".join(str(part) for part in (finding.path, finding.line) if part)


def message_with_cell(finding: Finding) -> str:
    """Returns the message for a format whose own places know only the lines of a file."""
    return f"{_place_in_notebook(finding)}: {finding.message}" if finding.cell else finding.message


def _place_in_notebook(finding: Finding) -> str:
    return f"cell {finding.cell}, line {finding.line}" if finding.line else f"cell {finding.cell}"


def why(finding: Finding) -> str:
    return finding.why or RULES[finding.rule].why


def write_text(report: Report, stream: TextIO, *, scope: str, blocked: str | None = None) -> None:
    """Writes the findings, the notes and the verdict.

    `scope` says what was examined, and `blocked` names what a hook is about to stop.
    """
    write_findings(report, stream)
    lines = [f"note: {printable(note)}" for note in report.notes]
    if lines:
        lines.append("")
    _write([*lines, verdict(report, printable(scope), blocked)], stream)


def write_findings(report: Report, stream: TextIO) -> None:
    lines = list(_findings(report, stream))
    for rule, reason in report.unchecked:
        lines.append(f"{paint('not checked', 'red', stream)} [{rule}] {printable(reason)}")
    if report.unchecked:
        lines.append("")
    _write(lines, stream)


def _write(lines: list[str], stream: TextIO) -> None:
    stream.writelines(f"{inert(line)}\n" for line in lines)
    stream.flush()


def _findings(report: Report, stream: TextIO) -> Iterator[str]:
    """Yields the lines of the findings. Neighbours with the same fix share it, and each reason is given once."""
    explained = set()
    errors_last = report.warnings + report.errors  # so that they are next to the prompt
    for (severity, rule, fix), group in groupby(errors_last, attrgetter("severity", "rule", "fix")):
        findings = list(group)
        label = paint(severity, "red" if severity == "error" else "yellow", stream)
        for finding in findings[:_MOST_IN_A_GROUP]:
            where = paint(f"{printable(place(finding))}: ", "bold", stream) if finding.path else ""
            yield f"{where}{label} [{rule}] {printable(finding.message)}"
        if len(findings) > _MOST_IN_A_GROUP:
            yield f"... and {len(findings) - _MOST_IN_A_GROUP:,} more like these (--format json lists them all)"
        reason = why(findings[0])
        if (severity == "error" or findings[0].why) and reason not in explained:
            explained.add(reason)
            yield f"  why: {reason}"
        first, *others = fix.split("\n")
        yield f"  fix: {printable(first)}"
        for line in others:
            yield f"       {printable(line)}"
        yield ""


def verdict(report: Report, scope: str, blocked: str | None = None) -> str:
    counted = (("error", report.errors), ("warning", report.warnings))
    counts = " and ".join(plural(len(findings), noun) for noun, findings in counted if findings)
    if report.errors:
        opening = f"{blocked} blocked" if blocked else "Failed"
        return f"{opening}: {counts} in {scope}. More: holdout-guard explain {report.errors[-1].rule}"
    if report.unchecked:
        opening = f"{blocked} blocked" if blocked else "No verdict"
        return f"{opening}: not everything could be checked in {scope}."
    return f"Passed: {counts or 'no findings'} in {scope}."
