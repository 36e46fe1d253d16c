import numpy as np
import pytest
from helpers import tied_sample
from scipy.interpolate import CubicSpline
from scipy.optimize import brentq
from scipy.special import expit, logit
from scipy.stats import binomtest
from sklearn import metrics
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression

from rocreport.stats.cases import Cases
from rocreport.stats.counts import Counts
from rocreport.stats.fits.calibration import Bins, isotonic, rows_between
from rocreport.stats.fits.spline import Spline
from rocreport.stats.intervals.bins import bin_limits
from rocreport.stats.intervals.calibration import band
from rocreport.stats.measures.brier_parts import Discrimination, Miscalibration, Uncertainty
from rocreport.stats.measures.e90 import E90
from rocreport.stats.measures.ece import Ece
from rocreport.stats.measures.ici import Ici
from rocreport.stats.measures.intercept import Intercept
from rocreport.stats.measures.slope import Slope


def stretched(size, stretch, shift=-1, seed=None):
    random = np.random.default_rng(size if seed is None else seed)
    truth = random.normal(size=size)
    return random.random(size) < expit(truth), expit(stretch * truth + shift)


def unpenalised(**options):
    return LogisticRegression(C=1e12, solver="newton-cholesky", tol=1e-12, **options)


@pytest.mark.parametrize("seed", range(8))
def test_the_brier_scores_parts_equal_scikit_learns_isotonic_fit(seed):
    y, risks = tied_sample(seed)
    weights = np.random.default_rng(seed).uniform(0.1, 3, len(y)) ** (seed % 2)
    counts = Counts.of(risks, y == 1, weights)
    fitted = IsotonicRegression().fit_transform(risks, y, sample_weight=weights)
    given, best, flat = (
        metrics.brier_score_loss(y, each, sample_weight=weights)
        for each in (risks, fitted, np.full(len(y), np.average(y, weights=weights)))
    )
    found = [each().value(counts) for each in (Miscalibration, Discrimination, Uncertainty)]
    assert found == pytest.approx([given - best, flat - best, flat])
    assert np.interp(risks, *isotonic(counts)) == pytest.approx(fitted)


@pytest.mark.parametrize(("size", "stretch"), [(60, 1), (60, 8), (60, -0.2), (30_000, 3), (150_000, 2)])
def test_logistic_fits_equal_other_solvers(size, stretch):
    y, risks = stretched(size, stretch)
    counts = Counts.of(risks, y)
    offset = brentq(lambda a: np.sum(y - expit(a + logit(risks))), -30, 30)
    slope = unpenalised().fit(logit(risks)[:, None], y).coef_[0, 0]
    assert (Intercept().value(counts), Slope().value(counts)) == pytest.approx((offset, slope), rel=1e-6)


def test_separated_classes_have_no_slope_and_no_curve():
    counts = Counts.of(np.array([0.1, 0.5, 0.5, 0.9]), np.array([0, 0, 1, 1]) == 1)
    assert Intercept().value(counts) == pytest.approx(0, abs=1e-9)
    assert (Slope().value(counts), Ici().value(counts)) == (None, None)


def natural_spline(risks, knots=None):
    """Another basis of the same curves: SciPy's natural splines, continued as straight lines."""
    x = logit(risks)
    knots = np.quantile(x, [0.05, 0.35, 0.65, 0.95]) if knots is None else knots
    spline, inside = CubicSpline(knots, np.eye(len(knots)), bc_type="natural"), x.clip(knots[0], knots[-1])
    return spline(inside) + spline(inside, 1) * (x - inside)[:, None]


@pytest.mark.parametrize(("size", "near"), [(80, 1e-6), (900, 1e-6), (60_000, 2e-3)])
def test_the_smooth_curve_and_its_band_equal_a_fit_on_every_row(size, near):
    y, risks = stretched(size, 1.6)
    terms = natural_spline(risks)
    model = unpenalised(fit_intercept=False).fit(terms, y)
    centre = model.decision_function(terms)
    gaps, cases = np.abs(expit(centre) - risks), Cases.of(risks, y)
    found = Ici().value(cases.counts), E90().value(cases.counts)
    assert found == pytest.approx((gaps.mean(), np.quantile(gaps, 0.9)), rel=near)
    information = terms.T * expit(centre) * expit(-centre) @ terms
    reach = 1.959964 * np.sqrt(np.sum(terms @ np.linalg.inv(information) * terms, axis=1))
    limits = band(Spline.of(cases.counts), cases, risks, 0.95)
    assert np.abs(np.array(limits) - expit([centre, centre - reach, centre + reach])).max() < 10 * near


@pytest.mark.parametrize("events_are_rare", [True, False])
def test_a_rare_class_beyond_the_usual_knots_gets_three_of_its_own(events_are_rare):
    random = np.random.default_rng(0)
    rare = np.arange(1200) < 12
    x = np.where(rare, random.uniform(2, 4, 1200), random.normal(size=1200)) - 4
    y, risks = (rare, expit(x)) if events_are_rare else (~rare, expit(-x))
    terms = natural_spline(risks, np.quantile(logit(risks[rare]), [0.1, 0.5, 0.9]))
    fitted = unpenalised(fit_intercept=False).fit(terms, y).predict_proba(terms)[:, 1]
    counts = Counts.of(risks, y)
    assert Spline.of(counts).rare_knots
    assert Ici().value(counts) == pytest.approx(np.abs(fitted - risks).mean(), rel=1e-5)


@pytest.mark.parametrize("levels", [[0.3], [0.2, 0.6], [0, 1], [0, 0.4, 1]])
def test_with_few_distinct_risks_the_curve_meets_each_observed_share(levels):
    risks, y = np.repeat(levels, 10).astype(float), np.tile(np.arange(10) < 5, len(levels))
    y[0] = False
    gaps = [abs(y[risks == each].mean() - each) for each in levels]
    assert Ici().value(Counts.of(risks, y)) == pytest.approx(np.mean(gaps))


def test_the_bins_hold_every_row_when_the_lowest_risk_is_the_lightest():
    risks, weights = np.array([0.1, 0.2, 0.3, 0.4]), np.array([1, 2.3, 1.4, 2.1])
    bins = Bins.of(Counts.of(risks, risks > 0.25, weights), 2, "quantile")
    assert (bins.edges[-1], bins.amounts.sum()) == pytest.approx((0.1, 6.8))


@pytest.mark.parametrize("binning", ["uniform", "quantile"])
@pytest.mark.parametrize("seed", range(6))
def test_bins_equal_brute_force(seed, binning):
    y, risks = tied_sample(seed, 41)
    edges = np.arange(11) / 10 if binning == "uniform" else np.unique(np.sort(risks)[::4])
    where = np.minimum(np.digitize(risks, edges) - 1, len(edges) - 2)
    members = [where == at for at in reversed(range(len(edges) - 1))]
    cases = Cases.of(risks, y == 1)
    bins = Bins.of(cases.counts, 10, binning)
    assert rows_between(cases, bins.steps).tolist() == [each.sum() for each in members]
    assert Ece(10, binning).value(cases.counts) == pytest.approx(
        sum(abs((y - risks)[each].sum()) for each in members) / len(y)
    )
    for each, ends in zip(members, bin_limits(bins, cases, 0.9), strict=True):
        exact = binomtest(y[each].sum(), each.sum()).proportion_ci(0.9) if each.any() else None
        assert ends == (exact and pytest.approx(tuple(exact)))
