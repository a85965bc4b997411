"""Dates in the spellings that people and spreadsheets use."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = (
    r"(?P<name>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"
)
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th|\.)?"
_YEAR = r"(?P<year>\d{4}|\d\d(?!:))"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6}\.?,? {1,3})?"
_CLOCK = (
    r"(?:(?:T|,? {1,3}|_| at )(?P<hour>[01]?\d|2[0-3]):(?P<minute>[0-5]\d)"
    r"(?::(?P<second>[0-5]\d|60)(?:[.,]\d{1,9})?)?(?: ?(?P<half>[ap])\.?m\b\.?)?"
    r"(?: ?(?:Z\b|UTC\b|GMT\b|(?P<zone>[+-][01]\d:?[0-5]\d)))?)?"
)
_SPELLINGS = (
    r"(?P<year>\d{4})[-/.年_\u2010-\u2013] ?(?P<month>\d{1,2})[-/.月_\u2010-\u2013] ?(?P<day>\d{1,2})日?(?!\d)"
    + _CLOCK,
    r"(?P<year>(?:19|20)\d\d)(?P<month>\d\d)(?P<day>\d\d)(?:[T_-]?\d{4}(?:\d\d)?Z?)?(?!\d)" + _CLOCK,
    r"(?P<one>\d{1,2})(?P<mark>[-/.]) ?(?P<two>\d{1,2})(?P=mark) ?" + _YEAR + r"(?!\d)" + _CLOCK,
    _DAY + r"(?: of |[-/ ])?" + _MONTH + r"[-/, ]{0,3}" + _YEAR + r"(?!\d)" + _CLOCK,
    _MONTH + r"[-/ ]{1,2}" + _DAY + r"[-/, ]{1,3}" + _YEAR + r"(?!\d)" + _CLOCK,
    _MONTH + r" {1,2}" + _DAY + _CLOCK + r"(?: [a-z]{2,5})? (?P<year>\d{4})(?!\d)",  # as `date` prints it
    r"(?P<year>\d{4})[-/ ]" + _MONTH + r"[-/ ]" + _DAY + r"(?!\d)" + _CLOCK,
)
_SERIAL_ZERO = datetime(1899, 12, 30, tzinfo=UTC)  # Spreadsheets count days from here.
SERIAL_DAYS = range(367, 73_051)  # the years 1901 to 2099


def from_serial(days: float) -> datetime:
    """Returns the moment that a spreadsheet stores as this number, to the second."""
    return _SERIAL_ZERO + timedelta(seconds=round(days * 86_400))


def as_serial(moment: datetime) -> float:
    return (moment - _SERIAL_ZERO) / timedelta(days=1)


def stamp(moment: datetime) -> str:
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def leading_date(text: str) -> tuple[tuple[datetime, ...], str]:
    """Returns what the date at the start of `text` can mean, and the text after it.

    There is no reading if it starts with no date, and there are two for one such as 04/09/2026. Times are UTC.
    """
    for spelling in _SPELLINGS:
        match = re.match(_WEEKDAY + spelling, text, re.IGNORECASE)
        if match is None:
            continue
        if readings := _readings(match.groupdict()):
            return readings, text[match.end() :]
    return (), text


def parse_date(text: str) -> tuple[datetime, ...]:
    """Returns each moment that the text can mean, if it is a date and nothing else."""
    text = text.strip()
    with suppress(ValueError, OverflowError):
        moment = datetime.fromisoformat(text)
        return (moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC),)
    readings, rest = leading_date(text)
    return () if rest.strip() else readings


def _readings(parts: dict[str, str | None]) -> tuple[datetime, ...]:
    """Returns the moments that a spelling's named groups can stand for, the earliest first."""
    numbers = {name: int(text) for name, text in parts.items() if text and text.isdigit()}
    year = numbers["year"]
    if year < 100:
        year += 2000 if year < 70 else 1900
    clock = _time_of_day(numbers, parts["half"])
    offset = _zone_offset(parts["zone"] or "+0000")
    readings = set()
    for month, day in _months_and_days(parts, numbers):
        with suppress(ValueError, OverflowError):
            readings.add(datetime(year, month, day, tzinfo=UTC) + clock - offset)
    return tuple(sorted(readings))


def _months_and_days(parts: dict[str, str | None], numbers: dict[str, int]) -> list[tuple[int, int]]:
    if name := parts.get("name"):
        return [(_MONTHS.index(name[:3].casefold()) + 1, numbers["day"])]
    if "month" in numbers:
        return [(numbers["month"], numbers["day"])]
    one, two = numbers["one"], numbers["two"]
    if parts["mark"] == ".":  # With dots, the day comes first everywhere.
        return [(two, one)]
    return [(two, one), (one, two)]


def _time_of_day(numbers: dict[str, int], half: str | None) -> timedelta:
    hour = numbers.get("hour", 0)
    if half:
        hour %= 12
        if half.lower() == "p":
            hour += 12
    return timedelta(hours=hour, minutes=numbers.get("minute", 0), seconds=numbers.get("second", 0))


def _zone_offset(zone: str) -> timedelta:
    sign = zone[0]
    return timedelta(hours=int(zone[:3]), minutes=int(sign + zone[-2:]))


def period_start(moment: datetime, per: str) -> datetime:
    day = moment.astimezone(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    if per == "week":
        return day - timedelta(days=day.weekday())
    if per == "ever":
        return datetime.min.replace(tzinfo=UTC)
    months = {"month": 1, "quarter": 3, "year": 12}[per]
    return day.replace(month=(day.month - 1) // months * months + 1, day=1)


def period_end(moment: datetime, per: str) -> datetime | None:
    """Returns when the next period starts, or None if there is no next one."""
    most_days = {"week": 7, "month": 31, "quarter": 92, "year": 366}.get(per)
    if most_days is None:
        return None
    return period_start(period_start(moment, per) + timedelta(days=most_days), per)
