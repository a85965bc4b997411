"""Chooses the latest rows of a table to hold out. A row is known here by its place in the list of rows."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import Any

from holdout_guard.cases.groups.times import TimeColumn, time_of
from holdout_guard.core.errors import FormatError


def ranks_in_time(table: str, column: str, values: Sequence[Any], lines: Sequence[int]) -> list[int]:
    """Returns each row's place among the distinct times. Refuses a column whose order is not certain."""
    times = list(map(time_of, values))
    seen = TimeColumn()
    for known in filter(None, times):
        seen.add(known)
    orders = []
    for reading in seen.readings():
        moments = []
        for time, line in zip(times, lines, strict=True):
            moment = time.read(reading) if time else None
            if moment is None:
                raise FormatError(table, line, f"`{column}` is blank or is not a date, so the row has no side")
            moments.append(moment)
        places = {moment: place for place, moment in enumerate(sorted(set(moments)))}
        orders.append([places[moment] for moment in moments])
    if orders[0] != orders[-1]:
        cause = f"the dates in `{column}` may have the day or the month first: write them as in 2026-09-04"
        raise FormatError(table, None, cause)
    return orders[0]


def cuts(ranks: Sequence[int], groups: Iterable[list[int]]) -> dict[int, int]:
    """Returns each rank at which the held-out rows can start without parting a group, with how many they then are."""
    rows_at = Counter(ranks)
    changes = [0] * (len(rows_at) + 1)  # in how many groups a cut before each rank would part
    for group in groups:
        own = [ranks[row] for row in group]
        changes[min(own) + 1] += 1
        changes[max(own) + 1] -= 1
    parted = list(accumulate(changes))
    earlier = [0, *accumulate(rows_at[rank] for rank in range(len(rows_at)))]
    return {rank: len(ranks) - earlier[rank] for rank in range(1, len(rows_at)) if not parted[rank]}
