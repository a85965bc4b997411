"""The processor time that one file may take: to be parsed, and to be followed through whatever it leads to.

Each loop whose length the file decides calls `spend`, so no part of a scan can run on past the budget.
"""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

SECONDS = 5.0
_SECONDS_PER_PROGRAM = 0.25  # A setting may be read by hundreds of programs, each of which is then followed.
_STEPS_PER_LOOK = 64  # at the clock


class OverBudget(Exception):
    pass


class Budget:
    def __init__(self, seconds: float) -> None:
        self._deadline, self._steps = time.thread_time() + seconds, 0
        self._programs: set[str] = set()

    @property
    def is_spent(self) -> bool:
        return time.thread_time() > self._deadline

    def spend(self) -> None:
        self._steps += 1
        if not self._steps % _STEPS_PER_LOOK:
            self.check()

    def check(self) -> None:
        """For a step that may be long by itself."""
        if self.is_spent:
            raise OverBudget

    def earn(self, program: str) -> None:
        if program not in self._programs:
            self._programs.add(program)
            self._deadline += _SECONDS_PER_PROGRAM

    @contextmanager
    def paused(self) -> Iterator[None]:
        """For a search of the whole repository, which all files share and whose size no file decides."""
        started = time.thread_time()
        yield
        self._deadline += time.thread_time() - started


_UNLIMITED = Budget(math.inf)
_CURRENT = ContextVar("budget", default=_UNLIMITED)
current = _CURRENT.get


@contextmanager
def for_one_file() -> Iterator[None]:
    token = _CURRENT.set(Budget(SECONDS))
    try:
        yield
    finally:
        _CURRENT.reset(token)
