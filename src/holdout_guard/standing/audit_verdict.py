"""Sums up in a paragraph what an audit found of one set."""

from holdout_guard.core.finding import Finding, Report
from holdout_guard.core.wording import plural


def verdict(name: str, report: Report) -> str:
    signs = _signs_of_use([finding for finding in report.errors if finding.set == name])
    if signs:
        return (
            f'The code and its history show that for "{name}", {"; ".join(signs)}. That is evidence, not proof, '
            "that choices were made with its help: unless someone can vouch that none was, treat it as a dev set."
        )
    scope = "The part of history that could be read" if report.unchecked else "History"
    return (
        f'{scope} shows no copy of "{name}", no stray reference, no unrecorded edit and no lost line. '
        "That is evidence, not proof: it cannot show what was looked at, or run, without being committed."
    )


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
