"""The uncertainty of a mean cost. Most samples miss the rare large amounts, and so show too little variance.

Fay and Feuer (1997) allow for that with one more case, of the greatest weight.
"""

import math
from typing import cast

from scipy.special import gammaincinv, ndtr

from rocreport.stats.arrays import Interval
from rocreport.stats.intervals import jackknife, scales
from rocreport.stats.intervals.methods import Measured, Method
from rocreport.stats.measures.expected_cost import MeanCost
from rocreport.stats.subjects import Subject


def gamma_limits(mean: float, variance: float, dearest: float, tail: float) -> Interval:
    def quantile(mean: float, variance: float, share: float) -> float:
        return float(gammaincinv(mean * mean / variance, share)) * variance / mean if variance else mean

    return quantile(mean, variance, tail), quantile(mean + dearest, variance + dearest**2, 1 - tail)


def estimate(subject: Subject, value: float, confidence: float) -> Measured:
    if not subject.can_vary:
        return Measured(value)
    measure, cases = cast(MeanCost, subject.measure), subject.cases
    variance, dearest = cases.variance(measure.influence(cases.counts)), measure.dearest
    se, freedom = math.sqrt(variance), jackknife.degrees_of_freedom(cases.sample)
    if cases.sample.has_clusters:
        variance = jackknife.variance(subject)
    critical = scales.critical(confidence, freedom)
    if measure.bounds[0] < 0:  # With gains it is no sum of positive terms.
        limits = scales.clipped(value, critical * math.sqrt(variance + dearest**2), measure.bounds)
        return Measured(value, se, limits, Method.ADDED_CASE, freedom)
    limits = gamma_limits(value, variance, dearest, max(1e-15, float(ndtr(-critical))))
    return Measured(value, se, limits, Method.GAMMA, freedom)
