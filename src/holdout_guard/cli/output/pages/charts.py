"""Lays out the report's two charts on one time axis: scores with freezes, and the reads that were left.

It only works out where each shape goes. The template `chart.html` draws them.
"""

import math
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from holdout_guard.cli.output.account import Event
from holdout_guard.content.dates import period_end, period_start
from holdout_guard.core.policy import Budget
from holdout_guard.record.runs import Run, figure

# These are all in pixels.
_TOP_MARGIN = 34
_BOTTOM_MARGIN = 30
_HALF_A_LETTER = 3.5
_ROW_OF_TEXT = 13
_BETWEEN_VALUES = 50

_MOST_GRID_LINES = 13
_ROWS_FOR_FREEZES = 2


class _Line(NamedTuple):
    style: str
    x1: float
    y1: float
    x2: float
    y2: float
    tooltip: str = ""


class _Label(NamedTuple):
    text: str
    x: float
    y: float
    anchor: str
    style: str = ""


class _Dot(NamedTuple):
    style: str
    x: float
    y: float
    tooltip: str


class _Band(NamedTuple):
    style: str
    x: float
    y: float
    width: float
    height: float


class _TimeAxis(NamedTuple):
    start: datetime
    end: datetime


class Chart:
    """A pair of axes, and the shapes on them."""

    width = 860
    left = 52
    right = width - 24

    def __init__(self, time: _TimeAxis, low: float, high: float, height: int, smallest_step: float = 0) -> None:
        self.height = height
        self.bands: list[_Band] = []
        self.lines: list[_Line] = []
        self.steps: list[tuple[float, float]] = []  # the corners of one staircase
        self.dots: list[_Dot] = []
        self.labels: list[_Label] = []

        step = max(_round_step(high - low), smallest_step)
        self._time = time
        self._low = math.floor(low / step) * step
        self._high = max(math.ceil(high / step) * step, self._low + step)
        self._add_grid(step)
        self._add_times()

    @property
    def floor(self) -> float:
        return self.y(self._low)

    def x(self, moment: datetime) -> float:
        share = (moment - self._time.start) / (self._time.end - self._time.start)
        return round(self.left + share * (self.right - self.left), 1)

    def y(self, value: float) -> float:
        share = (self._high - value) / (self._high - self._low)
        return round(_TOP_MARGIN + share * (self.height - _TOP_MARGIN - _BOTTOM_MARGIN), 1)

    def _add_grid(self, step: float) -> None:
        count = round((self._high - self._low) / step) + 1
        for number in range(min(count, _MOST_GRID_LINES)):
            value = self._low + number * step
            y = self.y(value)
            self.lines.append(_Line("grid", self.left, y, self.right, y))
            self.labels.append(_Label(f"{round(value, 10):g}", self.left - 8, y + 4, "end"))

    def _add_times(self) -> None:
        length = self._time.end - self._time.start
        for quarter, anchor in enumerate(("start", "middle", "middle", "middle", "end")):
            moment = self._time.start + length * quarter / 4
            self.labels.append(_Label(moment.strftime(_time_format(length)), self.x(moment), self.height - 8, anchor))


def _round_step(extent: float) -> float:
    """Returns 1, 2 or 5 times a power of ten, such that at most four steps cover the extent."""
    rough = max(extent, 1e-9) / 4
    unit = 10.0 ** math.floor(math.log10(rough))
    return next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= rough)


def _time_format(length: timedelta) -> str:
    if length > timedelta(days=5):
        return "%Y-%m-%d"
    if length > timedelta(minutes=5):
        return "%b %d %H:%M"
    return "%H:%M:%S"


def _time_axis(events: Sequence[Event]) -> _TimeAxis:
    """Spans the events, but for those whose date is surely a slip."""
    times = [event.at for event in events if event.at and 1970 < event.at.year < 9000]
    first = min(times, default=datetime.now(UTC))
    last = max(times, default=first)
    margin = max((last - first) / 25, timedelta(seconds=4))
    return _TimeAxis(first - margin, last + margin)


def _in_order(events: Sequence[Event], time: _TimeAxis) -> list[tuple[datetime, Event]]:
    dated = [(event.at, event) for event in events if event.at and time.start <= event.at <= time.end]
    return sorted(dated, key=lambda pair: pair[0])


