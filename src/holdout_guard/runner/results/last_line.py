"""The figures that a command prints as its last line."""

import json
import re
from typing import Any

from holdout_guard.cases.search import record_text
from holdout_guard.content.text import decode_text
from holdout_guard.ledger.ledger import Ledger
from holdout_guard.runner.harnesses import plain
from holdout_guard.runner.harnesses.result import Result

_STYLE = rb"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\)|\(B)"  # what a program prints for a terminal
_LOOK_BACK = 50  # lines


def printed_result(output: bytes, ledger: Ledger) -> Result:
    lines = re.sub(_STYLE, b"", output).rstrip().split(b"\n")
    *before, last = map(_json_object, lines[-_LOOK_BACK:])
    if last and _is_about_one_case(last, before, ledger):
        return Result(per_case=True, problem="the last line is about one case. End with the figures for all, and `n`")
    result = plain.from_object(last, is_named=False)
    return result._replace(per_case=result.per_case or "outcomes" in last)


def _json_object(line: bytes) -> dict[str, Any]:
    try:
        value = json.loads(decode_text(line.rstrip().rpartition(b"\r")[2]))
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def _is_about_one_case(record: dict[str, Any], before: list[dict[str, Any]], ledger: Ledger) -> bool:
    """A summary says how many cases it is of. Without that, any two of these give a line away: it has an id of its
    own, it is one of a series, and it holds a case. One alone does not, since a summary may quote its worst case.
    """
    if "n" in map(str.lower, record):
        return False
    series = [other for other in before if other.keys() == record.keys()]
    has_id = "id" in record and all(other["id"] != record["id"] for other in series)
    if has_id == bool(series):
        return has_id
    text = record_text(record)
    return ledger.masked(text) != text or any(ledger.reader.matcher.in_record(1, record))
