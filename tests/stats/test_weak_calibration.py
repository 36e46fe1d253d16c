"""The test of intercept 0 and slope 1, and the fits' errors, against brute force on rows."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from rocreport.stats.cases import Cases
from rocreport.stats.design import Design, Sample
from rocreport.stats.intervals import weak_calibration
from rocreport.stats.intervals.estimator import Estimator
from rocreport.stats.intervals.resampling import Resampler
from rocreport.stats.measures.intercept import Intercept
from rocreport.stats.measures.slope import Slope


def study(size=300, stretch=1.2):
    random = np.random.default_rng(size)
    truth = random.normal(-0.5, 1.3, size)
    return random.random(size) < expit(truth), expit(stretch * truth)


def verdict(y, risks, **design):
    sample = Sample(Design(len(y), **design), slice(None))
    return weak_calibration.of_risks(Cases.of(np.array(risks, float), np.array(y, bool), sample))


def refit(y, risks, weights):
    """Twice the gain in log likelihood, the information, and each row's term of the gradient."""
    x = logit(risks)[:, None]
    model = LogisticRegression(C=1e12, solver="newton-cholesky", tol=1e-12).fit(x, y, weights)
    fitted, terms = model.predict_proba(x)[:, 1], np.c_[np.ones(len(y)), x]
    given, best = (log_loss(y, p, sample_weight=weights, normalize=False) for p in (risks, fitted))
    information = terms.T * weights * fitted * (1 - fitted) @ terms
    return 2 * (given - best), information, terms * (weights * (y - fitted))[:, None]


@pytest.mark.parametrize(("size", "stretch"), [(40, 2), (300, 1.2), (150_000, 1.01)])
def test_independent_rows_get_the_likelihood_ratio_test(size, stretch):
    y, risks = study(size, stretch)
    result = verdict(y, risks)
    assert result.tests == (weak_calibration.Test.COX,)
    assert result.p == pytest.approx(stats.chi2.sf(refit(y, risks, np.ones(size))[0], 2), rel=1e-5)


@pytest.mark.parametrize("scale", [1, 1e-30, 1e30])
def test_a_design_gets_rao_and_scotts_correction_on_any_scale_of_weights(scale):
    y, risks = study()
    weights, cluster = np.random.default_rng(0).gamma(2, 1, 300), np.arange(300) // 10
    statistic, information, gradients = refit(y, risks, weights)
    sums = gradients.reshape(30, 10, 2).sum(axis=1)
    effects = np.linalg.eigvals(np.linalg.inv(information) @ (30 * np.cov(sums.T)))
    freedom = weights.sum() ** 2 / np.sum(np.bincount(cluster, weights) ** 2) - 1
    right = stats.f.sf(statistic / effects.sum(), effects.sum() ** 2 / (effects**2).sum(), freedom)
    result = verdict(y, risks, weight=weights * scale, squares=(weights * scale) ** 2, cluster=cluster)
    assert (result.p, *result.tests) == (pytest.approx(right, rel=1e-5), weak_calibration.Test.RAO_SCOTT)


def test_one_weight_for_each_class_gets_the_test_of_the_sample_with_its_own_odds():
    y, risks = study()
    weights = np.where(y, 0.1, 7.0)
    result = verdict(y, expit(logit(risks) - np.log(70)), weight=weights, squares=weights**2)
    assert result.p == pytest.approx(stats.chi2.sf(refit(y, risks, np.ones(300))[0], 2), rel=1e-5)
    assert weak_calibration.Test.CASE_CONTROL in result.tests


@pytest.mark.parametrize("y", [[0, 0, 0, 1, 1, 1], [1, 1, 1, 0, 0, 0], [0] * 6])
def test_without_a_slope_independent_rows_get_spiegelhalters_test_and_a_design_none(y):
    p = np.array([0.1, 0.2, 0.45, 0.6, 0.7, 0.95])
    z = np.sum((y - p) * (1 - 2 * p)) / np.sqrt(np.sum((1 - 2 * p) ** 2 * p * (1 - p)))
    result = verdict(y, p)
    assert result.tests == (weak_calibration.Test.SPIEGELHALTER,)
    assert result.p == pytest.approx(2 * stats.norm.sf(abs(z)))
    assert verdict(y, p, cluster=np.arange(6) // 2).p is None


def test_one_risk_for_all_gets_the_g_test_of_its_level():
    right = stats.power_divergence([12, 28], [20, 20], lambda_="log-likelihood").pvalue
    assert verdict(np.arange(40) < 12, np.full(40, 0.5)).p == pytest.approx(right)


def test_the_coefficients_have_sandwich_errors():
    y, risks = study(stretch=4)
    cases, estimator = Cases.of(risks, y), Estimator(0.95, Resampler(100, 0))
    intercept, slope = (estimator.estimate(measure, cases) for measure in (Intercept(), Slope()))
    fitted = expit(intercept.value + logit(risks))
    assert intercept.se == pytest.approx(300**0.5 * np.std(y - fitted, ddof=1) / (fitted @ (1 - fitted)))
    _, information, gradients = refit(y, risks, np.ones(300))
    influences = gradients @ np.linalg.inv(information)
    assert slope.se == pytest.approx(300**0.5 * influences[:, 1].std(ddof=1), rel=1e-5)


def test_risks_of_0_and_1_enter_the_test_half_a_row_from_certainty():
    y, risks = study()
    risks = risks.clip(0.02, 0.98)
    risks[:6], risks[6:20] = ~y[:6], y[6:20]
    statistic = refit(y, risks.clip(1 / 600, 599 / 600), np.ones(300))[0]
    assert verdict(y, risks).p == pytest.approx(stats.chi2.sf(statistic, 2), rel=1e-5)


def test_many_right_certainties_are_no_miscalibration():
    risks = np.repeat([0, 0.2, 0.6, 1], [2000, 50, 50, 500])
    y = np.r_[np.zeros(2000), np.arange(50) < 10, np.arange(50) < 30, np.ones(500)]
    assert verdict(y, risks).p > 0.3
