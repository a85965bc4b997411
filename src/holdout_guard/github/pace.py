"""Keeps one token's requests within GitHub's rate limits, across all threads."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from holdout_guard.core.errors import CannotCheck

_BETWEEN_WRITES = 1.0  # seconds, as GitHub asks


class Pace:
    def __init__(self, on_wait: Callable[[float], None] | None = None) -> None:
        """`on_wait` is told how many seconds a wait for a rate limit will take."""
        self._on_wait = on_wait
        self._gate = threading.Lock()  # held during a wait for a rate limit
        self._writing = threading.Lock()
        self._stopping = threading.Event()
        self._waits_made = 0
        self._next_write = 0.0
        self._refused_until = float("-inf")
        self._refusal = ""

    @property
    def is_patient(self) -> bool:
        """Whether a rate limit is waited for beyond a call's time limit, which takes someone to tell of the wait."""
        return self._on_wait is not None

    def sleep(self, seconds: float) -> None:
        if self._stopping.wait(seconds):
            raise CannotCheck("interrupted")

    def stop(self) -> None:
        """Ends every wait, so that Ctrl-C need not wait for other threads."""
        self._stopping.set()

    @contextmanager
    def turn(self, *, writes: bool) -> Iterator[int]:
        """Waits until a request may be sent. Gives what `wait_out` needs if that request meets a limit."""
        if not writes:
            yield self._admit()
            return
        with self._writing:
            pause = self._next_write - time.monotonic()
            if pause > 0:
                self.sleep(pause)
            try:
                yield self._admit()
            finally:
                self._next_write = time.monotonic() + _BETWEEN_WRITES

    def _admit(self) -> int:
        with self._gate:
            if time.monotonic() < self._refused_until:
                raise CannotCheck(self._refusal)
            return self._waits_made

    def wait_out(self, seconds: float, turn: int) -> None:
        """Holds every request back. Requests that met the same limit share one wait."""
        with self._gate:
            if turn == self._waits_made:
                if self._on_wait:
                    self._on_wait(seconds)
                self.sleep(seconds)
                self._waits_made += 1

    def give_up(self, seconds: float, reason: str) -> None:
        """Makes requests fail without being sent, until a limit that is too long to wait for has ended."""
        self._refusal = reason
        self._refused_until = time.monotonic() + seconds
