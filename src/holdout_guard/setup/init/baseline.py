"""What an organisation asks of every policy. It fills gaps and tightens what is looser, never the reverse."""

import os
from collections.abc import Collection, Iterator
from typing import Any

from holdout_guard.check.draft import Draft
from holdout_guard.core.errors import UsageError
from holdout_guard.core.files import read_file
from holdout_guard.core.policy import POLICY_FILE, Budget, HeldOutSet
from holdout_guard.core.resources import resource_path
from holdout_guard.policy import LINE, schema
from holdout_guard.policy.load import build_ban
from holdout_guard.policy.loosening import allows_more
from holdout_guard.policy.validate import checked_fields

_ADDED_TO = ("system", "names", "quoted_in", "training")  # Adding to these makes a policy stricter.
_EXEMPTING = ("runners", "results", "allow", "drawn_from")  # Adding to these makes a policy looser.


def presets() -> list[str]:
    return sorted(name.removesuffix(".yaml") for name in os.listdir(resource_path("policy/presets")))


class Baseline:
    def __init__(self, name: str) -> None:
        """`name` is the path of a baseline file, or the name of a preset."""
        is_preset = name in presets() and not os.path.isfile(name)
        path = resource_path(f"policy/presets/{name}.yaml") if is_preset else name
        if (raw := read_file(path) if os.path.isfile(path) else None) is None:
            raise UsageError(f"{name} is neither a file nor one of the presets: {', '.join(presets())}")
        fields = checked_fields(raw, name, schema.BASELINE)
        self.defaults: dict[str, Any] = _plain(fields.get("defaults", {}))
        self._bans = [(build_ban(ban), _plain(ban)) for ban in fields.get("banned", ())]

    @property
    def needs_no_set(self) -> bool:
        return bool(self._bans) and not self.defaults

    def apply(self, draft: Draft, new_sets: Collection[str]) -> None:
        for held_out in list(draft.policy.sets.values()):
            written = checked_fields(draft.content, POLICY_FILE, schema.POLICY)["sets"][held_out.name]
            for keys, value in self._changes(held_out, written, is_new=held_out.name in new_sets):
                (draft.extend if keys[0] in _ADDED_TO else draft.put)(("sets", held_out.name, *keys), value)
        for ban, fields in self._bans:
            same = [own for own in draft.policy.banned if own[:2] == ban[:2]]
            if uncovered := [path for path in ban.paths if not any(path.rstrip("/") in own.paths for own in same)]:
                draft.extend(
                    ("banned",), [fields | ({"paths": [p or "." for p in uncovered]} if "paths" in fields else {})]
                )

    def _changes(
        self, own: HeldOutSet, written: dict[str, Any], *, is_new: bool
    ) -> Iterator[tuple[tuple[str, ...], Any]]:
        wanted = self.defaults
        for key, value in wanted.items():
            if key in _ADDED_TO:
                yield (key,), [item for item in value if item not in getattr(own, key)]
            elif (key == "owners" or (is_new and key in _EXEMPTING)) and value and not getattr(own, key):
                yield (key,), value
        yield from (((key,), True) for key in ("once", "hidden") if wanted.get(key) and not getattr(own, key))
        if "metric" in wanted and not own.metric:
            yield ("metric",), wanted["metric"]
        if wanted.get("reveal") == "score" and own.reveal != "score":
            yield ("reveal",), "score"
        if wanted.get("match") == "words" and own.match != "words":
            yield ("match",), "words"
        if (tolerance := wanted.get("thresholdout", {}).get("tolerance", 0)) > (own.tolerance or 0):
            yield ("thresholdout", "tolerance"), tolerance
        for key, value in wanted.get("cases", {}).items():
            if key == "min_support" and value <= own.cases.min_support:
                continue
            if key == "min_support" or (key not in written.get("cases", {}) and (is_new or key != "text")):
                yield ("cases", key), value
        if "budget" in wanted:
            is_left_out = is_new and "budget" not in written
            budget = Budget(**wanted["budget"]) if is_left_out else _tighter(own.budget, wanted["budget"])
            for key, value in budget._asdict().items():
                if value != getattr(own.budget, key) or (key in wanted["budget"] and "budget" not in written):
                    yield ("budget", key), value


def _tighter(own: Budget, wanted: dict[str, Any]) -> Budget:
    """A budget that allows no more than either."""
    asked = own._replace(**wanted)
    reads, per = min(own.reads, asked.reads), own.per
    if allows_more(own, asked):
        per = max(own.per, asked.per, key=schema.PERIODS.index) if allows_more(asked, own) else asked.per
    return Budget(reads, per, min(reads, max(own.reserve, asked.reserve)), own.shared or asked.shared)


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items() if key != LINE}
    return [_plain(item) for item in value] if isinstance(value, list) else value
