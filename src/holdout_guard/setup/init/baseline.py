"""What an organisation asks of every policy. It fills gaps and tightens what is looser, never the reverse."""

import os
from collections.abc import Collection, Iterator
from typing import Any

from holdout_guard.check.draft import Draft
from holdout_guard.core.errors import UsageError
from holdout_guard.core.files import read_file
from holdout_guard.core.policy import POLICY_FILE, Ban, Budget, HeldOutSet
from holdout_guard.core.resources import resource_path
from holdout_guard.policy import LINE, schema
from holdout_guard.policy.load import build_ban
from holdout_guard.policy.loosening import allows_more
from holdout_guard.policy.validate import checked_fields

_ADDED_TO = ("system", "names", "quoted_in", "training")  # Adding to these makes a policy stricter.
_EXEMPTING = ("runners", "results", "allow", "drawn_from")  # Adding to these makes a policy looser.

_Mapping = dict[str, Any]  # as the YAML has it
_Edits = Iterator[tuple[tuple[str, ...], Any]]  # each the keys below a set, and the value to put there


def presets() -> list[str]:
    return sorted(name.removesuffix(".yaml") for name in os.listdir(resource_path("policy/presets")))


class Baseline:
    def __init__(self, name: str) -> None:
        """`name` is the path of a baseline file, or the name of a preset."""
        fields = checked_fields(_read(name), name, schema.BASELINE)
        self.defaults: _Mapping = _without_line_numbers(fields.get("defaults", {}))
        self._bans = [(build_ban(ban), _without_line_numbers(ban)) for ban in fields.get("banned", ())]

    @property
    def needs_no_set(self) -> bool:
        return bool(self._bans) and not self.defaults

    def apply(self, draft: Draft, new_sets: Collection[str]) -> None:
        for held_out in list(draft.policy.sets.values()):
            _tighten_set(draft, held_out, self.defaults, is_new=held_out.name in new_sets)
        for ban, fields in self._bans:
            _add_ban(draft, ban, fields)


def _read(name: str) -> bytes:
    content = None
    if os.path.isfile(name):
        content = read_file(name)
    elif name in presets():
        content = read_file(resource_path(f"policy/presets/{name}.yaml"))
    if content is None:
        raise UsageError(f"{name} is neither a file nor one of the presets: {', '.join(presets())}")
    return content


def _without_line_numbers(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_line_numbers(item) for key, item in value.items() if key != LINE}
    if isinstance(value, list):
        return [_without_line_numbers(item) for item in value]
    return value


def _add_ban(draft: Draft, ban: Ban, fields: _Mapping) -> None:
    """Adds the ban for those of its paths where the policy does not have it yet."""
    alike = [own for own in draft.policy.banned if own.pattern == ban.pattern and own.preset == ban.preset]
    uncovered = [path for path in ban.paths if not any(path.rstrip("/") in own.paths for own in alike)]
    if not uncovered:
        return
    if "paths" in fields:
        fields = fields | {"paths": [path or "." for path in uncovered]}
    draft.extend(("banned",), [fields])


def _tighten_set(draft: Draft, own: HeldOutSet, wanted: _Mapping, *, is_new: bool) -> None:
    written = checked_fields(draft.content, POLICY_FILE, schema.POLICY)["sets"][own.name]
    for key, value in wanted.items():
        may_be_filled = key == "owners" or (is_new and key in _EXEMPTING)
        if key in _ADDED_TO:
            draft.extend(("sets", own.name, key), [item for item in value if item not in getattr(own, key)])
        elif may_be_filled and value and not getattr(own, key):
            draft.put(("sets", own.name, key), value)
    edits = [*_setting_edits(own, wanted), *_cases_edits(own, wanted, written, is_new=is_new)]
    if "budget" in wanted:
        edits += _budget_edits(own.budget, wanted["budget"], is_written="budget" in written, is_new=is_new)
    for keys, value in edits:
        draft.put(("sets", own.name, *keys), value)


def _setting_edits(own: HeldOutSet, wanted: _Mapping) -> _Edits:
    if wanted.get("once") and not own.once:
        yield ("once",), True
    if wanted.get("hidden") and not own.hidden and not own.defined_in:
        yield ("hidden",), True
    if "metric" in wanted and not own.metric:
        yield ("metric",), wanted["metric"]
    if wanted.get("reveal") == "score" and own.reveal != "score":
        yield ("reveal",), "score"
    if wanted.get("match") == "words" and own.match != "words":
        yield ("match",), "words"
    tolerance = wanted.get("thresholdout", {}).get("tolerance", 0)
    if tolerance > (own.tolerance or 0):
        yield ("thresholdout", "tolerance"), tolerance


def _cases_edits(own: HeldOutSet, wanted: _Mapping, written: _Mapping, *, is_new: bool) -> _Edits:
    for key, value in wanted.get("cases", {}).items():
        is_left_out = key not in written.get("cases", {})
        if key == "min_support":
            is_needed = value > own.cases.min_support
        elif key in ("text", "count") or value is False:  # Each of these asks less of a set.
            is_needed = is_left_out and is_new
        elif key == "key_in_name":
            is_needed = is_left_out and not own.cases.has_no_key
        else:
            is_needed = is_left_out
        if is_needed:
            yield ("cases", key), value


def _budget_edits(own: Budget, wanted: _Mapping, *, is_written: bool, is_new: bool) -> _Edits:
    """Yields what differs, and spells out what is asked of a set that has only the default budget."""
    budget = Budget(**wanted) if is_new and not is_written else _tighter(own, wanted)
    for key, value in budget._asdict().items():
        if value != getattr(own, key) or (key in wanted and not is_written):
            yield ("budget", key), value


def _tighter(own: Budget, wanted: _Mapping) -> Budget:
    """Returns a budget that allows no more than either."""
    asked = own._replace(**wanted)
    if not allows_more(own, asked):
        per = own.per
    elif not allows_more(asked, own):
        per = asked.per
    else:
        per = max(own.per, asked.per, key=schema.PERIODS.index)
    reads = min(own.reads, asked.reads)
    reserve = min(reads, max(own.reserve, asked.reserve))
    return Budget(reads, per, reserve, own.shared or asked.shared)
