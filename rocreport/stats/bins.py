"""Rules for the bins of a histogram. Values are distinct, finite and ascending, each with its count."""

import math
from dataclasses import dataclass

import numpy as np

from rocreport.base import limits
from rocreport.stats.arrays import Floats, Ints, mean_and_sd, quantiles


@dataclass(frozen=True)
class Binning:
    """`rule_width` is the rule's h, and `width` what is drawn. `fallback` says why Sturges stood in."""

    rule_width: float | None
    width: float
    edges: Floats
    fallback: str | None = None
    whole_numbers: bool = False


def rule_width(rule: str, values: Floats, weights: Ints) -> float:
    shrink = math.pow(weights.sum(), -1 / 3)
    if rule == "scott":
        return 3.5 * mean_and_sd(values, weights)[1] * shrink
    low, high = quantiles(values, weights.cumsum(), np.array([0.25, 0.75]))
    return float(2 * (high - low) * shrink)


def binning(rule: str | int, values: Floats, weights: Ints) -> Binning:
    low, high = float(values[0]), float(values[-1])
    sturges = (int(weights.sum()) - 1).bit_length() + 1
    fallback, h = None, None
    if isinstance(rule, int):
        count = rule
    elif rule == "sturges":
        count, h = sturges, (high - low) / sturges
    elif (h := rule_width(rule, values, weights)) == 0:
        count, fallback = sturges, "a width of zero"
    elif (high - low) / h > limits.BINS:
        count, fallback = sturges, f"more than {limits.BINS:,} bins"
    else:
        count = max(1, math.ceil((high - low) / h * (1 - 1e-14)))  # A whole quotient must not round up.
    if high == low:
        half = max(0.5, abs(low) * 1e-9)
        return Binning(h, 2 * half, np.array([low - half, low + half]), fallback)
    if (high - low) / count < 1 and np.array_equal(values, values.round()):
        return Binning(h, 1.0, np.arange(low - 0.5, high + 1), fallback, whole_numbers=True)
    return Binning(h, (high - low) / count, _edges(low, high, count), fallback)


def _edges(low: float, high: float, count: int) -> Floats:
    """Equal bins. An edge such as 0.30000000000000004 becomes 0.3, so that a value of 0.3 lies on it."""
    edges = np.linspace(low, high, count + 1)
    places = 14 - math.ceil(math.log10(max(abs(low), abs(high))))
    if (high - low) / count > 1000 * 10.0**-places:
        short = np.array([round(edge, places) for edge in edges.tolist()])
        edges[1:-1] = short[1:-1] + 0.0
    return edges


def tally(edges: Floats, values: Floats, weights: Ints) -> Ints:
    """Counts in bins [a, b), the last closed."""
    below: Ints = np.r_[0, weights.cumsum()]
    return np.asarray(np.diff(below[np.r_[np.searchsorted(values, edges[:-1]), len(values)]]))
