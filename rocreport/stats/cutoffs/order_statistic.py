"""How often a cut-off that is chosen for a rate falls short of it on new cases (Tong, Feng and Li, 2018).

A cut-off that gets `hits` of a class's `size` cases right lies at an order statistic of their scores. Its
true rate then has a beta distribution, whatever that of the scores. Ties, and a cut-off that gets more of
them right at no cost, only raise the rate, so each chance here is an upper bound.
"""

import math
from bisect import bisect_left

from scipy.special import betainc


def shortfall_chance(target: float, hits: int, size: int) -> float:
    return float(betainc(float(hits), float(size - hits + 1), target)) if hits and target else 0.0


def assuring_hits(target: float, size: int, confidence: float) -> int | None:
    """The fewest hits that reach the target with this confidence; None if even all of them do not."""
    hits = bisect_left(
        range(size + 1), True, lo=1, key=lambda hits: shortfall_chance(target, hits, size) <= 1 - confidence
    )
    return hits if hits <= size else None


def cases_needed(target: float, confidence: float) -> int:
    """The least size at which getting all cases right assures a target under 1."""
    return math.ceil(math.log1p(-confidence) / math.log(target))
