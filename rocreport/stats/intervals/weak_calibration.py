"""The test of weak calibration: that the intercept is 0 and the slope 1, both at once."""

import math
from dataclasses import dataclass
from enum import Enum
from functools import partial

import numpy as np
from scipy.special import chdtrc, expit, fdtrc

from rocreport.stats import logistic
from rocreport.stats.arrays import Floats, Interval, dot
from rocreport.stats.cases import Cases, Influence
from rocreport.stats.counts import Counts
from rocreport.stats.intervals import scales
from rocreport.stats.intervals.jackknife import degrees_of_freedom
from rocreport.stats.intervals.joint import covariance_of


class Test(Enum):
    """Each value is a sentence of the methods text."""

    COX = "Calibration was tested by the likelihood ratio of intercept 0 and slope 1 together (Cox, 1958)."
    RAO_SCOTT = (
        "Calibration was tested by the likelihood ratio of intercept 0 and slope 1 together (Cox, 1958), "
        "with Rao and Scott's correction for the design (Lumley and Scott, 2014)."
    )
    SPIEGELHALTER = "Where the slope has no estimate, calibration was tested by z (Spiegelhalter, 1986)."


@dataclass(frozen=True)
class Tested:
    p: float | None = None
    test: Test | None = None


def of_risks(cases: Cases) -> Tested:
    """A risk that is the same for all cases has no slope, so only its intercept is tested."""
    counts, sample = cases.counts, cases.sample
    if not (counts.total and sample.can_vary):
        return Tested()
    if (fit := logistic.fit(counts, with_slope=len(counts.keys) > 1)) is None:
        # Spiegelhalter's variance is that of independent rows, and a design's own needs the fit.
        return _spiegelhalter(counts) if sample.independent else Tested()
    statistic = max(0.0, 2 * float(counts.sum_over(partial(_log_likelihood_gain, fit))))
    if sample.independent:
        return Tested(float(chdtrc(len(fit.covariance), statistic)), Test.COX)
    return _rao_scott(cases, fit, statistic)


def _log_likelihood_gain(fit: logistic.LogisticFit, stretch: Counts) -> float:
    """Of the fitted risks over the given ones."""
    given, (hits, others) = stretch.logits().clip(*fit.limits), stretch.amounts()
    fitted = fit.coefficients[0] + fit.coefficients[1] * given
    return dot(hits, fitted - given) - dot(hits + others, _softplus(fitted) - _softplus(given))


def _softplus(x: Floats) -> Floats:
    """log(1 + exp(x)), which `np.logaddexp` takes several times as long for."""
    return np.asarray(np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x))))


def _rao_scott(cases: Cases, fit: logistic.LogisticFit, statistic: float) -> Tested:
    """The second-order correction, with p from the F distribution, as R's `regTermTest` can give it."""
    logits, steps = cases.counts.pooled().logits(), cases.counts.pooled_steps
    influences = (Influence(*fit.influence(logits, at), steps) for at in range(len(fit.covariance)))
    sandwich = covariance_of(list(map(cases.deviations, influences)), share_units=True)
    # The eigenvalues of this matrix are the generalised design effects.
    effects = np.linalg.solve(fit.covariance, sandwich)
    if not (total := float(np.trace(effects))) > 1e-12 * cases.counts.unit:  # What is left is rounding.
        return Tested()
    df = total**2 / float(np.trace(effects @ effects))
    return Tested(float(fdtrc(df, degrees_of_freedom(cases.sample), statistic / total)), Test.RAO_SCOTT)


def _spiegelhalter(counts: Counts) -> Tested:
    excess, variance = counts.sum_over(partial(_brier_excess, logistic.logit_limits(counts)))
    if not variance > 0:
        return Tested()
    return Tested(scales.two_sided_p(excess / math.sqrt(variance), math.inf), Test.SPIEGELHALTER)


def _brier_excess(limits: Interval, stretch: Counts) -> Floats:
    """How far the squared errors exceed those that right risks would have, and the variance of that."""
    logits, (hits, others) = stretch.logits().clip(*limits), stretch.amounts()
    p, q = expit(logits), expit(-logits)
    return np.array([dot(hits * q - others * p, q - p), dot(hits + others, p * q * (q - p) ** 2)])
