"""The area under the ROC curve, and DeLong's intervals and tests (Biometrics 44, 1988)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rocreport.stats.arrays import Floats, Interval, Ints, critical_z
from rocreport.stats.counts import Counts


@dataclass(frozen=True)
class Area:
    value: float
    se: float | None

    def interval(self, confidence: float) -> Interval | None:
        if self.se is None:
            return None
        reach = critical_z(confidence) * self.se
        return max(0.0, self.value - reach), min(1.0, self.value + reach)


def _placements(counts: Counts) -> tuple[Floats, Floats]:
    """For a positive and a negative at each score: the share of the other class ranked as it should be."""
    tp, fp = counts.tp, counts.fp
    return 1 - (fp[1:] + fp[:-1]) / (2 * counts.negatives), (tp[1:] + tp[:-1]) / (2 * counts.positives)


def area(counts: Counts) -> Area:
    """Ties earn half credit. There is no standard error at 0 or 1, or with one member in a class."""
    counts = counts.corners
    tp, fp, positives, negatives = counts.tp, counts.fp, counts.positives, counts.negatives
    if fp[np.searchsorted(tp, positives)] == 0:
        return Area(1.0, None)
    if tp[np.searchsorted(fp, negatives)] == 0:
        return Area(0.0, None)
    hits, others = np.diff(tp).astype(float), np.diff(fp).astype(float)
    value = float(np.sum(others * (tp[1:] + tp[:-1]))) / (2 * positives * negatives)
    if min(positives, negatives) < 2:
        return Area(value, None)
    sides = zip((hits, others), _placements(counts), (positives, negatives), strict=True)
    return Area(
        value, math.sqrt(sum(np.sum(n * (at - value) ** 2) / (size * (size - 1)) for n, at, size in sides))
    )


def hand_till(scores: Sequence[Floats], classes: Ints, weights: Ints | None) -> float:
    """The mean AUC over ordered pairs of classes, each by the first one's score (Hand and Till, 2001)."""
    weight = np.ones(len(classes)) if weights is None else weights.astype(float)
    sizes = np.bincount(classes, weight)
    total = 0.0
    for index, score in enumerate(scores):
        counts = Counts.of(score, classes == index, weights).corners
        beaten = _placements(counts)[1][np.searchsorted(counts.keys, -score)]
        total += float(np.delete(np.bincount(classes, beaten * weight) / sizes, index).sum())
    return total / (len(scores) * (len(scores) - 1))
