from datetime import UTC, datetime

import pytest

from holdout_guard.content.dates import period_end, period_start


@pytest.mark.parametrize(
    ("per", "start", "end"),
    [
        ("week", "02-23", "03-02"),
        ("month", "02-01", "03-01"),
        ("quarter", "01-01", "04-01"),
        ("year", "01-01", "01-01"),
    ],
)
def test_periods(per, start, end):
    moment = datetime(2026, 2, 28, 23, tzinfo=UTC)
    assert (f"{period_start(moment, per):%m-%d}", f"{period_end(moment, per):%m-%d}") == (start, end)
