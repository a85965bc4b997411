"""Rules out most text in one pass, where so much is to be searched that splitting it into words would be slow.

Every match holds one of the index's anchors, so text that holds none of their letters in a row holds no match.
The anchors are plain text here, and so the sieve lives in memory alone.
"""

from collections.abc import Iterable

from holdout_guard.scan.case_index import anchor_starts, evidence
from holdout_guard.scan.cases import LONG, Case
from holdout_guard.scan.folding import squeezed, words

_LONGEST = 24  # letters of an anchor; more would only make the automaton larger
_MOST_FOR_A_TABLE = 20_000  # anchors for which the quickest automaton is still small


class Sieve:
    def __init__(self, anchors: set[bytes]) -> None:
        from ahocorasick_rs import BytesAhoCorasick, Implementation

        kind = Implementation.DFA if len(anchors) <= _MOST_FOR_A_TABLE else Implementation.ContiguousNFA
        self._automaton = BytesAhoCorasick(sorted(anchors), implementation=kind)

    def may_hold(self, text: bytes) -> bool:
        return bool(self._automaton.find_matches_as_indexes(squeezed(text)))


def sieve_for(cases: Iterable[Case]) -> Sieve | None:
    """None where the library has no build for this Python. The search is then slower, and finds the same."""
    texts = (text for _, text, whole_only in evidence([list(map(words, c.texts)) for c in cases]) if not whole_only)
    try:
        return Sieve({b"".join(text[at : at + LONG])[:_LONGEST] for text in texts for at in anchor_starts(len(text))})
    except ImportError:
        return None
