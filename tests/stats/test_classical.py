"""Intervals at a cut-off, on independent rows and with empty cells."""

import numpy as np
import pytest
from scipy import optimize, stats

from rocreport.stats.cases import Cases
from rocreport.stats.design import Design, Sample
from rocreport.stats.intervals.classical import Discordance, clopper_pearson
from rocreport.stats.intervals.estimator import Estimator
from rocreport.stats.intervals.resampling import Resampler
from rocreport.stats.measures.f1 import F1
from rocreport.stats.measures.lr_negative import LrNegative
from rocreport.stats.measures.lr_positive import LrPositive
from rocreport.stats.measures.ppv import Ppv
from rocreport.stats.measures.sensitivity import Sensitivity


def estimate(measure, cells, weight_of_negatives=None):
    x, y = np.repeat([1.0, 1, 0, 0], cells), np.repeat([True, False, True, False], cells)
    weight = weight_of_negatives and np.where(y, 1.0, weight_of_negatives)
    design = Design(len(y)) if weight is None else Design(len(y), None, weight, weight**2)
    return Estimator(0.95, Resampler(100, 0)).estimate(measure, Cases.of(x, y, Sample(design, slice(None))))


@pytest.mark.parametrize(("hits", "size"), [(0, 5), (5, 5), (37, 41), (1, 1000)])
def test_clopper_pearson_equals_scipy(hits, size):
    expected = stats.binomtest(hits, size).proportion_ci(0.9, "exact")
    assert clopper_pearson(hits, size, 0.9) == pytest.approx(tuple(expected))


def test_a_predictive_interval_is_its_ratios_shifted_by_the_prior_odds():
    ratio = np.array(estimate(LrPositive(1), [37, 56, 4, 16]).interval)
    assert estimate(Ppv(1, prevalence=0.1), [37, 56, 4, 16]).interval == pytest.approx(ratio / (ratio + 9))


def test_an_empty_cell_leaves_a_finite_limit():
    # With no false alarm in 40, the rate is at most 1 - 0.025^(1/40).
    most = 1 - 0.025 ** (1 / 40)
    up, down = estimate(LrPositive(1), [30, 0, 10, 40]), estimate(LrNegative(1), [40, 10, 0, 30])
    assert (up.value, up.interval[1], down.value, down.interval[0]) == (np.inf, np.inf, 0, 0)
    assert 0.95 * 0.75 / most < up.interval[0] <= 0.75 / most
    assert down.interval[1] == pytest.approx(1 / up.interval[0])
    assert estimate(Ppv(1, 0.1), [30, 0, 10, 40]).interval == pytest.approx(
        (up.interval[0] / (up.interval[0] + 9), 1)
    )
    assert estimate(F1(1), [30, 0, 0, 40]).interval[0] < 0.95
    assert estimate(Ppv(1), [0, 0, 2, 5]).value is None


def test_no_false_alarm_among_heavy_negatives_says_little_of_the_predictive_value():
    found = estimate(Ppv(1), [135, 0, 65, 200], weight_of_negatives=100)
    assert (found.value, found.interval[1]) == (1, 1)
    assert found.interval[0] == pytest.approx(135 / (135 + 20_000 * (1 - 0.025 ** (1 / 200))), rel=0.01)


def test_a_perfect_rate_under_weights_gets_the_exact_limit_of_its_class():
    assert estimate(Sensitivity(1), [20, 5, 0, 30], 7).interval == pytest.approx(
        clopper_pearson(20, 20, 0.95)
    )


@pytest.mark.parametrize(("b", "c", "n"), [(29, 183, 1023), (0, 4, 10), (3, 3, 6), (0, 0, 12)])
def test_paired_rates_equal_the_binomial_test_and_the_profiled_score_test(b, c, n):
    found = Discordance(b, c, n)
    assert found.p == pytest.approx(stats.binomtest(b, b + c).pvalue if b + c else 1)
    for end in found.interval(0.95):

        def loss(q, end=end):
            return -stats.multinomial.logpmf([b, c, n - b - c], n, [q + end, q, 1 - 2 * q - end])

        q = optimize.minimize_scalar(loss, bounds=(max(0, -end), (1 - end) / 2), options={"xatol": 1e-11}).x
        assert abs(b - c - n * end) / np.sqrt(n * (2 * q + end * (1 - end))) == pytest.approx(
            1.959964, abs=1e-4
        )
