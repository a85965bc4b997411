"""Checks a policy or a baseline against its shape, and refuses a faulty one with all of its faults at once."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from holdout_guard.content.formats import yaml_nodes
from holdout_guard.content.text import decode_text
from holdout_guard.core.errors import FormatError, InvalidPolicy
from holdout_guard.core.policy import Budget
from holdout_guard.policy import LINE, schema
from holdout_guard.policy.shapes import Problems, Shape

MAX_BYTES = 4 << 20
Fields = dict[str, Any]


@lru_cache(maxsize=64)
def checked_fields(raw: bytes, path: str, shape: Shape = schema.POLICY) -> Fields:
    if len(raw) > MAX_BYTES:
        raise FormatError(path, None, f"is larger than {MAX_BYTES >> 20} MiB")
    problems: Problems = []
    fields: Fields = shape.check(yaml_nodes.parse(decode_text(raw), path), "", problems) or {}
    problems += _contradictions(fields)
    if problems:
        raise InvalidPolicy(path, [(line, problem.strip()) for line, problem in problems])
    return fields


def _contradictions(fields: Fields) -> Iterator[tuple[int, str]]:
    """Mistakes that involve several keys. Values that already failed their own check are None here."""

    def present(section: str) -> list[tuple[str, Fields]]:
        return [(name, values) for name, values in (fields.get(section) or {}).items() if values]

    sets = [(f"sets.{name}", values) for name, values in present("sets")]
    for name, values in [*sets, ("defaults", fields.get("defaults") or {})]:
        budget = values.get("budget") or {}
        reads = budget.get("reads", Budget().reads)
        if reads is not None and (budget.get("reserve") or 0) > reads:
            yield budget[LINE], f"{name}.budget: the reserve is part of the reads, so it cannot be above {reads}"
        cases = values.get("cases") or {}
        for part in (cases, *(cases.get("views") or {}).values()):
            if part and "classes" in part and "label" not in part and "label" not in cases:
                yield part[LINE], f"{name}.cases: 'classes' needs 'label', the field that holds the class"
    for name, values in present("pools"):
        prompts = values.get("prompts") or {}
        if prompts and (("time" in prompts) != ("cut" in prompts) or not {"time", "target"} & prompts.keys()):
            yield prompts[LINE], f"pools.{name}.prompts needs both 'time' and 'cut', or 'target', or all three"
    for ban in filter(None, fields.get("banned") or ()):
        if ("pattern" in ban) == ("preset" in ban):
            yield ban[LINE], "an entry of banned needs either 'pattern' or 'preset'"
        elif "pattern" in ban and "reason" not in ban:
            yield ban[LINE], "a banned pattern needs a 'reason'"
