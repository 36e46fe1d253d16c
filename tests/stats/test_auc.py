from itertools import permutations

import numpy as np
import pytest
from helpers import tied_sample
from scipy import stats
from sklearn.metrics import roc_auc_score

from rocreport.stats import auc
from rocreport.stats.counts import Counts


def delong_by_pairs(y, scores):
    """Areas and their covariance from every positive-negative pair."""
    wins = np.array([(np.sign(x[y == 1, None] - x[y == 0]) + 1) / 2 for x in scores])
    covariance = sum(np.atleast_2d(np.cov(wins.mean(axis=a))) / wins.shape[3 - a] for a in (1, 2))
    return wins.mean(axis=(1, 2)), covariance


@pytest.mark.parametrize("seed", range(10))
def test_area_and_error_equal_brute_force(seed):
    y, x = tied_sample(seed)
    (value,), covariance = delong_by_pairs(y, [x])
    area = auc.area(Counts.of(x, y == 1))
    assert (area.value, area.se) == pytest.approx((value, covariance[0, 0] ** 0.5))
    assert area.value == pytest.approx(roc_auc_score(y, x))


@pytest.mark.parametrize("seed", range(10))
def test_paired_tests_equal_brute_force(seed):
    y, x = tied_sample(seed)
    scores = [x, *(x + np.random.default_rng(seed).normal(0, 0.3, (2, len(y))).round(1))]
    areas, covariance = delong_by_pairs(y, scores)
    paired = auc.Paired.of(scores, y == 1, None)
    z = (areas[0] - areas[2]) / np.sqrt(covariance[0, 0] + covariance[2, 2] - 2 * covariance[0, 2])
    found = paired.compare(0, 2, 0.95)
    assert (found.z, found.p) == pytest.approx((z, 2 * stats.norm.sf(abs(z))))
    contrast = np.array([[1, -1, 0], [1, 0, -1]])
    chi2 = contrast @ areas @ np.linalg.solve(contrast @ covariance @ contrast.T, contrast @ areas)
    assert paired.overall() == pytest.approx({"chi2": chi2, "df": 2, "p": stats.chi2.sf(chi2, 2)})


def test_a_score_against_itself_and_a_repeated_score():
    y, x = tied_sample(1)
    paired = auc.Paired.of([x, np.exp(x), tied_sample(3)[1]], y == 1, None)
    assert paired.compare(0, 1, 0.95) == auc.Difference(0, (0, 0), None, 1)
    assert paired.overall()["df"] == 1


@pytest.mark.parametrize("seed", range(6))
def test_partial_area_equals_scikit_learn(seed):
    y, x = tied_sample(seed)
    counts = Counts.of(x, y == 1)
    part = auc.partial_area(counts, "specificity", 0.7, 1)
    assert auc.standardize_partial(part, 0.7, 1) == pytest.approx(roc_auc_score(y, x, max_fpr=0.3))
    part = auc.partial_area(counts, "sensitivity", 0.7, 1)
    assert auc.standardize_partial(part, 0.7, 1) == pytest.approx(roc_auc_score(1 - y, -x, max_fpr=0.3))


def test_holm_steps_down_and_skips_what_was_not_tested():
    assert auc.holm([0.01, None, 0.04, 0.03, 0.6]) == pytest.approx([0.04, None, 0.09, 0.09, 0.6])


def test_hand_till_equals_the_mean_over_pairs():
    random = np.random.default_rng(0)
    classes, risks = random.integers(4, size=90), random.dirichlet(np.ones(4), 90).round(1)
    pairs = [(a, np.isin(classes, (a, b))) for a, b in permutations(range(4), 2)]
    expected = np.mean([roc_auc_score(classes[kept] == a, risks[kept, a]) for a, kept in pairs])
    assert auc.hand_till(list(risks.T), classes, None) == pytest.approx(expected)
