"""Upper bounds on the Bayes error of two classes."""

import math
from collections.abc import Callable, Sequence


def error_bounds(cumulant: Callable[[float], float], priors: Sequence[float]) -> tuple[float, float]:
    """Bhattacharyya's bound and Chernoff's.

    `cumulant(s)` is the log of the integral of p(x | first)^s p(x | second)^(1 - s). Each s from 0 to 1 gives
    a bound: Bhattacharyya takes a half, and Chernoff the best, found here by ternary search.
    """

    def log_bound(s: float) -> float:
        return cumulant(s) + s * math.log(priors[0]) + (1 - s) * math.log(priors[1])

    low, high = 0.0, 1.0
    for _ in range(50):
        left, right = low + (high - low) / 3, high - (high - low) / 3
        low, high = (low, right) if log_bound(left) < log_bound(right) else (left, high)
    return math.exp(log_bound(0.5)), math.exp(min(log_bound(0.5), log_bound((low + high) / 2)))
