"""READS.log: its lines, its entries, and what they add up to."""

import json
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, NamedTuple, Self

from holdout_guard.content.dates import leading_date, parse_date, period_start, stamp
from holdout_guard.content.text import appended, decode_text
from holdout_guard.core.policy import Budget

_BULLETS = r"""(?:[-*+•·‣◦–—>|(\["'`_\s]|[xX]\]|\d{1,4}[.)] (?!\d\d?\. )|\d{1,4} *\|){0,40}"""  # noqa: RUF001


def numbered_lines(raw: bytes | None) -> list[tuple[int, str]]:
    """The lines that say something, without the line ends and trailing blanks that editors change."""
    lines = enumerate(decode_text(raw or b"").replace("\ufeff", "").split("\n"), 1)
    return [(number, text) for number, line in lines if (text := line.rstrip())]


def log_lines(raw: bytes | None) -> list[str]:
    return [line for _, line in numbered_lines(raw)]


def missing_from(have: Iterable[str], wanted: Iterable[str]) -> list[str]:
    """The wanted lines, in order, that `have` lacks. A line that is wanted twice must be there twice."""
    stock, missing = Counter(have), []
    for line in wanted:
        stock[line] -= 1
        if stock[line] < 0:
            missing.append(line)
    return missing


def new_entry(event: str, *, at: datetime | None = None, **fields: Any) -> dict[str, Any]:
    given = {key: value for key, value in fields.items() if value is not None}
    return {"at": stamp(at or datetime.now(UTC)), "event": event, "id": os.urandom(6).hex(), **given}


def entry_line(entry: Mapping[str, Any]) -> str:
    """One line, whatever the values hold: only printable characters go unescaped."""
    text = json.dumps(entry, ensure_ascii=False, allow_nan=False)
    return "".join(char if char.isprintable() else json.dumps(char)[1:-1] for char in text)


class LogEntry(NamedTuple):
    line: str
    event: str
    times: tuple[datetime, ...]  # none if it is not known; two if day and month could be either way round
    fields: Mapping[str, Any]

    @property
    def id(self) -> str | None:
        return self.text("id")

    @property
    def at(self) -> datetime | None:
        """Of an ambiguous date, the latest reading that is not in the future, so that doubt never refunds a read."""
        if len(self.times) > 1 and self.times[-1] > datetime.now(UTC):
            return self.times[0]
        return self.times[-1] if self.times else None

    def text(self, key: str) -> str | None:
        value = self.fields.get(key)
        return str(value) if isinstance(value, str | int) and value != "" else None

    def flag(self, key: str) -> bool:
        return self.fields.get(key) is True

    def hashes(self, key: str) -> dict[str, str]:
        value = self.fields.get(key)
        return {path: sha for path, sha in value.items() if isinstance(sha, str)} if isinstance(value, dict) else {}

    def is_before(self, other: Self) -> bool:
        return bool(self.at and other.at and self.at < other.at)


def _event(fields: Mapping[str, Any]) -> str:
    event = str(fields.get("event", ""))
    if not event.isascii():
        from unicodedata import normalize

        event = normalize("NFKC", event)
    return event.strip(" .\t").lower()


def parse_entry(line: str) -> LogEntry | None:
    if line.lstrip().startswith("{"):
        try:
            fields = {key.strip().lower(): value for key, value in json.loads(line.rstrip(",")).items()}
        except (ValueError, RecursionError):
            # A read whose line was damaged was still a read.
            fields = dict(re.findall(r'"(at|event|id)": ?"([^"]{1,40})"', line))
            if fields.get("event") != "read":
                return None
        return LogEntry(line, _event(fields), parse_date(str(fields.get("at"))), fields)
    bullets = re.match(_BULLETS, line)
    for start in (bullets.end() if bullets else 0, 0):
        times, rest = leading_date(line[start:])
        if times:
            return LogEntry(line, "read", times, {"reason": rest.strip(" \t|,;:])*`\"'-"), "typed": True})
    return None


