"""A user's regular expression, which is given a time limit so that it cannot hang a commit."""

import time
from typing import Any

from holdout_guard.core.errors import CannotCheck

_SECONDS = 1.0
_SECONDS_PER_MEGABYTE = 2.0
_SECONDS_PER_SEARCH = 0.00005


class TimedPattern:
    """A pattern whose searches share one allowance, which grows with the text that is searched."""

    def __init__(self, pattern: str, *, ignores_case: bool = False) -> None:
        import regex

        self.pattern = pattern
        self._allowance = _SECONDS
        flags = regex.MULTILINE | regex.IGNORECASE if ignores_case else regex.MULTILINE
        try:
            self._search = regex.compile(pattern, flags).search
        except regex.error as error:
            raise CannotCheck(f"the pattern {pattern!r} cannot be used: {error}") from None

    def is_in(self, text: str, place: str) -> bool:
        return self._match(text, place) is not None

    def first_group(self, text: str, place: str) -> str | None:
        match = self._match(text, place)
        return match[1] if match else None

    def _match(self, text: str, place: str) -> Any:
        earned = _SECONDS_PER_SEARCH + _SECONDS_PER_MEGABYTE * len(text) / 1e6
        self._allowance = min(self._allowance, _SECONDS) + earned
        started = time.process_time()
        try:
            return self._search(text, timeout=max(self._allowance, 0.001))
        except (TimeoutError, MemoryError):
            raise CannotCheck(
                f"the pattern {self.pattern!r} takes too long on {place}: rewrite it without a repeat inside a repeat"
            ) from None
        finally:
            self._allowance -= time.process_time() - started
