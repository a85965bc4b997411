"""Rules out a small text without NumPy, which would take longer to load than the rest of a commit's check.

It counts the seeds that the matcher counts, less strictly. `matching/tokens.py` computes the same hashes in bulk.
"""

from bisect import bisect_left
from collections import Counter
from functools import lru_cache

from holdout_guard.cases.index import CaseIndex

WORD_FACTOR, SEED_FACTOR = 0x9E3779B97F4A7C15, 0x2C1B3C6D
LONGEST_WORD = 256  # bytes that are hashed
_BUDGET = 150_000  # steps, which take about as long as loading NumPy


@lru_cache(maxsize=1 << 14)
def word_hash(word: bytes) -> int:
    if len(word) <= 8:
        total = int.from_bytes(word, "little") * WORD_FACTOR & 0xFFFFFFFFFFFFFFFF
        return (total ^ total >> 29) >> 32
    total = 0
    for at in range(0, min(len(word), LONGEST_WORD), 8):
        total = (total + int.from_bytes(word[at : at + 8], "little")) * WORD_FACTOR & 0xFFFFFFFFFFFFFFFF
        total ^= total >> 29
    return total >> 32


class Prefilter:
    def __init__(self, index: CaseIndex) -> None:
        self._index, self._budget = index, _BUDGET

    def rules_out(self, folded: bytes) -> bool:
        index = self._index
        self._budget -= len(folded) * (2 * len(index.seed_sizes) + max(index.seed_sizes, default=0)) // 10
        if self._budget < 0:
            return False
        seeds, fields, needed = index.numbers("seeds"), index.numbers("seed_fields"), index.numbers("field_needs")
        grams = hashes = list(map(word_hash, folded.split()))
        hits: Counter[int] = Counter()
        for size in range(1, max(index.seed_sizes, default=0) + 1):
            if size > 1:
                grams = [
                    gram * SEED_FACTOR + word & 0xFFFFFFFF
                    for gram, word in zip(grams, hashes[size - 1 :], strict=False)
                ]
            for gram in set(grams) if size in index.seed_sizes else ():
                at = bisect_left(seeds, gram)
                while at < len(seeds) and seeds[at] == gram:
                    hits[fields[at]] += 1
                    at += 1
        return all(count < needed[field] for field, count in hits.items())
