"""Reads and writes `.holdout-guard.baseline.json`, which holds the waivers that would make the policy too long."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from holdout_guard.core.errors import FormatError
from holdout_guard.core.paths import PathSet
from holdout_guard.core.policy import BASELINE_FILE, Waiver

_PARTS = ("sets", "banned")
_WAIVER = 'must be {"path": …, "reason": …, "lines": […]}, with a file\'s path and a list of fingerprints'


class BulkWaivers(NamedTuple):
    sets: Mapping[str, Sequence[Waiver]] = {}  # by the set's name
    banned: Mapping[str, Sequence[Waiver]] = {}  # by the ban's pattern or preset


def parse_baseline(raw: bytes | None) -> BulkWaivers:
    if raw is None:
        return BulkWaivers()
    try:
        document = json.loads(raw)
    except json.JSONDecodeError as error:
        cause = "it has a merge conflict" if b"\n<<<<<<< " in raw else f"not valid JSON: {error.msg}"
        raise FormatError(BASELINE_FILE, error.lineno, cause) from None
    except (ValueError, RecursionError):
        raise FormatError(BASELINE_FILE, None, "not valid JSON in UTF-8") from None
    if not isinstance(document, dict) or document.get("version") != 1:
        raise FormatError(BASELINE_FILE, 1, 'must be an object with "version": 1; a later one needs a newer release')
    if unknown := sorted(document.keys() - {"version", *_PARTS}):
        raise FormatError(BASELINE_FILE, None, f"has the unknown key {unknown[0]!r}")
    return BulkWaivers(*(_part(part, document.get(part, {})) for part in _PARTS))


def _part(part: str, owners: Any) -> dict[str, list[Waiver]]:
    if not isinstance(owners, dict) or not all(isinstance(listed, list) for listed in owners.values()):
        raise FormatError(BASELINE_FILE, None, f'"{part}" must be an object with a list of waivers under each name')
    return {
        name: [_waiver(one, f"waiver {number} of {part}.{name}") for number, one in enumerate(listed, 1)]
        for name, listed in owners.items()
    }


def _waiver(fields: Any, place: str) -> Waiver:
    match fields:
        case {"path": str(path), "reason": str(reason), "lines": [*lines]} if path.strip("/") and len(fields) == 3:
            if all(isinstance(line, str) for line in lines):
                return Waiver(PathSet([path]), reason, frozenset(lines))
    raise FormatError(BASELINE_FILE, None, f"{place} {_WAIVER}")


def as_fields(waiver: Waiver) -> dict[str, object]:
    return {"path": waiver.path.patterns[0], "reason": waiver.reason, "lines": sorted(waiver.lines or ())}


def baseline_content(bulk: BulkWaivers) -> bytes:
    """One waiver a line, in order, so that a diff is easy to review and two branches seldom conflict."""

    def block(brackets: str, lines: Sequence[str], indent: str) -> str:
        inside = ",\n".join(f"{indent}  {line}" for line in lines)
        return f"{brackets[0]}\n{inside}\n{indent}{brackets[1]}" if lines else brackets

    def listed(waivers: Sequence[Waiver]) -> str:
        return block("[]", sorted(json.dumps(as_fields(waiver)) for waiver in waivers), "    ")

    parts = [
        f'"{part}": ' + block("{}", [f"{json.dumps(name)}: {listed(owners[name])}" for name in sorted(owners)], "  ")
        for part, owners in zip(_PARTS, bulk, strict=True)
    ]
    return (block("{}", ['"version": 1', *parts], "") + "\n").encode()
