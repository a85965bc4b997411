"""A log's reads, each with its result and with what had changed since the one before."""

import math
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any, NamedTuple

from holdout_guard.state.log import Log, LogEntry

Z95 = 1.959964


def number(value: Any) -> float | None:
    return value if type(value) in (int, float) and abs(value) < 1e300 else None


def _typed_number(value: Any) -> float | None:
    """In an entry that was written by hand, a number may be in quotes."""
    is_quoted = isinstance(value, str) and re.fullmatch(r"-?[0-9]{1,15}(\.[0-9]+)?", value)
    return float(value) if is_quoted else number(value)


class Run(NamedTuple):
    read: LogEntry
    result: LogEntry | None
    free: bool
    changed: frozenset[str]  # since the previous read: "data", "system", or "unrecorded"

    @property
    def figures(self) -> Mapping[str, Any]:
        figures = self.result.fields.get("result") if self.result else self.read.fields
        return figures if isinstance(figures, dict) else {}

    @property
    def n(self) -> int | None:
        n = _typed_number(self.figures.get("n"))
        return int(n) if n and n >= 1 else None

    @property
    def correct(self) -> float | None:
        correct = _typed_number(self.figures.get("correct"))
        return correct if correct is not None and self.n and 0 <= correct <= self.n else None

    @property
    def score(self) -> float | None:
        score = _typed_number(self.figures.get("score"))
        return self.correct / self.n if score is None and self.correct is not None and self.n else score

    @property
    def noisy(self) -> bool:
        return bool(self.result and self.result.flag("thresholdout"))

    @property
    def interval(self) -> tuple[float, float] | None:
        """Wilson's 95% interval, where the result counts correct cases."""
        if self.correct is None or not self.n:
            return None
        share, weight = self.correct / self.n, Z95**2 / self.n
        spread = math.sqrt(weight * share * (1 - share) + weight**2 / 4)
        return max(0.0, (share + weight / 2 - spread) / (1 + weight)), (share + weight / 2 + spread) / (1 + weight)

    def bits(self, cases: int | None) -> float:
        """The most that this read can have told about the set."""
        n = self.n or cases or 0
        if self.free:
            return 1.0  # whether the two scores were close
        return float(n) if True in (self.figures.get("per_case"), self.read.flag("per_case")) else math.log2(n + 1)

    @property
    def day(self) -> str:
        return " or ".join(time.date().isoformat() for time in self.read.times) or "undated"

    @property
    def outcome(self) -> str:
        if self.score is None:
            status = self.result and self.result.fields.get("exit")
            return f"no score (exit {status})" if number(status) else "no score recorded"
        details = [f"n = {self.n}"] if self.n else []
        details += ["95% interval {:.3f} to {:.3f}".format(*self.interval)] if self.interval else []
        details += ["the dev score, from thresholdout" if self.free else "with thresholdout's noise"] * self.noisy
        return figure(self.score) + (f" ({'; '.join(details)})" if details else "")


def figure(value: float) -> str:
    return f"{value:.4g}" if abs(value) < 1000 else f"{value:.1f}"


def in_time_order(entries: list[LogEntry]) -> list[LogEntry]:
    """Merges and late entries leave a log out of order. An undated entry stays after the one before it."""
    moment, times = datetime.min.replace(tzinfo=UTC), []
    for entry in entries:
        times.append(moment := entry.times[-1] if entry.times else moment)
    return [entries[place] for place in sorted(range(len(entries)), key=times.__getitem__)]


def what_changed(freeze: LogEntry) -> frozenset[str]:
    changed = freeze.fields.get("changed")
    if not isinstance(changed, dict):
        return frozenset({"unrecorded"})
    kinds = {kind for kind in ("data", "system") if changed.get(kind)}
    return frozenset(kinds | ({"system"} if "settings" in freeze.fields else set()))


def change_words(changed: frozenset[str]) -> str:
    known = " and ".join(f"the {kind}" for kind in ("data", "system") if kind in changed)
    if "unrecorded" in changed:
        unknown = "the set was frozen again, with no record of what changed"
        return f"{known} changed, and perhaps more" if known else unknown
    return f"{known} changed" if known else "neither the data nor the frozen system changed"


def runs(log: Log, entries: list[LogEntry] | None = None) -> list[Run]:
    """The runs among the entries, which by default are those since the last renewal."""
    found: list[Run] = []
    changed: frozenset[str] = frozenset()
    first_freeze = next(iter(log.events("freeze")), None)
    for entry in in_time_order(log.current if entries is None else entries):
        if entry.event == "freeze" and found and entry is not first_freeze:
            changed |= what_changed(entry)
        elif entry.event == "read":
            found.append(Run(entry, log.results.get(entry.id), log.is_free(entry), changed))
            changed = frozenset()
    return found


def required_results(log: Log) -> dict[str, tuple[str, str | None]]:
    """The result files that must be kept: by hash, the path that each was written to and the id of its read."""
    files: dict[str, tuple[str, str | None]] = {}
    for entry in log.entries:
        if entry.event == "result":
            files |= {sha: (path, entry.text("read")) for path, sha in entry.hashes("files").items()}
        elif entry.event == "note":
            for sha in entry.hashes("drop").values():
                files.pop(sha, None)
    return files
