"""Array types and the small numerical helpers that the statistics share."""

from collections.abc import Iterator
from itertools import pairwise
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]
Interval = tuple[float, float]


def critical_z(confidence: float) -> float:
    return -NormalDist().inv_cdf((1 - confidence) / 2)


def ratio(top: float, bottom: float) -> float | None:
    """Division in which x/0 is infinite and 0/0 undefined."""
    if bottom == 0:
        return None if top == 0 else float("inf")
    return float(top / bottom)


def blocks(length: int, size: int = 1 << 15) -> Iterator[slice]:
    """Slices small enough for their temporaries to stay in the processor's cache."""
    return (slice(start, min(start + size, length)) for start in range(0, length, size))


def quantiles(values: Floats, cumulative: Ints, shares: Floats) -> Floats:
    """Linear quantiles of sorted values, each repeated as the cumulative counts say."""
    position = shares * float(cumulative[-1] - 1)
    # A product such as 0.3 * 10 must land on its row, not a hair to one side of it.
    position = np.where(
        np.isclose(position, position.round(), rtol=1e-15, atol=0), position.round(), position
    )
    low = values[np.searchsorted(cumulative, np.floor(position).astype(np.int64), side="right")]
    high = values[np.searchsorted(cumulative, np.ceil(position).astype(np.int64), side="right")]
    return np.asarray(low + (high - low) * (position - np.floor(position)))


def mean_and_sd(values: Floats, weights: Ints) -> tuple[float, float]:
    """The sd divides by n - 1, and is exactly 0 for a constant."""
    total = float(weights.sum())
    present = values[weights > 0]
    if present.min() == present.max():
        return float(present[0]), 0.0
    size = 2.0 ** int(np.floor(np.log2(np.abs(present).max())))  # Keeps the squares in range, exactly.
    scaled = values / size
    mean = float(np.sum(scaled * weights)) / total
    return mean * size, float(np.sqrt(np.sum((scaled - mean) ** 2 * weights) / (total - 1))) * size


def thin(x: Floats, y: Floats, columns: int = 240) -> Ints:
    """Indices that draw the same line: the first, last, lowest and highest point of each pixel column.

    `x` must not decrease.
    """
    if len(x) <= 2 * columns:
        return np.arange(len(x))
    edges = np.unique(np.r_[0, np.searchsorted(x, np.linspace(x[0], x[-1], columns + 1)[1:]), len(x)])
    kept = [
        (start, stop - 1, start + y[start:stop].argmin(), start + y[start:stop].argmax())
        for start, stop in pairwise(edges)
    ]
    return np.unique(kept)


def upper_hull(x: Ints, y: Ints) -> Ints:
    """Indices of the upper convex hull of a chain of points whose x and y never decrease."""
    kept = np.arange(len(x))
    # Whole-array passes drop most points; the scan below is exact and bounds the worst case.
    while len(kept) > 256:
        dx, dy = np.diff(x[kept]).astype(float), np.diff(y[kept]).astype(float)
        before, after = dy[:-1] * dx[1:], dy[1:] * dx[:-1]
        keep = np.r_[True, (before > after) | ((before == after) & (before > 2**53)), True]
        kept = kept[keep]
        if keep.mean() > 0.95:
            break
    hull: list[tuple[int, int, int]] = []
    for point in zip(x[kept].tolist(), y[kept].tolist(), kept.tolist(), strict=True):
        while len(hull) > 1:
            (ax, ay, _), (bx, by, _) = hull[-2:]
            if (by - ay) * (point[0] - bx) > (point[1] - by) * (bx - ax):
                break
            hull.pop()
        hull.append(point)
    return np.array([index for _, _, index in hull])