def score_chart(events: Sequence[Event]) -> Chart:
    time = _time_axis(events)
    low, high = _score_range(events)
    marks = _ScoreMarks(Chart(time, low, high, height=280))
    for at, event in _in_order(events, time):
        x = marks.chart.x(at)
        tooltip = " · ".join(cell for cell in event.cells if cell)
        if event.kind == "freeze":
            marks.add_freeze(x, event, tooltip)
        elif event.run:
            marks.add_read(x, event.run, tooltip)
    return marks.chart


def _score_range(events: Sequence[Event]) -> tuple[float, float]:
    values: list[float] = []
    for event in events:
        if event.run and event.run.score is not None:
            values.append(event.run.score)
            values.extend(event.run.interval or ())
    if not values:
        values = [0.1, 0.9]
    margin = max((max(values) - min(values)) / 10, abs(values[0]) / 30, 0.01)
    return min(values) - margin, max(values) + margin


class _ScoreMarks:
    """Adds events to a chart from left to right, and leaves out each label that would cover an earlier one."""

    def __init__(self, chart: Chart) -> None:
        self.chart = chart
        self._row_ends = [-math.inf] * _ROWS_FOR_FREEZES
        self._last_value_at = -math.inf
        self._last_score: _Dot | None = None

    def add_freeze(self, x: float, event: Event, tooltip: str) -> None:
        changed = sorted(kind for kind in event.changed or () if kind != "unrecorded")
        style = changed[0] if changed else "same"
        self.chart.lines.append(_Line(f"freeze {style}", x, _TOP_MARGIN - 4, x, self.chart.floor, tooltip))
        self._name_freeze(x, " + ".join(changed) or "freeze", style)
        if "data" in changed:
            self._last_score = None  # Scores on different data are not joined.

    def _name_freeze(self, x: float, name: str, style: str) -> None:
        half_width = len(name) * _HALF_A_LETTER
        for row, end in enumerate(self._row_ends):
            if x - half_width > end:
                self.chart.labels.append(_Label(name, x, _TOP_MARGIN - 8 - row * _ROW_OF_TEXT, "middle", style))
                self._row_ends[row] = x + half_width + 4
                return

    def add_read(self, x: float, run: Run, tooltip: str) -> None:
        chart = self.chart
        if run.score is None:
            chart.lines.append(_Line("unscored", x, chart.floor - 8, x, chart.floor, tooltip))
            return
        dot = _Dot("score" if run.is_quotable else "noisy", x, chart.y(run.score), tooltip)
        chart.dots.append(dot)
        if run.interval:
            low, high = run.interval
            chart.lines.append(_Line("interval", x, chart.y(low), x, chart.y(high)))
        if self._last_score:
            chart.lines.append(_Line("trend", self._last_score.x, self._last_score.y, x, dot.y))
        self._last_score = dot
        if x - self._last_value_at > _BETWEEN_VALUES:
            chart.labels.append(_Label(figure(run.score), x - 7, dot.y - 8, "end", "value"))
            self._last_value_at = x


def budget_chart(events: Sequence[Event], budget: Budget) -> Chart:
    time = _time_axis(events)
    history = _reads_left(events, time, budget)
    fewest = min(left for _, left in history)
    chart = Chart(time, min(0, fewest), budget.reads, height=190, smallest_step=1)
    chart.steps = [(chart.x(at), chart.y(left)) for at, left in history]
    if budget.reserve:
        top = chart.y(budget.reserve)
        bottom = chart.y(0)
        chart.bands.append(_Band("reserve", chart.left, top, chart.right - chart.left, bottom - top))
        chart.labels.append(_Label("reserve", chart.left + 6, bottom - 5, "start"))
    return chart


def _reads_left(events: Sequence[Event], time: _TimeAxis, budget: Budget) -> list[tuple[datetime, int]]:
    """Returns each moment at which the number of reads left changed, with the new number, and both ends of the axis."""
    history = [(time.start, budget.reads)]

    def left_at(moment: datetime) -> int:
        """Adds the refill first, if a period has ended since the last change."""
        last_change, left = history[-1]
        period = period_start(last_change, budget.per)
        if period_start(moment, budget.per) == period:
            return left
        history.append((period_end(period, budget.per) or moment, budget.reads))
        return budget.reads

    for at, event in _in_order(events, time):
        left = left_at(at)
        if event.renews:
            history.append((at, budget.reads))
        elif event.run and event.run.charged:
            history.append((at, left - 1))
    history.append((time.end, left_at(time.end)))
    return history
