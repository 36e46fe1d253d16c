"""Rules for the bins of a histogram."""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from rocreport.base import limits
from rocreport.stats.arrays import Amounts, Floats
from rocreport.theory.values import Values


@dataclass(frozen=True)
class Binning:
    """`rule_width` is the rule's h, and `width` what is drawn. `fallback` says why Sturges stood in."""

    rule_width: float | None
    width: float
    edges: Floats
    fallback: str | None = None
    whole_numbers: bool = False


def rule_width(rule: str, column: Values) -> float:
    shrink = math.pow(column.worth, -1 / 3)
    if rule == "scott":
        return 3.5 * column.normal.sd * shrink
    return float(2 * (column.quartiles[2] - column.quartiles[0]) * shrink)


def binning(rule: str | int, column: Values) -> Binning:
    """Equal bins from the least value to the greatest, by a rule's name or by their number."""
    low, high = float(column.values[0]), float(column.values[-1])
    sturges = (round(column.worth) - 1).bit_length() + 1
    fallback, h = None, None
    if isinstance(rule, int):
        count = rule
    elif rule == "sturges":
        count, h = sturges, (high - low) / sturges
    elif (h := rule_width(rule, column)) == 0:
        count, fallback = sturges, "a width of zero"
    elif (high - low) / h > limits.BINS:
        count, fallback = sturges, f"more than {limits.BINS:,} bins"
    else:
        count = max(1, math.ceil((high - low) / h * (1 - 1e-14)))  # A whole quotient must not round up.
    if not _are_apart(low, high, (high - low) / count):
        half = max(0.5, abs(low) * 1e-9)
        return Binning(h, 2 * half, np.array([low - half, low + half]), fallback)
    if (high - low) / count < 1 and np.array_equal(column.values, column.values.round()):
        return Binning(h, 1.0, np.arange(low - 0.5, high + 1), fallback, whole_numbers=True)
    return Binning(h, (high - low) / count, _edges(low, high, count), fallback)


def _are_apart(low: float, high: float, width: float) -> bool:
    """Whether floats can tell edges at this distance from each other."""
    return width > max(4 * math.ulp(max(abs(low), abs(high))), 1e-300)


def of_width(width: float, column: Values) -> Binning | None:
    """Edges on the multiples of a width, as it was typed. None if that takes too many bins."""
    low, high = float(column.values[0]), float(column.values[-1])
    step = Fraction(repr(width))
    first = math.floor(Fraction(repr(low)) / step)
    last = max(first + 1, math.ceil(Fraction(repr(high)) / step))
    if last - first > limits.BINS or not _are_apart(low, high, width):
        return None
    return Binning(width, width, np.array([float(at * step) for at in range(first, last + 1)]))


def _edges(low: float, high: float, count: int) -> Floats:
    """Equal bins. An edge such as 0.30000000000000004 becomes 0.3, so that a value of 0.3 lies on it."""
    edges = np.linspace(low, high, count + 1)
    places = 14 - math.ceil(math.log10(max(abs(low), abs(high))))
    if (high - low) / count > 1000 * 10.0**-places:
        short = np.array([round(edge, places) for edge in edges.tolist()])
        edges[1:-1] = short[1:-1] + 0.0
    return edges


def tally(edges: Floats, column: Values, sign: int = 1) -> Amounts:
    """Counts or sums of weights in bins [a, b), the last one closed.

    With a `sign` of -1 the bins are (a, b], so that a value on an edge is on the side that a cut-off flags.
    """
    places = np.searchsorted(edges[1:-1], column.values, side="right" if sign > 0 else "left")
    return np.bincount(places, column.weights, len(edges) - 1).astype(column.weights.dtype)
