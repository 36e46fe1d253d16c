"""The test of weak calibration: that the intercept is 0 and the slope 1, both at once."""

import math
from dataclasses import dataclass
from enum import Enum
from functools import partial

import numpy as np
from scipy.special import chdtrc, expit, fdtrc

from rocreport.stats.arrays import Floats, Interval, dot
from rocreport.stats.cases import Cases, Influence
from rocreport.stats.counts import Counts
from rocreport.stats.fits import logistic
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
    CASE_CONTROL = (
        "As the weights differ only between the classes, calibration was tested without them, with "
        "the risks' odds scaled to the sample (Prentice and Pyke, 1979)."
    )
    WALD = (
        "Calibration was tested by one Wald test of intercept 0 and slope 1, with the covariance of "
        "their means and the degrees of freedom of Krishnamoorthy and Yu (2004)."
    )
    SPIEGELHALTER = "Where the slope has no estimate, calibration was tested by z (Spiegelhalter, 1986)."


@dataclass(frozen=True)
class Tested:
    p: float | None = None
    tests: tuple[Test, ...] = ()


def of_risks(cases: Cases) -> Tested:
    counts, sample = cases.counts, cases.sample
    if not (counts.total and sample.can_vary):
        return Tested()
    if sample.independent:
        return _of_independent(counts)
    if (sampled := _as_sampled(cases)) is not None:
        tested = _of_independent(sampled)
        return tested if tested.p is None else Tested(tested.p, (*tested.tests, Test.CASE_CONTROL))
    # Spiegelhalter's variance is that of independent rows, so a design has no test without the fit.
    return _rao_scott(cases, fit) if (fit := _fit(counts)) else Tested()


def _fit(counts: Counts) -> logistic.LogisticFit | None:
    """A risk that is the same for all cases has no slope, so only its intercept is tested."""
    return logistic.fit(counts, with_slope=len(counts.keys) > 1)


def _of_independent(counts: Counts) -> Tested:
    if (fit := _fit(counts)) is None:
        return _spiegelhalter(counts)
    return Tested(float(chdtrc(len(fit.covariance), _likelihood_ratio(counts, fit))), (Test.COX,))


def _as_sampled(cases: Cases) -> Counts | None:
    """The unweighted counts of a case-control sample, with the logits shifted to its prevalence.

    None unless each class has one weight. The few controls with high risks make most of a weighted
    test's variance there, which then rejects too often.
    """
    counts, sizes = cases.counts, (cases.n_positive, cases.n_negative)
    if cases.sample.has_clusters or cases.sample.censoring is not None or not counts.has_both:
        return None
    if not np.allclose(cases.effective_sizes, sizes, rtol=1e-9):
        return None
    positive, negative = counts.positives / sizes[0], counts.negatives / sizes[1]
    logits = counts.logits().clip(*logistic.logit_limits(counts)) + math.log(negative / positive)
    return Counts(
        -expit(logits), np.rint(counts.tp / positive), np.rint(counts.fp / negative), given_logits=logits
    )


def _likelihood_ratio(counts: Counts, fit: logistic.LogisticFit) -> float:
    return max(0.0, 2 * float(counts.sum_over(partial(_log_likelihood_gain, fit))))


def _log_likelihood_gain(fit: logistic.LogisticFit, stretch: Counts) -> float:
    """The log likelihood of the recalibrated risks, less that of the given ones."""
    given, (hits, others) = stretch.logits().clip(*fit.limits), stretch.amounts()
    fitted = fit.coefficients[0] + fit.coefficients[1] * given
    # log(1 + exp(x)) is max(x, 0) + log(1 + exp(-|x|)). Two calls of `np.logaddexp` take far longer.
    tails = np.log((1 + np.exp(-np.abs(fitted))) / (1 + np.exp(-np.abs(given))))
    return dot(hits, fitted - given) - dot(
        hits + others, np.maximum(fitted, 0) - np.maximum(given, 0) + tails
    )


def _rao_scott(cases: Cases, fit: logistic.LogisticFit) -> Tested:
    """The second-order correction, with p from the F distribution, as R's `regTermTest` can give it."""
    logits, steps = cases.counts.pooled().logits(), cases.counts.pooled_steps
    influences = (Influence(*fit.influence(logits, at), steps) for at in range(len(fit.covariance)))
    sandwich = covariance_of(list(map(cases.deviations, influences)), share_units=True)
    # The eigenvalues of this matrix are the generalised design effects.
    effects = np.linalg.solve(fit.covariance, sandwich)
    if not (total := float(np.trace(effects))) > 1e-12 * cases.counts.unit:  # What is left is rounding.
        return Tested()
    df, statistic = total**2 / float(np.trace(effects @ effects)), _likelihood_ratio(cases.counts, fit)
    return Tested(float(fdtrc(df, degrees_of_freedom(cases.sample), statistic / total)), (Test.RAO_SCOTT,))


def _spiegelhalter(counts: Counts) -> Tested:
    excess, variance = counts.sum_over(partial(_brier_excess, logistic.logit_limits(counts)))
    if not variance > 0:
        return Tested()
    return Tested(scales.two_sided_p(excess / math.sqrt(variance), math.inf), (Test.SPIEGELHALTER,))


def _brier_excess(limits: Interval, stretch: Counts) -> Floats:
    """The numerator of Spiegelhalter's z (observed less expected squared errors), and its variance."""
    logits, (hits, others) = stretch.logits().clip(*limits), stretch.amounts()
    p, q = expit(logits), expit(-logits)
    return np.array([dot(hits * q - others * p, q - p), dot(hits + others, p * q * (q - p) ** 2)])
