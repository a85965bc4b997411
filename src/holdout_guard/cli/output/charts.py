"""Two SVG charts on one time axis: scores with freezes, and the budget's burn-down."""

import math
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from html import escape

from holdout_guard.cli.output.account import Event
from holdout_guard.content.dates import period_end, period_start
from holdout_guard.core.policy import Budget
from holdout_guard.record.runs import figure

_WIDTH, _LEFT, _RIGHT, _TOP, _BOTTOM = 860, 52, 24, 34, 30


class _Plot:
    def __init__(
        self, span: tuple[datetime, datetime], low: float, high: float, height: int, *, whole: bool = False
    ) -> None:
        self.start, self.end, self.height = *span, height
        rough = max(high - low, 1e-9) / 4
        unit = 10.0 ** math.floor(math.log10(rough))
        self.step = max(next(unit * k for k in (1, 2, 5, 10) if unit * k >= rough), 1 if whole else 0)
        self.low = math.floor(low / self.step) * self.step
        self.high = max(math.ceil(high / self.step) * self.step, self.low + self.step)
        self.parts = list(self._axes())

    def x(self, moment: datetime) -> float:
        return round(_LEFT + (moment - self.start) / (self.end - self.start) * (_WIDTH - _LEFT - _RIGHT), 1)

    def y(self, value: float) -> float:
        return round(_TOP + (self.high - value) / (self.high - self.low) * (self.height - _TOP - _BOTTOM), 1)

    def _axes(self) -> Iterator[str]:
        for place in range(min(12, round((self.high - self.low) / self.step)) + 1):
            value = self.low + place * self.step
            yield self.line(_LEFT, self.y(value), _WIDTH - _RIGHT, self.y(value), "grid")
            yield self.text(_LEFT - 8, self.y(value) + 4, f"{round(value, 10):g}", "end")
        length = self.end - self.start
        form = (
            "%Y-%m-%d" if length > timedelta(days=5) else "%b %d %H:%M" if length > timedelta(minutes=5) else "%H:%M:%S"
        )
        for place, anchor in enumerate(("start", "middle", "middle", "middle", "end")):
            moment = self.start + length * place / 4
            yield self.text(self.x(moment), self.height - 8, moment.strftime(form), anchor)

    def line(self, x1: float, y1: float, x2: float, y2: float, kind: str) -> str:
        return f'<line class="{kind}" x1="{x1}" y1="{y1}" x2="{x2}" y2="{y2}"/>'

    def text(self, x: float, y: float, text: str, anchor: str, kind: str = "") -> str:
        return f'<text class="{kind}" x="{x}" y="{y}" text-anchor="{anchor}">{escape(text)}</text>'

    def svg(self, label: str) -> str:
        return f'<svg viewBox="0 0 {_WIDTH} {self.height}" role="img" aria-label="{label}">{"".join(self.parts)}</svg>'


def time_span(events: Sequence[Event]) -> tuple[datetime, datetime]:
    times = [event.at for event in events if event.at and 1970 < event.at.year < 9000] or [datetime.now(UTC)]
    margin = max((max(times) - min(times)) / 25, timedelta(seconds=4))
    return min(times) - margin, max(times) + margin


def _dated(events: Sequence[Event], span: tuple[datetime, datetime]) -> list[tuple[datetime, Event]]:
    return sorted(((e.at, e) for e in events if e.at and span[0] <= e.at <= span[1]), key=lambda pair: pair[0])


def score_chart(events: Sequence[Event], span: tuple[datetime, datetime]) -> str:
    runs = [event.run for event in events if event.run]
    values = [value for run in runs if run.score is not None for value in (run.score, *(run.interval or ()))]
    values = values or [0.1, 0.9]
    margin = max((max(values) - min(values)) / 10, abs(values[0]) / 30, 0.01)
    plot = _Plot(span, min(values) - margin, max(values) + margin, 280)
    labelled = -99.0
    floor, taken, previous = plot.y(plot.low), [-99.0, -99.0], None
    for at, event in _dated(events, span):
        x, title = plot.x(at), f"<title>{escape(' · '.join(filter(None, event.cells)))}</title>"
        if event.kind == "freeze":
            kinds = sorted((event.changed or set()) - {"unrecorded"})
            kind, label = kinds[0] if kinds else "same", " + ".join(kinds) or "freeze"
            plot.parts.append(f"<g>{title}{plot.line(x, _TOP - 4, x, floor, f'freeze {kind}')}</g>")
            if (row := next((row for row, end in enumerate(taken) if x - len(label) * 3.5 > end), None)) is not None:
                plot.parts.append(plot.text(x, _TOP - 8 - 13 * row, label, "middle", kind))
                taken[row] = x + len(label) * 3.5 + 4
            if "data" in kinds:
                previous = None  # scores on different data are not joined
        elif event.run and event.run.score is not None:
            y = plot.y(event.run.score)
            if event.run.interval:
                plot.parts.append(
                    plot.line(x, plot.y(event.run.interval[0]), x, plot.y(event.run.interval[1]), "interval")
                )
            if previous:
                plot.parts.insert(0, plot.line(*previous, x, y, "trend"))
            style = "score" if event.run.is_quotable else "noisy"
            plot.parts.append(f'<circle class="{style}" cx="{x}" cy="{y}" r="4.5">{title}</circle>')
            if x - labelled > 50:
                labelled = x
                plot.parts.append(plot.text(x - 7, y - 8, figure(event.run.score), "end", "value"))
            previous = x, y
        elif event.run:
            plot.parts.append(f"<g>{title}{plot.line(x, floor - 8, x, floor, 'unscored')}</g>")
    return plot.svg("Scores and freezes over time")


def budget_chart(events: Sequence[Event], span: tuple[datetime, datetime], budget: Budget) -> str:
    points, left, period = [(span[0], budget.reads)], budget.reads, period_start(span[0], budget.per)
    spending = [(at, e) for at, e in _dated(events, span) if (e.run and e.run.charged) or e.renews]
    for at, event in (*spending, (span[1], None)):
        if period_start(at, budget.per) != period:
            points.append((period_end(period, budget.per) or at, left := budget.reads))
            period = period_start(at, budget.per)
        left = left if event is None else budget.reads if event.renews else left - 1
        points.append((at, left))
    plot = _Plot(span, min(0, *(left for _, left in points)), budget.reads, 190, whole=True)
    path = f"M{_LEFT} {plot.y(budget.reads)}" + "".join(f"H{plot.x(at)}V{plot.y(left)}" for at, left in points)
    if budget.reserve:
        top, width = plot.y(budget.reserve), _WIDTH - _LEFT - _RIGHT
        plot.parts.append(f'<rect class="reserve" x="{_LEFT}" y="{top}" width="{width}" height="{plot.y(0) - top}"/>')
        plot.parts.append(plot.text(_LEFT + 6, plot.y(0) - 5, "reserve", "start"))
    plot.parts.append(f'<path class="burn" d="{path}"/>')
    return plot.svg("Reads left over time")
