"""The fleet's sets, worst first: as rows for the table and the page, and as JSON."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from holdout_guard.cli.output.terminal import table
from holdout_guard.core.wording import listing, plural, printable
from holdout_guard.fleet.survey import Guard, SetSurvey, Survey, guard_words
from holdout_guard.record.runs import figure
from holdout_guard.standing.contamination import Contamination
from holdout_guard.standing.trust import Verdict

COLUMNS = ("Standing", "Reads left", "Release score", "Contamination", "Encrypted", "Guard")
_GUARDED_BY = {"protection": "on", "workflow": "on (workflow only)", "server hook": "on (server hook)"}


class Row(NamedTuple):
    """One set, or a repository whose sets are not known."""

    verdict: Verdict
    repo: str
    name: str
    cells: Sequence[str]  # under COLUMNS
    reasons: Sequence[str]
    score_notes: str = ""
    share_left: float | None = None  # of the budget
    alarming: Sequence[str] = ()  # the columns that show a fault


def survey_data(survey: Survey) -> dict[str, Any]:
    sets = {name: _set_data(one) for name, one in (survey.sets or {}).items()}
    return survey._asdict() | {"guard": survey.guard and survey.guard._asdict(), "sets": sets}


def _set_data(one: SetSurvey) -> dict[str, Any]:
    found = one.contamination
    unchecked = sorted({*(gap.path for gap in found.gaps), *found.skipped})
    return one.status | {
        "contamination": {"cases": found.cases, "files": found.files, "unchecked": unchecked},
        "verdict": str(one.verdict),
        "concerns": [concern.text for concern in one.concerns],
    }


def rows(surveys: Sequence[Survey]) -> list[Row]:
    """Of two with the same verdict, the one with more reasons comes first, and then the one with less budget."""
    found = (row for survey in surveys for row in _rows(survey))
    return sorted(found, key=lambda row: (row.verdict, -len(row.reasons), row.share_left or 0, row.repo, row.name))


def _rows(survey: Survey) -> Iterator[Row]:
    guard, detail = survey.guard, [survey.detail] * bool(survey.detail)
    if survey.state == "failed":
        yield Row(Verdict.FAILED, survey.repo, "", [""] * len(COLUMNS), detail)
    elif guard and not survey.sets and guard.state == "off":
        reasons = detail if survey.sets is None else [guard_words(guard), *detail]
        yield Row(Verdict.UNGUARDED, survey.repo, "", [*[""] * (len(COLUMNS) - 1), "off"], reasons, alarming=["Guard"])
    for name, one in (survey.sets or {}).items():
        status, score, budget = one.status, one.status["score"], one.status["budget"]["reads"]
        cells = [
            status["standing"],
            f"{status['remaining']} of {budget}",
            _score(score),
            _contamination(one.contamination),
            "yes" if status["encrypted"] else "no",
            _guard(guard) if guard else "",
        ]
        reasons = [*(concern.text for concern in one.concerns), *detail]
        notes = ", ".join(_score_notes(score)) if score else ""
        faults = {
            "Standing": status["standing"] not in ("independent", "retired"),
            "Contamination": bool(one.contamination.files),
            "Guard": guard is not None and guard.state == "off",
        }
        alarming, share_left = [column for column in faults if faults[column]], status["remaining"] / max(1, budget)
        yield Row(one.verdict, survey.repo, name, cells, reasons, notes, share_left, alarming)


def _score(score: dict[str, Any] | None) -> str:
    if score is None:
        return "none"
    return figure(score["value"]) if score["release"] else f"none (last read {figure(score['value'])})"


def _score_notes(score: dict[str, Any]) -> Iterator[str]:
    yield from filter(None, [score["metric"], score["n"] and f"n = {score['n']:,}"])
    yield from filter(None, [(score["at"] or "")[:10]])
    yield from ["data changed since"] * score["data_changed"] + ["system changed since"] * (
        score["system"] == "changed"
    )


def _contamination(found: Contamination) -> str:
    if found.files:
        return plural(found.cases, "case") if found.cases else "some"
    if found.gaps:
        return "not known"
    return f"none ({plural(len(found.skipped), 'file')} skipped)" if found.skipped else "none"


def _guard(guard: Guard) -> str:
    return _GUARDED_BY[guard.by] if guard.by else guard.state


def without_sets(surveys: Sequence[Survey]) -> list[str]:
    """The repositories that have no row."""
    return sorted(survey.repo for survey in surveys if not any(_rows(survey)))


def headline(surveys: Sequence[Survey]) -> str:
    sets = [one for survey in surveys for one in (survey.sets or {}).values() if one.verdict is not Verdict.RETIRED]
    trusted, failed = sum(one.verdict is Verdict.TRUSTED for one in sets), sum(s.state == "failed" for s in surveys)
    where = plural(len(surveys) - failed, "repository", "repositories")
    words = (
        f"{trusted:,} of {plural(len(sets), 'set')} in {where} can be trusted."
        if sets
        else f"No set is guarded in {where}."
    )
    return words + f" {plural(failed, 'more repository', 'more repositories')} could not be read." * bool(failed)


def lines(surveys: Sequence[Survey]) -> Iterator[str]:
    found = rows(surveys)
    cells = [[str(row.verdict), row.repo, row.name, *row.cells] for row in found]
    heading, *body = table([["Verdict", "Repository", "Set", *COLUMNS], *cells])
    yield from [heading] * bool(found)
    for row, line in zip(found, body, strict=True):
        yield from (line, *(f"    {printable(reason)}" for reason in row.reasons))
    yield from [""] * bool(found)
    if others := without_sets(surveys):
        yield f"With no held-out set: {printable(listing(others, 10))}."
    counts = Counter(row.verdict for row in found)
    totals = ", ".join(f"{count:,} {verdict}" for verdict, count in counts.items())
    yield headline(surveys) + f" In all: {totals}." * (len(counts) > 1)
