"""READS.log: its lines and its entries. `count.py` adds them up."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime, time
from functools import cached_property
from typing import Any, NamedTuple, Self

from holdout_guard.content.dates import leading_date, parse_date
from holdout_guard.content.text import appended, decode_text

UNMERGED = "unmerged"  # marks a read that `log sync` copied from a branch that was not merged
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
    def key(self) -> object:
        """What tells it from other entries. The time is part of it, so that borrowing an id displaces no entry."""
        return (self.event, self.id, self.times) if self.id else self.line

    @property
    def freeze_id(self) -> str | None:
        """The hash of the freeze that it logs, or under which it was made."""
        return (self.text("sha256" if self.event == "freeze" else "freeze") or "").lower() or None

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

    def is_surely_before(self, other: Self) -> bool:
        """A typed line, or a date with no time, may mean any moment of its day. A time to come proves nothing."""
        if not self.times or not other.at or other.at > datetime.now(UTC):
            return False
        at = self.at or self.times[-1]
        return at.date() < other.at.date() if self.flag("typed") or at.time() == time.min else at < other.at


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
    def __init__(self, lines: Sequence[str], elsewhere: Sequence[str] = ()) -> None:
        """`elsewhere` holds the lines that only the journal or another branch has."""
        self.lines, self._own = [*lines, *elsewhere] if elsewhere else lines, len(lines)

    @classmethod
    def parse(cls, raw: bytes | None) -> Self:
        return cls(log_lines(raw))

    @cached_property
    def _parsed(self) -> list[tuple[int, LogEntry]]:
        return [(number, entry) for number, line in enumerate(self.lines) if (entry := parse_entry(line))]

    @cached_property
    def entries(self) -> list[LogEntry]:
        """Each once: a repair or a merge may have brought a line in again."""
        unique: dict[object, LogEntry] = {}
        for number, entry in self._parsed:
            unique.setdefault(entry.key if entry.id else number, entry)
        return list(unique.values())

    @cached_property
    def _merged(self) -> set[object]:
        return {entry.key for number, entry in self._parsed if number < self._own and not entry.flag(UNMERGED)}

    def is_merged(self, entry: LogEntry) -> bool:
        """Whether the entry was made in this branch's history, and is not just known of."""
        return entry.key in self._merged

    @property
    def uncounted(self) -> int:
        """Lines that are no entry, and yet hold what may be a date: perhaps reads that were typed another way."""
        dated = r"\d{1,4}[-/.]\d{1,2}[-/.]\d{2,4}|^\W{0,9}[45]\d{4}\b"  # The second form is a spreadsheet's day number.
        return sum(not parse_entry(line) for line in self.lines if line[0] != "#" and re.search(dated, line))

    def events(self, *events: str) -> list[LogEntry]:
        return [entry for entry in self.entries if entry.event in events]

    def after(self, marker: LogEntry) -> list[LogEntry]:
        """By position alone."""
        place = next(place for place, entry in enumerate(self.entries) if entry is marker)
        return self.entries[place + 1 :]

    def since(self, freeze: LogEntry | None) -> list[LogEntry]:
        """The entries that may be about the cases of this freeze. Syncs and merges append older entries late."""
        if freeze is None:
            return self.entries
        later = self.after(freeze)
        ids = {entry.freeze_id for entry in (freeze, *later) if entry.event == "freeze"} - {None}
        kept = {id(entry) for entry in later if not entry.is_surely_before(freeze)}
        return [
            entry for entry in self.entries if id(entry) in kept or (entry.event != "freeze" and entry.freeze_id in ids)
        ]

    @cached_property
    def renewals(self) -> list[tuple[LogEntry, LogEntry]]:
        """Each entry that claims a renewal, with the first entry of its freeze, which is when those cases came."""
        freezes = self.events("freeze")
        first = {entry.freeze_id: entry for entry in reversed(freezes) if entry.freeze_id}
        return [(claim, first.get(claim.freeze_id or "", claim)) for claim in freezes if claim.flag("renew")]

    @property
    def claimed_renewal(self) -> LogEntry | None:
        starts = {id(start) for _, start in self.renewals}
        return _latest([entry for entry in self.entries if id(entry) in starts]) if starts else None

    @cached_property
    def last_freeze(self) -> LogEntry | None:
        return _latest(self.events("freeze"))

    @cached_property
    def ended(self) -> str | None:
        """Believes every renewal, so that a set is guarded whenever its log says that it is in use."""
        return ending(self.since(self.claimed_renewal))

    @cached_property
    def thawed(self) -> str | None:
        """What a thaw has released since the last freeze: "data" (which is everything) or "system".

        Position decides, since a rebase moves a thaw past newer freezes. An old thaw that a repair restored is over.
        """
        freezes, last = self.events("freeze"), self.last_freeze
        restored = {
            line
            for number, entry in self._parsed
            if entry.event == "repair" and type(count := entry.fields.get("restored")) is int
            for line in self.lines[max(0, number - count) : number]
        }
        thaws = [entry for entry in (self.after(freezes[-1]) if freezes else self.entries) if entry.event == "thaw"]
        thaws = [thaw for thaw in thaws if not (last and thaw.line in restored and thaw.is_before(last))]
        return ("data" if any(thaw.flag("data") for thaw in thaws) else "system") if thaws else None


def ending(entries: Iterable[LogEntry]) -> str | None:
    events = {entry.event for entry in entries}
    return "retired" if "retire" in events else "burned" if "burn" in events else None


def _latest(entries: Sequence[LogEntry]) -> LogEntry | None:
    """The last one, unless its time shows it to be an old entry that was appended again."""
    now, latest = datetime.now(UTC), None
    for entry in entries:
        if latest is None or not entry.is_before(latest) or (latest.at and latest.at > now):
            latest = entry
    return latest


def with_unmerged_mark(line: str, marked: bool) -> str:
    """Adds or removes the mark, and keeps the rest of the line as it was written."""
    end = f', "{UNMERGED}": true}}'
    plain = line.removesuffix(end) + "}" if line.endswith(end) else line
    return plain[:-1] + end if marked and plain.endswith("}") else plain


def is_conflict_marker(line: str) -> bool:
    return re.fullmatch(r"(?:<{7}|\|{7}|>{7})(?: .*)?|={7}", line) is not None


def conflict_line(raw: bytes | None, committed: Iterable[bytes | None]) -> int | None:
    """Where a merge conflict starts. Markers that were committed are lines like any other, and have to stay."""
    if not raw or b"<<<<<<<" not in raw.replace(b"\0", b""):
        return None
    old = max((sum(line.startswith("<<<<<<< ") for line in log_lines(one)) for one in committed), default=0)
    starts = [number for number, line in numbered_lines(raw) if line.startswith("<<<<<<< ")]
    return starts[old] if len(starts) > old else None


def union(raw: bytes, lines: Iterable[str]) -> bytes:
    """The log, with those of the lines that it lacks appended."""
    return appended(raw, missing_from(log_lines(raw), lines))
