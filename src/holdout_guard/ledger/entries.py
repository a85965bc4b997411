"""Makes a log's entries, and appends them to its bytes. Nothing here touches a file.

`Ledger` saves the result in the work tree. `init` and `rollout` keep it in memory until their whole plan is written.
"""

import os
import re
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import Any

from holdout_guard.content.dates import stamp
from holdout_guard.content.text import appended
from holdout_guard.record.log import entry_line, log_lines, missing_from

NewEntry = Mapping[str, Any]


def new_entry(event: str, *, at: datetime | None = None, **fields: Any) -> dict[str, Any]:
    """Returns an entry with a fresh id, dated now unless `at` is given. Fields that are None are left out."""
    given = {key: value for key, value in fields.items() if value is not None}
    return {"at": stamp(at or datetime.now(UTC)), "event": event, "id": os.urandom(6).hex(), **given}


def is_our_id(text: str) -> bool:
    """Says whether `new_entry` could have made this id. A line that was typed may have any text for one."""
    return re.fullmatch("[0-9a-f]{12}", text) is not None


def with_entries(log: bytes, *entries: NewEntry) -> bytes:
    """Returns the log's bytes with the entries at the end. A log that does not exist yet is `b""`."""
    return with_lines(log, map(entry_line, entries))


def with_lines(log: bytes, lines: Iterable[str]) -> bytes:
    """Returns the log's bytes with lines at the end that another copy of the log holds, just as they were written."""
    return appended(log, lines)


def with_missing_lines(log: bytes, lines: Iterable[str]) -> bytes:
    """Returns the log's bytes with those of the lines that it lacks at the end."""
    return with_lines(log, missing_from(log_lines(log), lines))