class Log:
    def __init__(self, lines: Sequence[str]) -> None:
        self.lines = lines

    @classmethod
    def parse(cls, raw: bytes | None) -> Self:
        return cls(log_lines(raw))

    @cached_property
    def entries(self) -> list[LogEntry]:
        """Each id once: a repair or a merge may have brought a line in again."""
        unique: dict[object, LogEntry] = {}
        for number, line in enumerate(self.lines):
            if entry := parse_entry(line):
                unique.setdefault((entry.event, entry.id) if entry.id else number, entry)
        return list(unique.values())

    @property
    def uncounted(self) -> int:
        """Lines that are no entry, and yet hold what may be a date: perhaps reads that were typed another way."""
        dated = r"\d{1,4}[-/.]\d{1,2}[-/.]\d{2,4}|^\W{0,9}[45]\d{4}\b"  # The second form is a spreadsheet's day number.
        return sum(not parse_entry(line) for line in self.lines if line[0] != "#" and re.search(dated, line))

    def events(self, *events: str) -> list[LogEntry]:
        return [entry for entry in self.entries if entry.event in events]

    def _since(self, marker: LogEntry | None) -> Iterator[LogEntry]:
        """The entries after the marker in both position and time, since syncs and repairs append old entries late."""
        passed = marker is None
        for entry in self.entries:
            if passed and not (marker and entry.is_before(marker)):
                yield entry
            passed = passed or entry is marker

    @cached_property
    def renewal(self) -> LogEntry | None:
        return _latest([entry for entry in self.events("freeze") if entry.flag("renew")])

    @cached_property
    def current(self) -> list[LogEntry]:
        """The entries about today's cases: those since `freeze --renew`."""
        return list(self._since(self.renewal))

    @cached_property
    def last_freeze(self) -> LogEntry | None:
        return _latest(self.events("freeze"))

    @cached_property
    def ended(self) -> str | None:
        events = {entry.event for entry in self.current}
        return "retired" if "retire" in events else "burned" if "burn" in events else None

    @cached_property
    def thawed(self) -> str | None:
        """What a thaw has released since the last freeze: "data" (which is everything) or "system"."""
        thaws = [entry for entry in self._since(self.last_freeze) if entry.event == "thaw"]
        freezes = self.events("freeze")
        # If position and time disagree, only a thaw after both counts.
        if freezes and freezes[-1] is not self.last_freeze:
            thaws = [thaw for thaw in thaws if self.entries.index(thaw) > self.entries.index(freezes[-1])]
        return ("data" if any(thaw.flag("data") for thaw in thaws) else "system") if thaws else None

    @cached_property
    def results(self) -> dict[str | None, LogEntry]:
        """Results by their read's id. The first one counts, so that a later line cannot make a read free."""
        return {entry.text("read"): entry for entry in reversed(self.events("result")) if entry.text("read")}

    @cached_property
    def reads(self) -> list[LogEntry]:
        return [entry for entry in self.current if entry.event == "read"]

    def is_free(self, read: LogEntry) -> bool:
        return read.id in self.results and self.results[read.id].flag("free")

    def used(self, budget: Budget) -> int:
        """Reads charged to this period. One with no readable date, or a date to come, is charged too."""
        start = period_start(datetime.now(UTC), budget.per)
        return sum(not self.is_free(read) and (read.at or start) >= start for read in self.reads)


def _latest(entries: Sequence[LogEntry]) -> LogEntry | None:
    """The last one, unless its time shows it to be an old entry that was appended again."""
    now, latest = datetime.now(UTC), None
    for entry in entries:
        if latest is None or not entry.is_before(latest) or (latest.at and latest.at > now):
            latest = entry
    return latest


def is_conflict_marker(line: str) -> bool:
    return re.fullmatch(r"(?:<{7}|\|{7}|>{7})(?: .*)?|={7}", line) is not None


def union(raw: bytes, lines: Iterable[str]) -> bytes:
    """The log, with those of the lines that it lacks appended."""
    return appended(raw, missing_from(log_lines(raw), lines))
