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


def printed_result(output: bytes, ledger: Ledger) -> Result:
    lines = re.sub(_STYLE, b"", output).rstrip().split(b"\n")
    before, last = (_json_object(line) for line in [b"", *lines][-2:])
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


def _is_about_one_case(record: dict[str, Any], before: dict[str, Any], ledger: Ledger) -> bool:
    """A summary says how many cases it is of. Without that, it must not be a case or one of a series with ids."""
    if "n" in map(str.lower, record):
        return False
    if record.keys() == before.keys() and record.get("id") != before.get("id"):
        return True
    text = record_text(record)
    return ledger.masked(text) != text or any(ledger.reader.matcher.in_record(1, record))
