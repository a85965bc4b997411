"""The fleet as one HTML page."""

from collections.abc import Sequence
from datetime import UTC, datetime

from holdout_guard.cli.output.fleet import COLUMNS, Row, headline, rows, without_sets
from holdout_guard.cli.output.pages.rendering import render
from holdout_guard.fleet.survey import Survey


def page(surveys: Sequence[Survey]) -> str:
    by_verdict: dict[str, list[Row]] = {}
    for row in rows(surveys):
        by_verdict.setdefault(str(row.verdict), []).append(row)
    return render(
        "fleet.html",
        headline=headline(surveys),
        now=datetime.now(UTC),
        groups=by_verdict,
        columns=COLUMNS,
        without_sets=without_sets(surveys),
    )
