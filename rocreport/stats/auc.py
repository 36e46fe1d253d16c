"""The area under the ROC curve, and DeLong's intervals and tests (Biometrics 44, 1988)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from rocreport.stats.arrays import Floats, Interval, Ints, Mask, critical_z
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


def clip_curve(x: Floats, y: Floats, low: float, high: float) -> tuple[Floats, Floats]:
    """The part of a curve with low <= x <= high, where x never decreases and may repeat."""
    first, last = np.searchsorted(x, low, side="right"), np.searchsorted(x, high, side="left")
    start = np.interp(low, x[first - 1 : first + 1], y[first - 1 : first + 1])
    end = np.interp(high, x[last - 1 : last + 1], y[last - 1 : last + 1])
    return np.r_[low, x[first:last], high], np.r_[start, y[first:last], end]


def partial_area(counts: Counts, axis: str, low: float, high: float) -> float:
    """The raw area over a range of specificity or of sensitivity."""
    corners = counts.corners
    sensitivity = corners.tp / corners.positives
    specificity = 1 - corners.fp / corners.negatives
    curve = (sensitivity, specificity) if axis == "sensitivity" else (specificity[::-1], sensitivity[::-1])
    x, y = clip_curve(*curve, low, high)
    return float(np.trapezoid(y, x))


def standardize_partial(value: float, low: float, high: float) -> float:
    """McClish's (1989) rescaling, under which chance is 0.5 and perfection 1."""
    chance = (high - low) * (1 - (low + high) / 2)
    return (1 + (value - chance) / (high - low - chance)) / 2


@dataclass(frozen=True)
class Difference:
    difference: float | None
    difference_ci: Interval | None = None
    z: float | None = None
    p: float | None = None


def _test(difference: float, variance: float | None, confidence: float) -> Difference:
    if variance is None:
        return Difference(difference)
    if variance == 0:
        return Difference(0.0, (0.0, 0.0), None, 1.0) if abs(difference) < 1e-14 else Difference(difference)
    se = math.sqrt(variance)
    reach, z = critical_z(confidence) * se, difference / se
    interval = max(-1.0, difference - reach), min(1.0, difference + reach)
    return Difference(difference, interval, z, math.erfc(abs(z) / math.sqrt(2)))


def unpaired(a: Area | None, b: Area | None, confidence: float) -> Difference:
    if a is None or b is None:
        return Difference(None)
    return _test(a.value - b.value, None if a.se is None or b.se is None else a.se**2 + b.se**2, confidence)


@dataclass(frozen=True)
class Paired:
    """The AUCs of several scores on the same rows, with their covariance."""

    areas: Floats
    covariance: Floats | None

    @classmethod
    def of(cls, scores: Sequence[Floats], positive: Mask, weights: Ints | None) -> "Paired":
        """Higher scores are positive, and both classes must be present."""
        sides = (positive, ~positive)
        placed = [np.empty((len(scores), int(side.sum()))) for side in sides]
        for index, score in enumerate(scores):
            counts = Counts.of(score, positive, weights).corners
            for side, rows, shares in zip(sides, placed, _placements(counts), strict=True):
                keys = -score[side]
                order = keys.argsort()  # Looking up in sorted order avoids a cache miss for each row.
                rows[index, order] = shares[np.searchsorted(counts.keys, keys[order])]
        covariance: Floats | None = np.zeros((len(scores), len(scores)))
        for side, rows in zip(sides, placed, strict=True):
            weight = np.ones(rows.shape[1]) if weights is None else weights[side].astype(float)
            size = weight.sum()
            areas = np.array([np.sum(row * weight) for row in rows]) / size
            rows -= areas[:, None]
            rows *= np.sqrt(weight)
            covariance = (
                None if covariance is None or size < 2 else covariance + rows @ rows.T / (size * (size - 1))
            )
        return cls(areas, covariance)

    def compare(self, a: int, b: int, confidence: float) -> Difference:
        variance = None
        if self.covariance is not None:
            own = self.covariance[a, a] + self.covariance[b, b]
            variance = float(own - 2 * self.covariance[a, b])
            variance = 0.0 if variance <= 1e-13 * own else variance  # What is left is rounding.
        return _test(float(self.areas[a] - self.areas[b]), variance, confidence)

    def overall(self) -> dict[str, float | None]:
        """The chi-square test that all the AUCs are equal, with the covariance's rank as df."""
        undefined: dict[str, float | None] = {"chi2": None, "df": None, "p": None}
        if self.covariance is None:
            return undefined
        contrast = np.diff(np.eye(len(self.areas)), axis=0)
        sizes, axes = np.linalg.eigh(contrast @ self.covariance @ contrast.T)
        real = sizes > 1e-12 * self.covariance.diagonal().max()
        gaps = axes.T @ (contrast @ self.areas)
        if not real.any():
            return {"chi2": 0.0, "df": 0, "p": 1.0} if np.abs(gaps).max() < 1e-14 else undefined
        chi2, df = float(np.sum(gaps[real] ** 2 / sizes[real])), int(real.sum())
        return {"chi2": chi2, "df": df, "p": float(chdtrc(df, chi2))}


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Holm's (1979) adjustment across the tests that could be made."""
    ranked = sorted((p, index) for index, p in enumerate(p_values) if p is not None)
    adjusted: list[float | None] = [None] * len(p_values)
    floor = 0.0
    for rank, (p, index) in enumerate(ranked):
        adjusted[index] = floor = min(1.0, max(floor, p * (len(ranked) - rank)))
    return adjusted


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
