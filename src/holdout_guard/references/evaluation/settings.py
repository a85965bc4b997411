"""The values that a program is given from outside: by a command line, its own defaults, or a configuration file."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from holdout_guard.references.evaluation.values import Value, union

Keys = tuple[str, ...]
_ARGV = "argv"
POSITIONAL: Keys = (_ARGV,)


@lru_cache(maxsize=4096)
def _plain(key: str) -> str:
    """Returns the one spelling of a key, since `--eval-split`, `evalSplit` and `EVAL_SPLIT` are one setting."""
    return re.sub(r"[\W_]", "", key).lower()


class Settings:
    def __init__(self, given: Iterable[tuple[Keys, Value]] = ()) -> None:
        self._by_last: dict[str, list[tuple[Keys, Value]]] = {}
        for keys, value in given:
            self.add(keys, value)

    def __len__(self) -> int:
        return len(self._by_last)

    def add(self, keys: Keys, value: Value) -> None:
        keys = tuple(map(_plain, keys))
        self._by_last.setdefault(keys[-1], []).append((keys, value))

    def matching(self, keys: Keys) -> Iterator[tuple[int, Value]]:
        """Yields each value that code may read by these keys, after the number of keys that agree.

        Code may hold only one section of the settings, or hold them all inside something else.
        So its keys and theirs must agree only as far back as both go.
        """
        if not self._by_last:
            return
        for own, value in self._by_last.get(_plain(keys[-1]), ()):
            from_the_end = zip(reversed(keys), reversed(own), strict=False)
            if all(_plain(key) == own_key for key, own_key in from_the_end):
                yield min(len(keys), len(own)), value

    def get(self, keys: Keys) -> Value:
        """Returns all that code may read by these keys.

        Which argument is in which place is not tracked, so `argv[1]` and `$2` may each be any of them.
        """
        if not self._by_last:
            return ()
        is_member = len(keys) > 1
        if is_member and keys[-1] == _ARGV:
            return ()
        if keys[-1].isdigit() and (not is_member or keys[-2] == _ARGV):
            keys = POSITIONAL
        return union(value for _, value in self.matching(keys))
