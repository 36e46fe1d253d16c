"""Differences whose intervals keep the skew of the two estimates' own (MOVER; Zou and Donner, 2008)."""

import math
from contextlib import suppress

from scipy.special import ndtr

from rocreport.stats.arrays import Interval
from rocreport.stats.intervals.estimator import Estimator
from rocreport.stats.intervals.gaps import reach
from rocreport.stats.intervals.joint import Difference
from rocreport.stats.intervals.methods import Measured
from rocreport.stats.subjects import AnySubject

# Beyond this deviate, a confidence level can no longer be told from 1 with any precision.
_MOST_Z = 7.0


class _NoInterval(Exception):
    """One of the estimates has no interval."""


def _limits(a: Measured, b: Measured, correlation: float = 0) -> Interval:
    if a.value is None or b.value is None or not (a.interval and b.interval):
        raise _NoInterval
    below = reach(a.value - a.interval[0], b.interval[1] - b.value, correlation)
    above = reach(a.interval[1] - a.value, b.value - b.interval[0], correlation)
    return a.value - b.value - float(below), a.value - b.value + float(above)


def extended(wald: Difference, a: Measured, b: Measured) -> Interval | None:
    """Wald's interval for a paired a − b, which alone is too narrow near a bound and over small classes."""
    if not (wald.difference_ci and wald.difference_se):
        return None  # Two models that agree on these rows need not agree on all.
    of_a, of_b = a.se or 0, b.se or 0
    covariance = (of_a**2 + of_b**2 - wald.difference_se**2) / 2
    with suppress(_NoInterval):
        low, high = _limits(a, b, min(1, max(-1, covariance / (of_a * of_b))) if of_a * of_b else 0)
        return min(low, wald.difference_ci[0]), max(high, wald.difference_ci[1])
    return wald.difference_ci


def unpaired(estimator: Estimator, a: AnySubject, b: AnySubject) -> Difference:
    """Of independent samples, each under any design. A Wald interval covers too seldom if one is small.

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
