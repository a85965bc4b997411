"""Statistics for two systems that were scored right or wrong on the same cases."""

import math
from typing import NamedTuple

from holdout_guard.record.runs import Z95


class Paired(NamedTuple):
    n: int
    a_only: int  # the cases that A got right and B wrong
    b_only: int

    @property
    def difference(self) -> float:
        """B's accuracy less A's."""
        return (self.b_only - self.a_only) / self.n

    @property
    def p(self) -> float:
        """McNemar's exact two-sided test: could a fair coin have split the cases that differ so unevenly?"""
        differing = self.a_only + self.b_only
        whole = math.lgamma(differing + 1) - differing * math.log(2)
        fewer = range(min(self.a_only, self.b_only) + 1)
        return min(
            1.0, 2 * math.fsum(math.exp(whole - math.lgamma(k + 1) - math.lgamma(differing - k + 1)) for k in fewer)
        )

    @property
    def interval(self) -> tuple[float, float]:
        """Tango's 95% score interval, which keeps its coverage where few cases differ, or none."""
        return self._bound(-1.0), self._bound(1.0)

    def _bound(self, rejected: float) -> float:
        accepted = self.difference
        for _ in range(60):
            middle = (accepted + rejected) / 2
            accepted, rejected = (accepted, middle) if self._rejects(middle) else (middle, rejected)
        return accepted

    def _rejects(self, gap: float) -> bool:
        n, a, b = self
        # If the true difference is `gap`, the likeliest share of cases that only A gets right solves a quadratic.
        linear = (2 * n - b + a) * gap - a - b
        share = (math.sqrt(max(0.0, linear**2 + 8 * n * a * gap * (1 - gap))) - linear) / (4 * n)
        return (b - a - n * gap) ** 2 > Z95**2 * n * (2 * share + gap * (1 - gap))
