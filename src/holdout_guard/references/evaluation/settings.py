"""The values that a program is given from outside: by a command line, its own defaults, or a configuration file."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from holdout_guard.references.evaluation.values import Value, union

Keys = tuple[str, ...]
POSITIONAL: Keys = ("argv",)


@lru_cache(maxsize=4096)
def plain(key: str) -> str:
    """`--eval-split`, `evalSplit` and `EVAL_SPLIT` are one setting."""
    return re.sub(r"[\W_]", "", key).lower()


class Settings:
    def __init__(self, given: Iterable[tuple[Keys, Value]] = ()) -> None:
        self._by_last: dict[str, list[tuple[Keys, Value]]] = {}
        for keys, value in given:
            self.add(keys, value)

    def __len__(self) -> int:
        return len(self._by_last)

    def add(self, keys: Keys, value: Value) -> None:
        keys = tuple(map(plain, keys))
        self._by_last.setdefault(keys[-1], []).append((keys, value))

    def matching(self, keys: Keys) -> Iterator[tuple[int, Value]]:
        """Code may hold only one section of the settings, or hold them all inside something else.

        So its keys and theirs must agree as far back as both go. With each value comes how far that is.
        """
        for own, value in self._by_last.get(plain(keys[-1]), ()) if self._by_last else ():
            if all(plain(a) == b for a, b in zip(reversed(keys), reversed(own), strict=False)):
                yield min(len(keys), len(own)), value

    def get(self, keys: Keys) -> Value:
        """Which argument is in which place is not tracked, so `argv[1]` and `$2` may each be any of them."""
        if keys[1:] and keys[-1:] == POSITIONAL:
            return ()
        is_positional = keys[-1].isdigit() and keys[-2:-1] in ((), POSITIONAL)
        return union(value for _, value in self.matching(POSITIONAL if is_positional else keys))
