"""A log's reads, each with its result and with what had changed since the one before."""

import math
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any, NamedTuple

from holdout_guard.record.log import Log, LogEntry

Z95 = 1.959964
# What a reader of a score must be told, by the flag that an entry has for it.
CAVEATS = {
    "uncommitted": "The code that was scored had uncommitted changes.",
    "attached": "The figures were attached after the read.",
    "stale": "Their file was older than the read.",
    "unverified": "The score is unverified: the data on disk did not match the freeze when the run ended.",
    "interrupted": "The run was interrupted.",
}


def number(value: Any) -> float | None:
    return value if type(value) in (int, float) and abs(value) < 1e300 else None


def _typed_number(value: Any) -> float | None:
    """In an entry that was written by hand, a number may be in quotes."""
    is_quoted = isinstance(value, str) and re.fullmatch(r"-?[0-9]{1,15}(\.[0-9]+)?", value)
    return float(value) if is_quoted else number(value)


class Run(NamedTuple):
    read: LogEntry
    results: tuple[LogEntry, ...] = ()  # the first is the run's own, and any other was added afterwards
    changed: frozenset[str] = frozenset()  # since the previous read: "data", "system", or "unrecorded"
    merged: bool = True  # False if it was made on a branch that this one does not contain
    free: bool = False  # thresholdout answered with the dev score

    @property
    def result(self) -> LogEntry | None:
        """The first that has a score, so that no later line replaces one."""
        scored = (result for result in self.results[:-1] if Run(self.read, (result,)).score is not None)
        return next(scored, self.results[-1] if self.results else None)

    @property
    def found_no_data(self) -> bool:
        """The read says that it began with no case on disk, and its results that it ended so, and failed."""
        return (
            self.read.flag("absent")
            and bool(self.results)
            and all(r.flag("absent") and r.fields.get("exit") and not r.fields.get("result") for r in self.results)
        )

    @property
    def charged(self) -> bool:
        return not self.free and not self.found_no_data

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
        return any(entry.flag("thresholdout") for entry in (self.read, *self.results[:1]))

    @property
    def is_quotable(self) -> bool:
        return self.score is not None and self.merged and not self.noisy

    @property
    def caveats(self) -> list[str]:
        """Keys of CAVEATS."""
        result = self.result
        flagged = {key for key in CAVEATS if any(entry.flag(key) for entry in (self.read, *self.results))}
        if result and result is not self.results[0]:
            flagged.add("attached")
        return [key for key in CAVEATS if key in flagged]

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
        if self.showed_cases:
            return float(n)
        return math.log2(n + 1) if self.charged else float(self.free)  # whether the two scores were close

    @property
    def showed_cases(self) -> bool:
        """A run that was killed leaves its files where they are, and nothing has looked at what they hold."""
        if self.read.flag("writes") and not any("exit" in result.fields for result in self.results):
            return True
        is_marked = any(entry.flag("per_case") for entry in (self.read, *self.results))
        return (is_marked or self.figures.get("per_case") is True) and not self.found_no_data

    @property
    def day(self) -> str:
        return " or ".join(time.date().isoformat() for time in self.read.times) or "undated"

    @property
    def outcome(self) -> str:
        if self.found_no_data:
            return "no score, and no charge, as the data was not on disk"
        if self.score is None:
            status = self.result and self.result.fields.get("exit")
            return f"no score (exit {status})" if number(status) else "no score recorded"
        details = [f"n = {self.n}"] if self.n else []
        details += ["95% interval {:.3f} to {:.3f}".format(*self.interval)] if self.interval else []
        details += ["the dev score, from thresholdout" if self.free else "with thresholdout's noise"] * self.noisy
        metric = self.result and self.result.text("metric")
        return f"{metric} " * bool(metric) + figure(self.score) + (f" ({'; '.join(details)})" if details else "")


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


def changed_since(log: Log, read: LogEntry, other: LogEntry | None = None) -> frozenset[str]:
    """What the freezes after the read's own say that they changed: all of them, or those up to another read's."""
    end = other or log.last_freeze
    if end and read.freeze_id and end.freeze_id == read.freeze_id:
        return frozenset()
    between = _later_freezes(log, read) ^ (_later_freezes(log, other) if other else set())
    return frozenset().union(*(what_changed(entry) for entry in log.events("freeze") if entry.line in between))


def _later_freezes(log: Log, read: LogEntry) -> set[str]:
    freezes = log.events("freeze")
    own = next((entry for entry in reversed(freezes) if read.freeze_id and entry.freeze_id == read.freeze_id), None)
    appended = {entry.line for entry in log.after(own or read) if own or not entry.is_before(read)}
    return {entry.line for entry in freezes if entry.line in appended or (own or read).is_before(entry)}


def runs(log: Log, entries: list[LogEntry]) -> list[Run]:
    """The reads among the entries, oldest first. None is free yet, since that takes evidence."""
    results: dict[str | None, list[LogEntry]] = {}
    for result in log.events("result"):
        results.setdefault(result.text("read") or "", []).append(result)
    found: list[Run] = []
    changed: frozenset[str] = frozenset()
    first_freeze = next(iter(log.events("freeze")), None)
    for entry in in_time_order(entries):
        if entry.event == "freeze" and found and entry is not first_freeze:
            changed |= what_changed(entry)
        elif entry.event == "read":
            found.append(Run(entry, tuple(results.get(entry.id, ())), changed, log.is_merged(entry)))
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
