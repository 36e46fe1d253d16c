"""The exact and established intervals, which hold for independent rows."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import betainc, betaincinv, expit

from rocreport.stats.arrays import Amounts, Floats, Interval, critical_z
from rocreport.stats.curve import Cells
from rocreport.stats.intervals.methods import Method
from rocreport.stats.measures.base import CellMeasure, Proportion, moved
from rocreport.stats.solvers import bisect

Classical = tuple[Interval, Method] | None


def exact_limits(hits: Amounts, sizes: Amounts, confidence: float) -> tuple[Floats, Floats]:
    """Clopper and Pearson's limits, for many shares at once."""
    tail, misses = (1 - confidence) / 2, sizes - hits
    low = betaincinv(np.where(hits > 0, hits, 1.0), misses + 1.0, tail)
    high = betaincinv(hits + 1.0, np.where(misses > 0, misses, 1.0), 1 - tail)
    return np.where(hits > 0, low, 0.0), np.where(misses > 0, high, 1.0)


def clopper_pearson(hits: float, size: float, confidence: float) -> Interval:
    low, high = exact_limits(np.asarray(hits), np.asarray(size), confidence)
    return float(low), float(high)


def newcombe(area: float, sizes: tuple[float, float], confidence: float) -> Interval:
    """The AUCs that a score test does not reject, with the variance of Newcombe's (2006) method 5."""

    def accepts(true: float) -> bool:
        shared = (sum(sizes) / 2 - 1) * ((1 - true) / (2 - true) + true / (1 + true))
        variance = true * (1 - true) * (1 + shared) / math.prod(sizes)
        return (area - true) ** 2 <= critical_z(confidence) ** 2 * variance

    return bisect(accepts, area, 0.0, 60), bisect(accepts, area, 1.0, 60)


def proportion(measure: Proportion, cells: Cells, confidence: float) -> Classical:
    """The exact interval. None where a stated prevalence reweights the cells, which are then not binomial."""
    if measure.prevalence is not None and not measure.within_classes:
        return None
    return clopper_pearson(*measure.parts(*cells), confidence), Method.EXACT


def accuracy(measure: Proportion, cells: Cells, confidence: float) -> Classical:
    """At a stated prevalence, accuracy is a weighted sum of sensitivity and specificity."""
    if (share := measure.prevalence) is None:
        return proportion(measure, cells, confidence)
    tp, fp, fn, tn = cells
    hits, sizes, weights = np.array([[tp, tn], [tp + fn, tn + fp], [share, 1 - share]])
    centre = float(np.sum(weights * hits / sizes))
    limits = exact_limits(hits, sizes, confidence)
    below, above = (math.hypot(*weights * (hits / sizes - end)) for end in limits)
    return (max(0.0, centre - below), min(1.0, centre + above)), Method.MOVER


def likelihood_ratio(_: CellMeasure, cells: Cells, confidence: float, *, positive: bool) -> Classical:
    """The log method's interval for LR+ if `positive`, or else LR−. None where it has no variance."""
    tp, fp, fn, tn = cells
    (a, b), of_a, of_b = (tp, fp) if positive else (fn, tn), tp + fn, fp + tn
    if a == 0 or b == 0 or (a == of_a and b == of_b):
        return None
    reach = math.exp(critical_z(confidence) * math.sqrt((of_a - a) / (a * of_a) + (of_b - b) / (b * of_b)))
    value = a * of_b / (b * of_a)
    return (value / reach, value * reach), Method.LOG_RATIO


def predictive_value(measure: Proportion, cells: Cells, confidence: float, *, positive: bool) -> Classical:
    """At a stated prevalence, the logit interval is the likelihood ratio's, shifted by the prior odds."""
    if (share := measure.prevalence) is None:
        return proportion(measure, cells, confidence)
    if (ratio := likelihood_ratio(measure, cells, confidence, positive=positive)) is None:
        return None
    low, high = (float(expit(math.log(end) + math.log(share) - math.log1p(-share))) for end in ratio[0])
    return (low, high) if positive else (1 - high, 1 - low), Method.PREDICTIVE


def empty_cells(measure: CellMeasure, cells: Cells) -> list[int]:
    """The empty cells that the measure depends on. They show no variance, though other samples fill them."""
    value, nudge = measure.of_cells(cells) or 0, 1e-3 * sum(cells)
    nudged = {at: measure.of_cells(moved(cells, at, nudge)) or 0 for at in range(4) if not cells[at]}
    return [at for at, other in nudged.items() if not math.isclose(other, value, rel_tol=1e-12)]


def variance_of_empty_cells(
    measure: CellMeasure, cells: Cells, sizes: tuple[float, float], confidence: float
) -> float:
    """The variance implied by moving each empty cell to its exact upper limit (Zou and Donner, 2008)."""
    variance = 0.0
    for at in empty_cells(measure, cells):
        other = (at + 2) % 4  # The class's other cell.
        amount = cells[other] * clopper_pearson(0, sizes[at % 2], confidence)[1]
        ends = measure.of_cells(cells), measure.of_cells(moved(moved(cells, at, amount), other, -amount))
        variance += float(np.diff(np.array(ends, float))[0] / critical_z(confidence)) ** 2
    return variance


def across_rates(
    measure: CellMeasure, cells: Cells, sizes: tuple[float, float], confidence: float
) -> Interval:
    """A measure's range over the ellipse whose half-axes reach the exact limits of both error rates.

    An empty cell shows no spread, but these limits still do. `sizes` are the classes' effective sizes.
    """
    tp, fp, fn, tn = cells
    angles = np.linspace(0, 2 * np.pi, 64, endpoint=False)
    around = []
    for hits, total, size, along in zip((tp, fp), (tp + fn, fp + tn), sizes, (np.cos, np.sin), strict=True):
        rate = hits / total if total else 0.0
        low, high = clopper_pearson(rate * size, size, confidence)
        moves = along(angles).round(12)
        around.append((rate + moves * np.where(moves > 0, high - rate, rate - low)).clip(0, 1).tolist())
    values = [
        measure.of_cells((se * (tp + fn), fpr * (fp + tn), (1 - se) * (tp + fn), (1 - fpr) * (fp + tn)))
        for se, fpr in zip(*around, strict=True)
    ]
    defined = [value for value in (*values, measure.of_cells(cells)) if value is not None]
    return min(defined), max(defined)


class Discordance(NamedTuple):
    """Of `size` cases, those that only the first of two tests gets right, and only the second."""

    first: int
    second: int
    size: int

    @property
    def difference(self) -> float:
        return (self.first - self.second) / self.size

    @property
    def se(self) -> float:
        squares = self.first + self.second - self.size * self.difference**2
        return math.sqrt(max(0.0, squares) / self.size / max(self.size - 1, 1))

    @property
    def p(self) -> float:
        """McNemar's exact two-sided p."""
        few, many = sorted((self.first, self.second))
        return min(1.0, 2 * float(betainc(float(many), float(few + 1), 0.5))) if many else 1.0

    def interval(self, confidence: float) -> Interval:
        """Tango's score interval: the differences that the score test does not reject."""
        accepts = partial(self._accepts, z=critical_z(confidence))
        return bisect(accepts, self.difference, -1.0, 60), bisect(accepts, self.difference, 1.0, 60)

    def _accepts(self, difference: float, z: float) -> bool:
        b, c, n = self
        linear = (2 * n - b + c) * difference - b - c
        root = math.sqrt(max(0.0, linear**2 + 8 * n * c * difference * (1 - difference)))
        variance = n * ((root - linear) / (2 * n) + difference * (1 - difference))
        return (b - c - n * difference) ** 2 <= z * z * variance
