"""How the width of an interval falls as a study grows, and the size at which it meets a target."""

import math
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from scipy.special import expit, logit

from rocreport.stats.arrays import Interval, critical_z
from rocreport.stats.intervals import classical, scales

# The largest study that is searched for.
MOST = 10**12


@dataclass(frozen=True)
class PlannedEstimate:
    """A measure's expected `value`, and its standard error `se` as a function of the study's size.

    The interval of one that `is_ratio` is symmetric on the log scale. A binomial rate has `trials`, the
    share of all cases that are in its denominator.
    """

    value: float
    se: Callable[[float], float]
    is_ratio: bool = False
    trials: float | None = None

    def width(self, size: float, confidence: float) -> float:
        """The full width of the Wald interval."""
        reach = critical_z(confidence) * self.se(size)
        if not self.is_ratio:
            return 2 * reach
        low, high = scales.transformed(self.value, reach, (0, math.inf))
        return high - low

    def interval(self, width: float) -> Interval:
        """The Wald interval that has this width."""
        centre = math.hypot(self.value, width / 2) if self.is_ratio else self.value
        return centre - width / 2, centre + width / 2

    def exact_width(self, size: float, confidence: float) -> float:
        """The width of a rate's Clopper-Pearson interval, at the expected counts."""
        assert self.trials
        trials = size * self.trials
        low, high = classical.clopper_pearson(self.value * trials, trials, confidence)
        return high - low


def least_size(width: Callable[[float, float], float], target: float, confidence: float) -> int:
    """The fewest cases whose interval is no wider than the target. Above MOST if there are none."""
    return 1 + bisect_left(range(1, MOST + 1), True, key=lambda size: width(size, confidence) <= target)


def scaled(value: float, se: float, size: float, trials: float | None = None) -> PlannedEstimate:
    """The precision of a measure whose standard error is `se` in `size` cases, and falls as 1 / √n."""
    return PlannedEstimate(value, lambda planned: se * math.sqrt(size / planned), trials=trials)


def rate(hits: float, trials: float) -> PlannedEstimate:
    """Buderer (1996). Both are shares of all cases: for sensitivity, the true positives and the positives."""
    value = hits / trials
    return scaled(value, math.sqrt(value * (1 - value) / trials), 1, trials)


def auc(area: float, prevalence: float) -> PlannedEstimate:
    """Newcombe's (2006) standard error, as Riley and others (2021) use it."""

    def se(size: float) -> float:
        shared = (size / 2 - 1) * ((1 - area) / (2 - area) + area / (1 + area))
        return math.sqrt(area * (1 - area) * (1 + shared) / (prevalence * (1 - prevalence))) / size

    return PlannedEstimate(area, se)


def observed_expected(prevalence: float) -> PlannedEstimate:
    """Riley and others (2021), for a ratio of 1. The expected events count as fixed."""
    return PlannedEstimate(1.0, lambda size: math.sqrt((1 - prevalence) / (size * prevalence)), is_ratio=True)


def slope(area: float, prevalence: float) -> PlannedEstimate:
    """Riley and others (2021), for a slope of 1: from the Fisher information of one case.

    A calibrated logit that is normal in each class has the variance d² in both, and the means
    logit(prevalence) ± d² / 2, where d = √2 Φ⁻¹(AUC).
    """
    distance = math.sqrt(2) * NormalDist().inv_cdf(area)
    # The trapezoid rule, which converges exponentially for a smooth integrand that vanishes at both ends.
    deviates, step = np.linspace(-15, 15, 1501, retstep=True)
    logits = logit(prevalence) + distance**2 / 2 + distance * deviates
    # Among all cases, risk × density equals prevalence × the density among positives.
    information = prevalence * expit(-logits) * np.exp(-(deviates**2) / 2) * step / math.sqrt(2 * math.pi)
    centred = deviates - np.average(deviates, weights=information)
    return scaled(1.0, 1 / (distance * math.sqrt(information @ centred**2)), 1)
