import numpy as np
import pytest
from helpers import tied_sample
from scipy.optimize import brentq
from scipy.special import expit, logit
from sklearn import metrics
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression

from rocreport.stats import calibration, precision
from rocreport.stats.counts import Counts


@pytest.mark.parametrize("seed", range(8))
def test_scores_equal_scikit_learn(seed):
    y, risks = tied_sample(seed)
    counts, fitted = Counts.of(risks, y == 1), IsotonicRegression().fit_transform(risks, y)
    found = calibration.scores(counts)
    assert found["brier"] == pytest.approx(metrics.brier_score_loss(y, risks))
    assert found["log_loss"] == pytest.approx(metrics.log_loss(y, risks))
    assert found["miscalibration"] == pytest.approx(found["brier"] - np.mean((y - fitted) ** 2))
    assert found["brier"] == pytest.approx(
        found["miscalibration"] - found["discrimination"] + found["uncertainty"]
    )
    assert np.interp(risks, *calibration.isotonic(counts)) == pytest.approx(fitted)
    corners = counts.corners
    assert precision.average_precision(corners.tp, corners.fp) == pytest.approx(
        metrics.average_precision_score(y, risks)
    )


@pytest.mark.parametrize(("size", "stretch"), [(60, 1), (60, 8), (60, -0.2), (150_000, 2)])
def test_logistic_fits_equal_other_solvers(size, stretch):
    random = np.random.default_rng(size)
    truth = random.normal(size=size)
    y, risks = random.random(size) < expit(truth), expit(stretch * truth - 1)
    intercept, slope = calibration.logistic_fits(Counts.of(risks, y), 0.95)
    offset = brentq(lambda a: np.sum(y - expit(a + logit(risks))), -30, 30)
    model = LogisticRegression(C=1e12, solver="newton-cholesky", tol=1e-12).fit(logit(risks)[:, None], y)
    assert (intercept.value, slope.value) == pytest.approx((offset, model.coef_[0, 0]), rel=1e-6)


def test_separated_classes_have_no_slope():
    counts = Counts.of(np.array([0.1, 0.5, 0.5, 0.9]), np.array([0, 0, 1, 1]) == 1)
    intercept, slope = calibration.logistic_fits(counts, 0.95)
    assert (intercept.value, slope.value) == (pytest.approx(0, abs=1e-9), None)


@pytest.mark.parametrize("binning", ["uniform", "quantile"])
@pytest.mark.parametrize("seed", range(6))
def test_bins_equal_brute_force(seed, binning):
    y, risks = tied_sample(seed, 41)
    edges = np.arange(11) / 10 if binning == "uniform" else np.unique(np.sort(risks)[::4])
    where = np.minimum(np.digitize(risks, edges) - 1, len(edges) - 2)
    expected = [((where == at).sum(), y[where == at].sum()) for at in range(len(edges) - 1)]
    assert [
        (each.n, each.events) for each in calibration.bins(Counts.of(risks, y == 1), 10, binning)
    ] == expected


def test_net_benefit_equals_its_definition():
    y, risks = tied_sample(2)
    at = np.array([0.1, 0.3, 0.5])
    expected = [np.mean((risks >= t) * np.where(y, 1, -t / (1 - t))) for t in at]
    assert precision.net_benefit(Counts.of(risks, y == 1), at, y.mean()) == pytest.approx(expected)
