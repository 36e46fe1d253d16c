"""Upper bounds on the Bayes error of two classes."""

import math
from collections.abc import Callable, Sequence

from rocreport.stats.solvers import bisect


def error_bounds(cumulant: Callable[[float], float], priors: Sequence[float]) -> tuple[float, float]:
    """Bhattacharyya's bound and Chernoff's.

    `cumulant(s)` is the log of the integral of p(x | first)^s p(x | second)^(1 - s). Each s from 0 to 1 gives
    a bound: Bhattacharyya takes a half, and Chernoff the best, where the convex bound stops falling.
    """

    def log_bound(s: float) -> float:
        return cumulant(s) + s * math.log(priors[0]) + (1 - s) * math.log(priors[1])

    best = bisect(lambda s: log_bound(s * (1 - 1e-6)) > log_bound(s + 1e-6 * (1 - s)), 0.0, 1.0, 40)
    return math.exp(log_bound(0.5)), math.exp(min(log_bound(0.5), log_bound(best)))
