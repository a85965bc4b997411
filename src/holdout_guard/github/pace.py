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
        self._gate, self._writing, self._stopping = threading.Lock(), threading.Lock(), threading.Event()
        self._waits = 0
        self._next_write = 0.0
        self._refusal: tuple[float, str] | None = None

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
            if (early := self._next_write - time.monotonic()) > 0:
                self.sleep(early)
            try:
                yield self._admit()
            finally:
                self._next_write = time.monotonic() + _BETWEEN_WRITES

    def _admit(self) -> int:
        with self._gate:
            if self._refusal and time.monotonic() < self._refusal[0]:
                raise CannotCheck(self._refusal[1])
            return self._waits

    def wait_out(self, seconds: float, turn: int) -> None:
        """Holds every request back. Requests that met the same limit share one wait."""
        with self._gate:
            if turn == self._waits:
                if self._on_wait:
                    self._on_wait(seconds)
                self.sleep(seconds)
                self._waits += 1

    def give_up(self, seconds: float, reason: str) -> None:
        """For a limit that is too long to wait for. Until it ends, requests fail without being sent."""
        self._refusal = time.monotonic() + seconds, reason
