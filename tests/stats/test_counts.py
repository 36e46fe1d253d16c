from itertools import pairwise

import numpy as np
import pytest
from helpers import tied_sample
from scipy.spatial import ConvexHull

from rocreport.stats.arrays import mean_and_sd, quantiles, thin, upper_hull
from rocreport.stats.counts import Counts


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("seed", range(8))
def test_cells_equal_counting_by_hand(seed, sign):
    y, x = tied_sample(seed)
    x[:2] = np.inf, -np.inf
    weights = np.random.default_rng(seed).integers(1, 4, len(y))
    for given, used in ((None, np.ones(len(y), int)), (weights, weights)):
        counts = Counts.of(x, y == 1, given, sign)
        for cutoff in [*x, 0.333, -5]:
            flagged = sign * x >= sign * cutoff
            expected = [
                used[(flagged == called) & (y == truth)].sum() for called in (1, 0) for truth in (1, 0)
            ]
            assert list(counts.cells(cutoff)) == expected


@pytest.mark.parametrize("seed", range(4))
def test_the_hull_holds_the_best_step_for_any_trade(seed):
    random = np.random.default_rng(seed)
    y = random.random(3000) < 0.4
    counts = Counts.of(random.normal(y), y)
    slopes = np.diff(counts.hull.tp) / np.maximum(np.diff(counts.hull.fp), 1e-9)
    assert all(a > b for a, b in pairwise(slopes))
    for price in np.geomspace(0.01, 100, 40):
        assert (counts.hull.tp - price * counts.hull.fp).max() == (counts.tp - price * counts.fp).max()


def test_weighted_summaries_equal_those_of_the_repeated_values():
    values, weights = np.array([-2.0, 0.5, 1, 7]), np.array([3, 1, 5, 2])
    shares, repeated = np.linspace(0, 1, 21), np.repeat(values, weights)
    assert quantiles(values, weights.cumsum(), shares) == pytest.approx(np.quantile(repeated, shares))
    assert mean_and_sd(values, weights) == pytest.approx((repeated.mean(), repeated.std(ddof=1)))


def test_thinning_keeps_the_ends_and_a_spike():
    x, y = np.linspace(0, 1, 100_000), np.zeros(100_000)
    y[54_321] = 1
    kept = thin(x, y)
    assert len(kept) < 1000
    assert {0, 54_321, 99_999} <= set(kept)


def test_quantiles_of_uneven_weights_reach_both_ends():
    values, weights = np.array([1.0, 2, 3]), np.array([1.3, 1.5, 1])
    assert quantiles(values, weights.cumsum(), np.array([0.0, 1])).tolist() == [1, 3]


@pytest.mark.parametrize("shift", [0, 1, 4])
def test_the_hull_of_a_long_curve_equals_qhulls(shift):
    random = np.random.default_rng(shift)
    x = np.r_[0, random.integers(0, 2, 60_000).cumsum()]
    y = np.r_[0, random.poisson(np.exp(np.linspace(shift, -shift, 60_000))).cumsum()]
    x, y = np.unique(np.column_stack([x, y]), axis=0).T
    below = [[x[-1], -1e6], [0, -1e6]]
    theirs = ConvexHull(np.vstack([np.column_stack([x, y]), below])).vertices
    assert set(upper_hull(x, y)) | {0, len(x) - 1} == set(theirs[theirs < len(x)]) | {0, len(x) - 1}


@pytest.mark.parametrize("size", [70_000, 2_100_000])
def test_a_sum_over_stretches_meets_every_row_once(size):
    x = np.arange(size, dtype=float)
    counts = Counts.of(x, x % 3 == 0)

    def totals(stretch):
        return np.array([stretch.scores @ side for side in stretch.amounts()])

    assert counts.sum_over(totals).tolist() == [x[::3].sum(), x.sum() - x[::3].sum()]
    assert counts.sum_over(totals, 5, size - 7).sum() == x[7:-5].sum()
