"""Seeded simulations. With 120 studies, a true 95% falls under 88% about once in a thousand."""

import numpy as np
import pytest
from scipy.special import expit, ndtri

from rocreport.stats.cases import Cases
from rocreport.stats.counts import Counts
from rocreport.stats.intervals.estimator import Estimator
from rocreport.stats.intervals.resampling import Resampler
from rocreport.stats.measures.brier_parts import Uncertainty
from rocreport.stats.measures.ece import Ece
from rocreport.stats.measures.ici import Ici

MEASURES = Ici(), Ece(), Uncertainty()


@pytest.mark.parametrize(("shift", "stretch"), [(0, 1), (0.2, 1), (0.8, 1.4)])
def test_intervals_hold_the_truth_and_find_a_clear_fault(shift, stretch):
    everyone = 1.3 * ndtri((np.arange(1000) + 0.5) / 1000) - 1
    risks, weights = np.tile(expit(shift + stretch * everyone), 2), expit(np.r_[everyone, -everyone])
    population = Counts.of(risks, np.arange(2000) < 1000, weights)
    truths = np.array([each.value(population) for each in MEASURES]).round(7)
    random, ends = np.random.default_rng(0), []
    for _ in range(120):
        x = random.choice(everyone, 1000)
        cases = Cases.of(expit(shift + stretch * x), random.random(1000) < expit(x))
        estimator = Estimator(0.95, Resampler(100, 0))
        ends.append([estimator.estimate(each, cases).interval for each in MEASURES])
    low, high = np.moveaxis(ends, 2, 0)
    assert ((low <= truths) & (truths <= high)).mean(axis=0).min() >= 0.88
    if shift > 0.5:
        assert (low[:, :2] > 0).mean() > 0.95
        assert np.median(high[:, :2] / truths[:2]) < 1.5
