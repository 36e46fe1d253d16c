"""Variances under a design, against brute force."""

import numpy as np
import pytest
from helpers import tied_sample
from scipy import stats
from scipy.special import logit

from rocreport.stats.cases import Cases
from rocreport.stats.counts import Counts
from rocreport.stats.design import Design, Sample
from rocreport.stats.intervals.estimator import Estimator, Subject
from rocreport.stats.intervals.joint import Difference, holm
from rocreport.stats.intervals.resampling import Resampler
from rocreport.stats.measures.auc import Auc
from rocreport.stats.measures.average_precision import AveragePrecision
from rocreport.stats.measures.brier import Brier
from rocreport.stats.measures.f1 import F1
from rocreport.stats.measures.slope import Slope
from rocreport.stats.weights.censoring import Censoring


def estimator():
    return Estimator(0.95, Resampler(100, 0))


def delong_by_pairs(y, scores):
    """Areas and their covariance from every positive-negative pair."""
    wins = np.array([(np.sign(x[y == 1, None] - x[y == 0]) + 1) / 2 for x in scores])
    covariance = sum(np.atleast_2d(np.cov(wins.mean(axis=a))) / wins.shape[3 - a] for a in (1, 2))
    return wins.mean(axis=(1, 2)), covariance


def paired(y, scores):
    sample = Sample(Design(len(y)), slice(None))
    return estimator().paired([Subject(Auc(), Cases.of(x, y == 1, sample)) for x in scores])


@pytest.mark.parametrize("seed", range(10))
def test_independent_rows_get_delongs_errors_and_tests(seed):
    y, x = tied_sample(seed)
    scores = [x, *(x + np.random.default_rng(seed).normal(0, 0.3, (2, len(y))).round(1))]
    areas, covariance = delong_by_pairs(y, scores)
    found = estimator().estimate(Auc(), Cases.of(x, y == 1))
    assert (found.value, found.se) == pytest.approx((areas[0], covariance[0, 0] ** 0.5))
    joint = paired(y, scores)
    assert joint.covariance == pytest.approx(covariance)
    contrast = np.array([[1, -1, 0], [1, 0, -1]])
    chi2 = contrast @ areas @ np.linalg.solve(contrast @ covariance @ contrast.T, contrast @ areas)
    assert vars(joint.equality()) == pytest.approx({"chi2": chi2, "df": 2, "p": stats.chi2.sf(chi2, 2)})


def test_a_score_against_itself_and_a_repeated_score():
    y, x = tied_sample(1)
    joint = paired(y, [x, np.exp(x), tied_sample(3)[1]])
    assert (joint.difference(0, 1), joint.equality().df) == (Difference(0, 0, (0, 0), None, 1), 1)


def test_holm_steps_down_and_skips_what_was_not_tested():
    assert holm([0.01, None, 0.04, 0.03, 0.6]) == pytest.approx([0.04, None, 0.09, 0.09, 0.6])


def clustered(size=900):
    random = np.random.default_rng(0)
    cluster = np.arange(size) // 6
    signal = random.normal(size=size // 6)[cluster] + random.normal(0, 0.5, size)
    y = signal + random.normal(size=size // 6)[cluster] > 0.3
    return y, 1 / (1 + np.exp(-signal)), random.gamma(4, 1, size), cluster


def kaplan_meier_weights(time, lost, horizon, w):
    """1 / G, from the definition, one row at a time."""
    found = []
    for own, is_lost in zip(np.minimum(time, horizon), lost, strict=True):
        chance = 1.0
        for at in np.unique(time[lost & (time < own)]):
            leaving = w[lost & (time == at)].sum()
            chance *= 1 - leaving / (leaving + w[time > at].sum())
        found.append(0 if is_lost else 1 / chance)
    return np.array(found)


@pytest.mark.parametrize("measure", [Auc(), AveragePrecision(), Brier(), Slope(), F1(0.5)], ids=str)
@pytest.mark.parametrize("censored", [False, True])
def test_errors_agree_with_a_stratified_cluster_jackknife(measure, censored):
    y, x, w, cluster = clustered()
    stratum, time = cluster % 3, np.random.default_rng(1).uniform(0, 9, len(y)).round(1)
    lost = censored & ~y & (time < 5)
    y = y & (time <= 5) if censored else y

    def sample(weight):
        censoring = Censoring(time, lost, 5, weight) if censored else None
        return Sample(Design(len(y), None, weight, weight**2, cluster, stratum), slice(None), censoring)

    found, size = estimator().estimate(measure, Cases.of(x, y, sample(w))), 50
    others = [
        w * np.where(stratum == each % 3, (cluster != each) * size / (size - 1), 1) for each in range(150)
    ]
    values = np.array([measure.value(Counts.of(x, y, sample(each).weights)) for each in others])
    assert found.se == pytest.approx(
        np.sqrt((size - 1) / size * np.sum((values - found.value) ** 2)), rel=0.07
    )


def test_censoring_weights_and_their_influence_equal_the_definition():
    random = np.random.default_rng(2)
    time, w, a = random.integers(0, 9, 60).astype(float), random.gamma(2, 1, 60), random.normal(size=60)
    lost = (random.random(60) < 0.4) & (time < 6)
    censoring = Censoring(time, lost, 6, w)
    assert censoring.factor == pytest.approx(kaplan_meier_weights(time, lost, 6, w))
    assert censoring.factor @ w == pytest.approx(w.sum())

    def total(weights):
        return (Censoring(time, lost, 6, weights).factor * weights) @ a

    slopes = [(total(w + step) - total(w - step)) / 2e-5 for step in 1e-5 * np.eye(60)]
    assert censoring.allow_for_fit(a) == pytest.approx(slopes, abs=1e-6)


def test_follow_up_that_stops_short_of_the_horizon_gives_no_weights():
    censoring = Censoring(np.array([1.0, 2, 3]), np.array([False, True, True]), 5, None)
    assert (censoring.reaches_horizon, censoring.factor.any()) == (False, False)


def test_a_row_of_several_cases_equals_those_cases_under_weights_and_strata():
    y, x, w, cluster = clustered(120)
    n, stratum = np.arange(120) % 3 + 1, cluster % 2
    counted = Design(120, n, n * w, n * w * w, None, stratum)
    spelt_out = Design(n.sum(), None, w.repeat(n), (w * w).repeat(n), None, stratum.repeat(n))
    a = estimator().estimate(Auc(), Cases.of(x, y, Sample(counted, slice(None))))
    b = estimator().estimate(Auc(), Cases.of(x.repeat(n), y.repeat(n), Sample(spelt_out, slice(None))))
    assert (a.se, *a.interval) == pytest.approx((b.se, *b.interval))


def test_a_variance_that_few_rows_make_has_few_degrees_of_freedom():
    y, x = tied_sample(1, 200)
    cases = Cases.of(x, y == 1)
    squares = ((y - x) ** 2 - np.mean((y - x) ** 2)) ** 2
    freedom = 2 * 200 * squares.mean() ** 2 / squares.var()
    assert cases.freedom(Brier().influence(cases.counts)) == pytest.approx(freedom)
    found = estimator().estimate(Brier(), cases)
    reach = stats.t.isf(0.025, freedom) * found.se / (found.value * (1 - found.value))
    assert logit(found.interval) == pytest.approx(logit(found.value) + np.array([-reach, reach]))
