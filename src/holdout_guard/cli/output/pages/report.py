"""The report as one HTML page."""

from collections.abc import Sequence
from typing import NamedTuple

from holdout_guard.cli.output.account import COLUMNS, Account
from holdout_guard.cli.output.pages import charts
from holdout_guard.cli.output.pages.rendering import render
from holdout_guard.cli.output.status import score_words


class _Section(NamedTuple):
    account: Account
    score: Sequence[str]  # the score, and then what must be said beside it
    score_chart: charts.Chart
    budget_chart: charts.Chart


def page(accounts: Sequence[Account]) -> str:
    return render("report.html", sections=[_section(account) for account in accounts], columns=COLUMNS)


def _section(account: Account) -> _Section:
    return _Section(
        account,
        score_words(account.standing),
        charts.score_chart(account.events),
        charts.budget_chart(account.events, account.standing.budget),
    )
