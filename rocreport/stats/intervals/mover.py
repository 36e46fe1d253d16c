"""Intervals for means and differences that keep their terms' skew (MOVER; Zou and Donner, 2008)."""

import math
from contextlib import suppress

import numpy as np
from scipy.special import ndtr

from rocreport.stats.arrays import Floats, Interval
from rocreport.stats.intervals.estimator import Estimator
from rocreport.stats.intervals.gaps import reach
from rocreport.stats.intervals.joint import Difference
from rocreport.stats.intervals.methods import Measured, Method
from rocreport.stats.subjects import AnySubject

# Beyond this deviate, a confidence level can no longer be told from 1 with any precision.
_MOST_Z = 7.0


def with_mover(mean: Measured, limits: Floats, bounds: Interval = (0, 1)) -> Measured:
    """Widens a mean's interval to MOVER's. `limits` has its terms' estimates, lower limits and upper limits.

    MOVER alone would ignore clusters, and its upper limit is too low where many classes are nearly always
    right. So the wider of the two limits is kept on each side.
    """
    assert mean.value is not None
    below, above = np.linalg.norm(limits[1:] - limits[0], axis=1) / limits.shape[1]
    low, high = np.clip([mean.value - below, mean.value + above], *bounds).tolist()
    return mean.spanning((low, high), Method.MOVER)


class _NoInterval(Exception):
    """One of the estimates has no interval."""


def _limits(a: Measured, b: Measured, correlation: float = 0) -> Interval:
    if a.value is None or b.value is None or not (a.interval and b.interval):
        raise _NoInterval
    below = reach(a.value - a.interval[0], b.interval[1] - b.value, correlation)
    above = reach(a.interval[1] - a.value, b.value - b.interval[0], correlation)
    return a.value - b.value - float(below), a.value - b.value + float(above)


def extended(wald: Difference, a: Measured, b: Measured) -> Interval | None:
    """Widens Wald's interval for a paired a − b to MOVER's: it is too narrow near bounds or small classes."""
    if not (wald.difference_ci and wald.difference_se):
        return None  # Two models that agree on these rows need not agree on all.
    of_a, of_b = a.se or 0, b.se or 0
    covariance = (of_a**2 + of_b**2 - wald.difference_se**2) / 2
    with suppress(_NoInterval):
        low, high = _limits(a, b, min(1, max(-1, covariance / (of_a * of_b))) if of_a * of_b else 0)
        return min(low, wald.difference_ci[0]), max(high, wald.difference_ci[1])
    return wald.difference_ci


def unpaired(estimator: Estimator, a: AnySubject, b: AnySubject) -> Difference:
    """a − b for independent samples under any design. Wald's interval covers too seldom if one is small.

    The p-value is the level at which the interval just reaches 0, so the two always agree.
    """
    from scipy.optimize import brentq  # Slow to import, and few reports need it.

    if a.value is None or b.value is None:
        return Difference(None)
    gap = a.value - b.value

    def interval(confidence: float) -> Interval:
        at_level = Estimator(confidence, estimator.resampler, estimator.logit_auc)
        return _limits(at_level.once(a), at_level.once(b))

    def clearance(z: float) -> float:
        """How far the interval at a normal deviate stays from 0."""
        low, high = interval(float(2 * ndtr(z) - 1)) if z else (gap, gap)
        return low if gap > 0 else -high

    with suppress(_NoInterval):
        z = _MOST_Z if clearance(_MOST_Z) > 0 else brentq(clearance, 0, _MOST_Z, xtol=1e-9)
        se = math.hypot(estimator.of(a).se or 0, estimator.of(b).se or 0)
        return Difference(gap, se, interval(estimator.confidence), math.copysign(z, gap), float(2 * ndtr(-z)))
    return Difference(gap)
