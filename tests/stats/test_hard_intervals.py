"""Intervals near a bound, in few clusters and under heavy weights, and the tests across groups."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit, logit
from sklearn.metrics import roc_auc_score

from rocreport.stats.cases import Cases
from rocreport.stats.design import Design, Sample
from rocreport.stats.intervals import jackknife
from rocreport.stats.intervals.estimator import Estimator, Subject
from rocreport.stats.intervals.methods import Method
from rocreport.stats.intervals.resampling import Resampler
from rocreport.stats.measures.auc import Auc
from rocreport.stats.measures.brier import Brier
from rocreport.stats.measures.ks import Ks
from rocreport.stats.measures.lr_positive import LrPositive
from rocreport.stats.measures.ppv import Ppv
from rocreport.stats.measures.sensitivity import Sensitivity
from rocreport.stats.measures.share import Share

Z = stats.norm.ppf(0.975)


@pytest.fixture
def estimator():
    return Estimator(0.95, Resampler(100, 0))


def across(estimator, subjects):
    return estimator.across_groups(subjects, estimator.between_groups(subjects))


@pytest.mark.parametrize("sign", [1, -1])
def test_classes_that_do_not_overlap_have_newcombes_limit(estimator, sign):
    area = estimator.estimate(Auc(), Cases.of(sign * np.arange(40.0), np.arange(40) >= 20))
    expected = (0.8986681, 1) if sign > 0 else (0, 1 - 0.8986681)
    assert (area.interval, area.method) == (pytest.approx(expected, abs=1e-6), Method.NEWCOMBE)


@pytest.mark.parametrize(("swaps", "method"), [(4, Method.NEWCOMBE), (5, Method.DELONG_LOGIT)])
def test_the_logit_interval_takes_over_from_five_errors(estimator, swaps, method):
    positive = np.array([0] * 40 + [1, 0] * swaps + [1] * 40, bool)
    assert estimator.estimate(Auc(), Cases.of(np.arange(len(positive)) * 1.0, positive)).method is method


def test_ks_takes_the_exact_limits_of_both_rates(estimator):
    cases = Cases.of(np.repeat([1.0, 0, 1, 0], [20, 5, 30, 170]), np.arange(225) < 25)
    limits = np.array([stats.binomtest(*own).proportion_ci() for own in ((20, 25), (170, 200))])
    below, above = np.hypot(limits[0] - 0.8, limits[1] - 0.85)
    assert estimator.estimate(Ks(), cases).interval == pytest.approx((0.65 - below, 0.65 + above))


def clustered(strata):
    random = np.random.default_rng(3)
    cluster = np.arange(8).repeat([90, 12, 9, 40, 10, 14, 60, 11])
    positive = random.random(len(cluster)) < 0.4
    risks = expit(random.normal(positive - 0.5) + random.normal(0, 0.6, 8)[cluster])
    return risks, positive, Design(len(cluster), cluster=cluster, stratum=cluster % 2 if strata else None)


def brute_force_jackknife(statistic, design):
    stratum = np.zeros(design.rows, int) if design.stratum is None else design.stratum
    variance = 0
    for code in np.unique(design.cluster):
        mates = stratum == stratum[design.cluster == code][0]
        size = len(np.unique(design.cluster[mates]))
        weights = np.where(mates, size / (size - 1), 1) * (design.cluster != code)
        variance += (size - 1) / size * (statistic(weights) - statistic(np.ones(design.rows))) ** 2
    return variance


@pytest.mark.parametrize("strata", [False, True])
def test_the_jackknife_equals_leaving_out_each_cluster(strata):
    risks, positive, design = clustered(strata)
    cases = Cases.of(risks, positive, sample := Sample(design, slice(None)))
    flagged = risks >= 0.5
    statistics = {
        Subject(Auc(), cases): lambda weights: roc_auc_score(positive, risks, sample_weight=weights),
        Subject(Ppv(0.5), cases): lambda weights: np.average(positive, weights=weights * flagged),
        Subject(Brier(), cases): lambda weights: np.average((positive - risks) ** 2, weights=weights),
        Share("Flagged").of(flagged, sample): lambda weights: np.average(flagged, weights=weights),
    }
    for subject, statistic in statistics.items():
        assert jackknife.variance(subject) == pytest.approx(brute_force_jackknife(statistic, design))


def test_unequal_clusters_keep_their_linearised_error_and_get_the_jackknifes_interval(estimator):
    risks, positive, design = clustered(strata=False)
    subject = Subject(Auc(), Cases.of(risks, positive, Sample(design, slice(None))))
    area, sizes = estimator.of(subject), np.bincount(design.cluster)
    reach = stats.t.ppf(0.975, sizes.sum() ** 2 / np.sum(sizes**2) - 1) * jackknife.variance(subject) ** 0.5
    ends = expit(logit(area.value) + np.array([-reach, reach]) / (area.value * (1 - area.value)))
    assert area.interval == pytest.approx(ends)
    assert area.se == pytest.approx(subject.deviations().variance ** 0.5)


def test_a_rate_whose_heavy_rows_agree_is_worth_no_more_than_kishs_size(estimator):
    weights, found = np.r_[[50.0] * 3, [1.0] * 57], np.arange(60) < 50
    sample = Sample(Design(60, weight=weights, squares=weights**2), slice(None))
    rate = estimator.estimate(Sensitivity(1), Cases.of(found * 1.0, np.ones(60, bool), sample))
    size = weights.sum() ** 2 / np.sum(weights**2) * (Z / stats.t.ppf(0.975, 59)) ** 2
    assert rate.interval[0] == pytest.approx(
        stats.beta.ppf(0.025, size * rate.value, size * (1 - rate.value) + 1)
    )


def test_rates_across_groups_have_pearsons_test(estimator):
    table = np.array([[252, 25], [79, 15], [36, 10], [12, 0]])
    groups = [Cases.of(np.repeat([1.0, 0], row), np.ones(row.sum(), bool)) for row in table]
    test, count = across(estimator, [Subject(Sensitivity(1), cases) for cases in groups])
    assert ((test.chi2, test.p, test.df), count) == (pytest.approx(stats.chi2_contingency(table)[:3]), 4)


def binormal(distance, size, seed):
    positive = np.arange(2 * size) < size
    return Cases.of(np.random.default_rng(seed).normal(distance * positive), positive)


def test_aucs_across_groups_have_cochrans_q_on_their_logits(estimator):
    subjects = [Subject(Auc(), binormal(1 + size / 200, size, size)) for size in (30, 60, 150)]
    areas, errors = np.array([(own.value, own.se) for own in map(estimator.of, subjects)]).T
    weights = (areas * (1 - areas) / errors) ** 2
    q = np.sum(weights * (logit(areas) - np.average(logit(areas), weights=weights)) ** 2)
    assert across(estimator, subjects)[0].chi2 == pytest.approx(q)


@pytest.mark.parametrize(("size", "distance", "is_clear"), [(4, 2.0, False), (80, 0.5, True)])
def test_a_group_with_an_auc_of_1_stays_in_the_test(estimator, size, distance, is_clear):
    groups = binormal(50, size, 0), binormal(distance, 200, 1)
    subjects = [Subject(Auc(), cases) for cases in groups]
    test, count = across(estimator, subjects)
    assert (count, test.df) == (2, 1)
    assert (test.p < 0.05, estimator.between_groups(subjects).difference(0, 1).p < 0.05) == (
        is_clear,
        is_clear,
    )


def test_groups_are_not_compared_on_a_measure_that_grows_by_chance(estimator):
    subjects = [Subject(Ks(), binormal(1, size, 0)) for size in (10, 500)]
    assert across(estimator, subjects)[0].p is estimator.between_groups(subjects).difference(0, 1).p is None


def test_one_positive_cannot_tell_two_likelihood_ratios_apart(estimator):
    rows = np.arange(301)
    subjects = [Subject(LrPositive(1), Cases.of((rows % 5 == at) * 1.0, rows == 0)) for at in (0, 1)]
    (difference,) = estimator.between_scores(subjects, [(0, 1)])
    assert difference.difference == pytest.approx(5) and difference.p > 0.1


def test_a_weighted_mean_loss_has_satterthwaites_degrees_of_freedom(estimator):
    random = np.random.default_rng(0)
    risks, weights = random.random(400), random.lognormal(0, 1, 400)
    positive, sample = random.random(400) < risks, Sample(Design(400, None, weights, weights**2), slice(None))
    brier = estimator.estimate(Brier(), Cases.of(risks, positive, sample))
    squares = (weights * ((positive - risks) ** 2 - brier.value)) ** 2
    freedom = 2 / (np.sum(squares**2) / squares.sum() ** 2 - 1 / 400)
    reach = stats.t.ppf(0.975, freedom) * brier.se / (brier.value * (1 - brier.value))
    assert 4 < freedom < 100
    assert brier.interval == pytest.approx(expit(logit(brier.value) + np.array([-reach, reach])))
