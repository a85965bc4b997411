"""Counts, for each example, how many of the models that never trained on it fired."""

from typing import Any, NamedTuple

from holdout_guard.cases.pools import Tables
from holdout_guard.content import tables
from holdout_guard.content.values import MISSING, Field, canonical, truth
from holdout_guard.core.change import Change
from holdout_guard.core.errors import CannotCheck, FormatError
from holdout_guard.core.files import file_chunks
from holdout_guard.core.patterns import TimedPattern
from holdout_guard.core.policy import Pool
from holdout_guard.core.wording import listing


class Flag(NamedTuple):
    key: Any
    pool: str | None
    fired: int
    of: int
    own_pool_fired: bool | None
    prompt: str | None
    also_in: tuple[str, ...]  # further pools that hold the example, whose models are left out too


class _Votes(NamedTuple):
    key: Any  # as the table spells it
    prompt: str | None
    fired: dict[str, bool]  # by model


def consensus(change: Change, pool: Pool, path: str) -> list[Flag]:
    votes = _read_votes(pool, path)
    homes: dict[str, list[str]] = {key: [] for key, _ in votes}
    for name, paths in pool.members.items():
        member = Tables(change.after, change.disk, paths)
        for key, _, _ in member.keys(pool.key):
            if key in homes and name not in homes[key]:
                homes[key].append(name)
        if member.absent or not member.files:
            unread = listing(member.absent or list(paths))
            raise CannotCheck(f'the pool "{name}" cannot be read ({unread}), so what its model trained on is not known')
    flags = []
    for (key, _), (spelled, prompt, fired) in votes.items():
        own, *also = homes[key] or [""]
        others = [vote for model, vote in fired.items() if model not in homes[key]]
        flags.append(Flag(spelled, own or None, sum(others), len(others), fired.get(own), prompt, tuple(also)))
    return flags


def _read_votes(pool: Pool, path: str) -> dict[tuple[str, str], _Votes]:
    """A model that has several rows for an example has fired if any of them did."""
    if not tables.table_kind(path):
        raise FormatError(path, None, "is not named as a table: use .csv, .tsv, .jsonl, .json, .yaml or .parquet")
    fields = [Field(name) for name in (pool.key, "model", "fired", "continuation", "prompt")]
    models = {canonical(name): name for name in pool.members}
    target = TimedPattern(pool.prompts.target) if pool.prompts and pool.prompts.target else None
    votes: dict[tuple[str, str], _Votes] = {}
    for line, record in tables.rows(path, file_chunks(path), [field.name for field in fields]):
        key, model, said, continuation, prompt = (None if (v := f.get(record)) is MISSING else v for f in fields)
        if not canonical(key):
            raise FormatError(path, line, f"this row has no `{pool.key}`")
        if canonical(model) not in models:
            raise FormatError(path, line, f"`model` must be one of the pools: {', '.join(pool.members)}")
        fired = truth(said)
        if fired is None and (canonical(said) or continuation is None):
            raise FormatError(path, line, "`fired` must be 1 or 0 (or true or false), unless there is a `continuation`")
        if fired is None:
            if target is None:
                raise FormatError(
                    path, line, "a `continuation` is searched for `prompts.target`, which the policy lacks"
                )
            fired = target.is_in("\n".join(tables.strings(continuation)), f"{path}:{line}")
        kind = str(prompt).strip() if canonical(prompt) else None
        own = votes.setdefault(
            (canonical(key), canonical(prompt)), _Votes(key if type(key) is int else str(key).strip(), kind, {})
        )
        name = models[canonical(model)]
        own.fired[name] = own.fired.get(name, False) or fired
    if not votes:
        raise FormatError(path, None, "has no rows")
    return votes
