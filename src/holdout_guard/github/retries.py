"""Decides whether one request is tried again, and waits until it may be.

urllib3's `Retry` counts the tries, knows which failures are safe to repeat, and gives the pauses. It is stepped from
here and not by urllib3's own loop, which has no overall deadline and would not hold back during another thread's wait.
"""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager

from urllib3 import Retry
from urllib3.exceptions import MaxRetryError

from holdout_guard.github.pace import Pace
from holdout_guard.github.transport import Reply

_LONGEST_TRY = 15.0  # seconds
_LONGEST_RATE_LIMIT = 3700.0  # seconds that a patient client waits. A token's allowance renews every hour.
_FIRST_PAUSE = 0.25  # seconds
_REPEATABLE = Retry(total=4, backoff_factor=_FIRST_PAUSE, status_forcelist=range(500, 1000), allowed_methods=None)
# A POST that writes is repeated only if it cannot have taken effect.
_UNREPEATABLE = _REPEATABLE.new(read=0, other=0, status_forcelist=())


class Retries:
    def __init__(self, pace: Pace, method: str, *, writes: bool, seconds: float) -> None:
        """`seconds` is the time for all tries and the pauses between them."""
        self._pace = pace
        self._method = method
        self._writes = writes
        self._time_left = seconds
        self._retry = _UNREPEATABLE if method == "POST" and writes else _REPEATABLE
        self._turn = 0
        self.may_try = seconds > 0
        self.rate_limit: float | None = None  # the wait, in seconds, that the latest try was told to make

    @contextmanager
    def next_try(self) -> Iterator[float]:
        """Waits until the request may be sent, and gives the seconds that it may take."""
        self.rate_limit = None
        with self._pace.turn(writes=self._writes) as self._turn:
            started = time.monotonic()
            try:
                yield min(self._time_left, _LONGEST_TRY)
            finally:
                self._time_left -= time.monotonic() - started

    def after_redirect(self) -> None:
        self._count_try()

    def after_error(self, error: Exception) -> None:
        self._count_try(error)
        if self.may_try:
            self._back_off()

    def after_failure(self, reply: Reply) -> None:
        """Handles a reply for which `is_passing` holds."""
        self.rate_limit = _rate_limit(reply, earlier_tries=len(self._retry.history))
        self._count_try()
        if reply.status >= 500 and not self._retry.is_retry(self._method, reply.status):
            self.may_try = False
        if not self.may_try:
            return
        if self.rate_limit is None:
            self._back_off()
        else:
            self._wait_out(self.rate_limit)

    def _count_try(self, error: Exception | None = None) -> None:
        try:
            self._retry = self._retry.increment(self._method, error=error)
        except MaxRetryError:
            self.may_try = False

    def _back_off(self) -> None:
        pause = max(self._retry.get_backoff_time(), _FIRST_PAUSE)  # urllib3 would make the first retry at once.
        self._spend(pause)
        if self.may_try:
            self._pace.sleep(pause)

    def _wait_out(self, seconds: float) -> None:
        if self._pace.is_patient:
            self.may_try = seconds < _LONGEST_RATE_LIMIT
        else:
            self._spend(seconds)
        if self.may_try:
            self._pace.wait_out(seconds, self._turn)

    def _spend(self, seconds: float) -> None:
        self._time_left -= seconds
        self.may_try = self._time_left > 0


def is_passing(failure: Reply) -> bool:
    """Returns whether a status of 400 or more is a server's fault or a rate limit, and so not GitHub's last word."""
    return failure.status >= 500 or _rate_limit(failure, earlier_tries=0) is not None


def _rate_limit(reply: Reply, earlier_tries: int) -> float | None:
    """Returns how long GitHub wants us to wait, or None if it does not say that this is a rate limit."""
    if reply.status not in (403, 429) and reply.status < 500:
        return None
    retry_after = reply.headers.get("retry-after", "")
    if re.fullmatch(r"[0-9]{1,9}", retry_after):
        return float(retry_after)
    reset = reply.headers.get("x-ratelimit-reset", "")
    if reply.headers.get("x-ratelimit-remaining") == "0" and re.fullmatch(r"[0-9]{1,12}", reset):
        return max(0.0, int(reset) - time.time()) + 1
    if reply.status == 429 or "rate limit" in reply.explanation().lower():
        return 60 * 2.0**earlier_tries
    return None
