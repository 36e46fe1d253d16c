"""Intervals from a standard error, on a scale that keeps them inside a measure's bounds."""

import math

from scipy.special import expit, stdtr, stdtrit

from rocreport.stats.arrays import Interval, critical_z


def critical(confidence: float, df: float) -> float:
    return critical_z(confidence) if math.isinf(df) else float(-stdtrit(df, (1 - confidence) / 2))


def two_sided_p(statistic: float, df: float) -> float:
    if math.isinf(df):
        return math.erfc(abs(statistic) / math.sqrt(2))
    return float(2 * stdtr(df, -abs(statistic)))


def clipped(value: float, reach: float, bounds: Interval) -> Interval:
    return max(float(bounds[0]), value - reach), min(float(bounds[1]), value + reach)


def link(value: float, bounds: Interval) -> tuple[float, float]:
    """A value's logit between two finite bounds, or its log distance from one, and the derivative of that."""
    sides = [
        (side, abs(value - bound))
        for side, bound in zip((1, -1), bounds, strict=True)
        if math.isfinite(bound)
    ]
    if not sides:
        return value, 1.0
    return sum(side * math.log(gap) for side, gap in sides), sum(1 / gap for _, gap in sides)


def unlink(linked: float, bounds: Interval) -> float:
    """The inverse of `link`."""
    low, high = bounds
    if math.isfinite(low) and math.isfinite(high):
        return low + (high - low) * float(expit(linked))
    if math.isfinite(low):
        return low + math.exp(min(700, linked))
    return high - math.exp(min(700, -linked)) if math.isfinite(high) else linked


def transformed(value: float, reach: float, bounds: Interval) -> Interval:
    """A logit interval between two bounds, or a log interval from one. `reach` is in the value's units."""
    low, high = bounds
    if not low < value < high or (math.isinf(low) and math.isinf(high)):
        return clipped(value, reach, bounds)
    centre, slope = link(value, bounds)
    return unlink(centre - reach * slope, bounds), unlink(centre + reach * slope, bounds)
