"""Intervals for a calibration curve, for its mean distance from the risk, and for the uncertainty."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from rocreport.stats.arrays import Floats, Interval
from rocreport.stats.cases import Cases, Influence
from rocreport.stats.fits.calibration import Bins, Fitted
from rocreport.stats.fits.spline import Spline
from rocreport.stats.intervals import repeats, scales
from rocreport.stats.intervals.bins import bin_variances
from rocreport.stats.intervals.joint import covariance_of
from rocreport.stats.measures.distance import pull_of_amounts

# Errors are simulated so many times, at so many quantiles of the risk, around so many true distances.
_DRAWS, _POINTS, _CANDIDATES = 400, 25, 11


def _of_coefficients(spline: Spline, cases: Cases) -> Floats:
    """The covariance matrix of the spline's coefficients."""

    def sandwich() -> Floats:
        influences = map(spline.influence_on, np.eye(spline.basis.size))
        return covariance_of(list(map(cases.deviations, influences)), share_units=True)

    return spline.covariance if cases.sample.independent else cases.counts.remember("sandwich", sandwich)


def band(spline: Spline, cases: Cases, risks: Floats, confidence: float) -> tuple[Floats, Floats, Floats]:
    """The smooth curve at these risks, and its pointwise limits. They are NaN without a variance."""
    terms = spline.basis(logit(risks))
    centre = terms @ spline.coefficients
    if cases.sample.repeats > 1:
        influences = map(spline.influence_on, np.eye(spline.basis.size))
        variance, critical = repeats.Stacked(cases, confidence).pointwise(influences, terms)
    else:
        variance = np.einsum("ij,jk,ik->i", terms, _of_coefficients(spline, cases), terms)
        critical = np.array(scales.critical(confidence, cases.sample.degrees_of_freedom))
    reach = critical * np.sqrt(variance.clip(0))
    return expit(centre), expit(centre - reach), expit(centre + reach)


@lru_cache(16)
def _normals(seed: int, columns: int) -> Floats:
    half = np.random.default_rng(seed).standard_normal((_DRAWS // 2, columns))
    if columns < _DRAWS // 4:  # Making the covariance exactly the identity lets few draws suffice.
        half = np.linalg.qr(half)[0] * math.sqrt(len(half))
    return np.vstack([half, -half])


def _root(covariance: Floats) -> Floats:
    sizes, axes = np.linalg.eigh(covariance)
    return np.asarray(axes * np.sqrt(sizes.clip(0)) @ axes.T)


class Errors(NamedTuple):
    """Observed less predicted risks, their shares of the cases, simulated errors, and spare normal draws."""

    gaps: Floats
    shares: Floats
    simulated: Floats
    normals: Floats


def errors_of_spline(fit: Spline, cases: Cases, seed: int) -> Errors:
    gaps, shares = fit.observed - fit.predicted, fit.amounts / cases.counts.total
    at = np.searchsorted(shares.cumsum(), (np.arange(_POINTS) + 0.5) / _POINTS + 1e-9)
    normals = _normals(seed, fit.basis.size + 1)
    simulated = normals[:, 1:] @ _root(_of_coefficients(fit, cases)) @ fit.slopes[at].T
    return Errors(gaps[at], np.full(_POINTS, 1 / _POINTS), simulated, normals[:, 0])


def errors_of_bins(fit: Bins, cases: Cases, seed: int) -> Errors:
    gaps, shares = fit.observed - fit.predicted, fit.amounts / cases.counts.total
    observed, covariance = bin_variances(fit, cases)
    # A bin without positives shows no variance, but would have some if its predicted risk were right.
    expected = fit.predicted * (1 - fit.predicted) * cases.counts.unit / np.where(shares, fit.amounts, 1)
    variance = np.where(observed > 0, observed, expected)
    normals = _normals(seed, len(gaps) + 1)
    if covariance is None:
        return Errors(gaps, shares, normals[:, 1:] * np.sqrt(variance), normals[:, 0])
    simulated = normals[:, 1:] @ _root(covariance + np.diag(variance - observed))
    return Errors(gaps, shares, simulated, normals[:, 0])


def of_distance(
    fit: Fitted, fit_errors: Errors, cases: Cases, value: float, se: float, critical: float
) -> Interval:
    """Inverts a test, by simulating the fit's errors around true gaps shaped like the observed ones."""
    gaps, shares, errors, normal = fit_errors
    if (observed := float(np.abs(gaps) @ shares)) < 1e-12:
        shape, observed = np.ones(len(gaps)), 0.0
    else:
        shape = gaps / observed
    by_amount = pull_of_amounts(fit)
    # Other rows would also have had other risks, which matters in proportion to the distance.
    mix = math.sqrt(cases.variance(Influence(by_amount, by_amount, fit.steps))) / (observed or 1)
    alone = np.abs(errors) @ shares
    reach = alone.mean() + critical * (1.5 * alone.std() + 2 * mix * observed)
    truths = np.linspace(max(0, observed - reach), observed + reach, _CANDIDATES)
    drawn = np.abs(truths[:, None, None] * shape + errors) @ shares + np.outer(truths * mix, normal)
    mean, sd = drawn.mean(axis=1), drawn.std(axis=1)
    # Near zero a distance has a long upper tail, which Cornish and Fisher's term for skew allows for.
    skew = ((drawn.T - mean) ** 3).mean(axis=0) / np.where(sd > 0, sd, 1) ** 2
    upper, lower = mean + critical * sd + (critical**2 - 1) / 6 * skew, mean - critical * sd
    low, high = (float(np.interp(observed, np.maximum.accumulate(end), truths)) for end in (upper, lower))
    low, high = (low * value / observed, high * value / observed) if observed else (0.0, value + reach)
    # The true gaps may be smoother than the observed ones, and then chance adds less to the distance.
    return low, min(1.0, max(high, value + critical * se))


def of_uncertainty(cases: Cases, critical: float) -> Interval:
    """The range of p (1 - p) over the logit interval of the prevalence p."""
    counts, share = cases.counts, cases.counts.prevalence
    influence = Influence(np.array([1 - share]), np.array([-share]), np.array([0, len(counts.keys)]))
    reach = critical * math.sqrt(cases.variance(influence)) / counts.total
    low, high = scales.transformed(share, reach, (0, 1))
    least, most = sorted(end * (1 - end) for end in (low, high))
    return least, 0.25 if low < 0.5 < high else most
