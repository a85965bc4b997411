"""Rules out most text in one pass, for scans so large that splitting it all into words would be slow.

Every match holds a short case whole, or one of some windows of a long one. So text in which the letters of none
of those come in a row holds no match. They are plain text, and so the prefilter lives in memory alone.
"""

from collections.abc import Iterable

from holdout_guard.cases.folding import squeezed, words
from holdout_guard.cases.index import RUN, evidence
from holdout_guard.cases.reader import Case

_WINDOW = 8  # words
_COMMON = b"aeiotAEIOT"  # Leaving these letters out of both sides halves the work, and loses no match.
_SHORTEST, _LONGEST = 5, 16  # Letters of a pattern: fewer would match everything, and more only cost memory.
_MOST_FOR_A_TABLE = 40_000  # Up to this many patterns, the quickest kind of automaton is still small.


class CopyPrefilter:
    def __init__(self, windows: set[bytes]) -> None:
        from ahocorasick_rs import BytesAhoCorasick, Implementation

        telling = all(len(window.translate(None, _COMMON)) >= _SHORTEST for window in windows)
        self._left_out = _COMMON if telling else b""
        patterns = {window.translate(None, self._left_out)[:_LONGEST] for window in windows}
        kind = Implementation.DFA if len(patterns) <= _MOST_FOR_A_TABLE else Implementation.ContiguousNFA
        self._automaton = BytesAhoCorasick(sorted(patterns), implementation=kind)

    def may_hold(self, text: bytes) -> bool:
        return bool(self._automaton.find_matches_as_indexes(squeezed(text, self._left_out)))


def prefilter_for(cases: Iterable[Case]) -> CopyPrefilter | None:
    """None where the library has no build for this Python. The search is then slower, and finds the same."""
    windows: set[bytes] = set()
    for _, text, whole_only in evidence([list(map(words, case.texts)) for case in cases]):
        if len(text) >= RUN and not whole_only:
            starts = range(0, len(text) - _WINDOW + 1, RUN - _WINDOW + 1)
            windows.update(b"".join(text[at : at + _WINDOW]) for at in starts)
        elif not whole_only:
            windows.add(b"".join(text))
    try:
        return CopyPrefilter(windows)
    except ImportError:
        return None
