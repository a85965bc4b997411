"""Checks a policy or a baseline against its shape, and refuses a faulty one with all of its faults at once."""

from collections.abc import Iterator
from functools import lru_cache

from holdout_guard.content.formats import yaml_nodes
from holdout_guard.content.text import decode_text
from holdout_guard.core.errors import FormatError, InvalidPolicy
from holdout_guard.core.policy import Budget
from holdout_guard.policy import LINE, PolicyFields, schema
from holdout_guard.policy.shapes import NodeShape, Problems

MAX_BYTES = 4 << 20


@lru_cache(maxsize=64)
def checked_fields(raw: bytes, path: str, shape: NodeShape = schema.POLICY) -> PolicyFields:
    if len(raw) > MAX_BYTES:
        raise FormatError(path, None, f"is larger than {MAX_BYTES >> 20} MiB")
    problems: Problems = []
    fields: PolicyFields = shape.check(yaml_nodes.parse(decode_text(raw), path), "", problems) or {}
    problems += _contradictions(fields)
    if problems:
        raise InvalidPolicy(path, [(line, problem.strip()) for line, problem in problems])
    return fields


def _contradictions(fields: PolicyFields) -> Iterator[tuple[int, str]]:
    """Yields the mistakes that involve several keys. Values that already failed their own check are None here."""
    for name, values in _entries(fields, "sets"):
        yield from _in_set(f"sets.{name}", values)
    yield from _in_defaults(fields.get("defaults") or {})
    for name, values in _entries(fields, "pools"):
        if prompts := values.get("prompts"):
            yield from _in_prompts(f"pools.{name}.prompts", prompts)
    for ban in fields.get("banned") or ():
        if ban:
            yield from _in_ban(ban)


def _entries(fields: PolicyFields, section: str) -> list[tuple[str, PolicyFields]]:
    return [(name, values) for name, values in (fields.get(section) or {}).items() if values]


def _in_defaults(defaults: PolicyFields) -> Iterator[tuple[int, str]]:
    yield from _in_set("defaults", defaults)
    for waiver in defaults.get("allow") or ():
        if waiver and waiver.get("harmless"):
            yield waiver[LINE], "defaults.allow: only a person who has read the file can call it 'harmless'"


def _in_set(where: str, values: PolicyFields) -> Iterator[tuple[int, str]]:
    if "defined_in" in values and "paths" not in values:
        for key in ("hidden", "encrypted"):
            if values.get(key):
                yield values[LINE], f"{where} cannot be {key}, since no file holds a set that has 'defined_in'"
    budget = values.get("budget") or {}
    reads = budget.get("reads", Budget().reads)
    reserve = budget.get("reserve") or 0
    if reads is not None and reserve > reads:
        yield budget[LINE], f"{where}.budget: the reserve is part of the reads, so it cannot be above {reads}"
    cases = values.get("cases") or {}
    if cases.get("key") is False and "key_in_name" in cases:
        yield cases[LINE], f"{where}.cases: 'key: false' says that there is no key, and 'key_in_name' gives one"
    if "label" not in cases:
        views = [view for _, view in _entries(cases, "views")]
        for part in (cases, *views):
            if "classes" in part and "label" not in part:
                yield part[LINE], f"{where}.cases: 'classes' needs 'label', the field that holds the class"


def _in_prompts(where: str, prompts: PolicyFields) -> Iterator[tuple[int, str]]:
    given = prompts.keys() & {"time", "cut", "target"}
    if given not in ({"time", "cut"}, {"target"}, {"time", "cut", "target"}):
        yield prompts[LINE], f"{where} needs both 'time' and 'cut', or 'target', or all three"


def _in_ban(ban: PolicyFields) -> Iterator[tuple[int, str]]:
    if ("pattern" in ban) == ("preset" in ban):
        yield ban[LINE], "an entry of banned needs either 'pattern' or 'preset'"
    elif "pattern" in ban and "reason" not in ban:
        yield ban[LINE], "a banned pattern needs a 'reason'"
