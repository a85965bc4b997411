"""Sums up in a paragraph what an audit found of one set."""

from holdout_guard.core.finding import Finding, FindingKind, Report
from holdout_guard.core.policy import HeldOutSet
from holdout_guard.core.wording import plural


def verdict(held_out: HeldOutSet, report: Report) -> str:
    name = held_out.name
    signs = _signs_of_use([finding for finding in report.errors if finding.set == name])
    if signs:
        return (
            f'The code and its history show that for "{name}", {"; ".join(signs)}. That is evidence, not proof, '
            "that choices were made with its help: unless someone can vouch that none was, treat it as a dev set."
        )
    scope = "The part of history that could be read" if report.unchecked else "History"
    if _has_cases(held_out, report):
        clean = f'{scope} shows no copy of "{name}", no stray reference, no unrecorded edit and no lost line.'
    else:
        clean = f'{scope} shows no stray reference to "{name}". Its cases were not at hand, so copies may be missed.'
    return f"{clean} That is evidence, not proof: it cannot show what was looked at, or run, without being committed."


def _has_cases(held_out: HeldOutSet, report: Report) -> bool:
    own = (
        finding
        for finding in report.findings
        if finding.set == held_out.name and finding.path in held_out.paths.patterns
    )
    return not held_out.defined_in and all(finding.kind is not FindingKind.COPIES_NOT_SOUGHT for finding in own)


def _signs_of_use(errors: list[Finding]) -> list[str]:
    signs = []
    if files := {error.path for error in errors if error.rule == "leak"}:
        signs.append(f"{plural(len(files), 'program')} trained or chose with its rows")
    if files := {error.path for error in errors if error.rule == "copy" and error.path}:
        signs.append(f"its cases were in {plural(len(files), 'other file')}")
    if commits := {error.commit for error in errors if error.rule == "copy" and not error.path}:
        signs.append(f"{plural(len(commits), 'commit message')} quoted its cases")
    if files := {error.path for error in errors if error.rule == "reference" and error.path}:
        signs.append(f"{plural(len(files), 'file')} besides its runners could reach it")
    if commits := {error.commit for error in errors if error.rule == "freeze"}:
        signs.append(f"{plural(len(commits), 'commit')} changed it with no record")
    if commits := {error.commit for error in errors if error.rule == "log"}:
        signs.append(f"{plural(len(commits), 'commit')} took lines from its log")
    return signs
