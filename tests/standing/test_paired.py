"""The paired test and its interval, against independent implementations."""

import math

import numpy
import pytest
from scipy import optimize, stats
from statsmodels.stats.contingency_tables import mcnemar

from holdout_guard.standing.paired import Paired

TABLES = [(8, 1, 3), (120, 2, 10), (120, 6, 6), (120, 0, 12), (120, 12, 0), (44, 0, 1), (20_000, 900, 1_030), (5, 0, 5)]


@pytest.mark.parametrize(("n", "a", "b"), TABLES)
def test_p_is_mcnemars_exact_test(n, a, b):
    assert Paired(n, a, b).p == pytest.approx(stats.binomtest(a, a + b).pvalue, rel=1e-9)
    assert Paired(n, a, b).p == pytest.approx(mcnemar([[n - a - b, a], [b, 0]], exact=True).pvalue, rel=1e-9)


def score_test(n, a, b, gap):
    """Pearson's p for a true difference of `gap`, with the likeliest table found by numerical search."""

    def shares(only_a):
        return numpy.array([only_a, only_a + gap, 1 - 2 * only_a - gap])

    seen, bounds = [a, b, n - a - b], (max(0, -gap), (1 - gap) / 2)
    best = optimize.minimize_scalar(
        lambda x: -stats.multinomial.logpmf(seen, n, shares(x)), bounds=bounds, options={"xatol": 1e-12}
    )
    return stats.chisquare(seen, n * shares(best.x), ddof=1).pvalue


@pytest.mark.parametrize(("n", "a", "b"), [*TABLES[:-1], (120, 0, 0)])
def test_the_interval_ends_where_the_score_test_rejects(n, a, b):
    low, high = Paired(n, a, b).interval
    assert low < (b - a) / n < high
    assert [score_test(n, a, b, end) for end in (low, high)] == pytest.approx([0.05, 0.05], abs=1e-4)


def test_the_interval_covers_the_truth_as_often_as_it_says():
    n, only_a, only_b = 120, 0.02, 0.08
    tables = [(a, b) for a in range(15) for b in range(35)]
    chances = stats.multinomial.pmf([[a, b, n - a - b] for a, b in tables], n, [only_a, only_b, 1 - only_a - only_b])
    intervals = [Paired(n, a, b).interval for a, b in tables]
    covered = math.fsum(p for p, (low, high) in zip(chances, intervals, strict=True) if low <= only_b - only_a <= high)
    assert 0.94 < covered < 0.97


def test_the_extremes():
    assert (Paired(120, 0, 0).p, Paired(5, 0, 5).interval[1], Paired(5, 5, 0).interval[0]) == (1, 1, -1)
    assert Paired(120, 6, 6).interval == pytest.approx((-0.06, 0.06), abs=0.005)
