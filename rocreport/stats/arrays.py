"""Array types and the small numerical helpers that the statistics share."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import lru_cache
from itertools import pairwise
from statistics import NormalDist
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
# For each row, the index of its class or group, or -1.
Codes = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
# Whole numbers of rows, or sums of weights.
Amounts = NDArray[Any]
Interval = tuple[float, float]

Part = TypeVar("Part")
T = TypeVar("T")


@lru_cache(maxsize=16)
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


def looked_up(table: NDArray[Any], codes: Codes) -> NDArray[Any]:
    """`table[codes]`, in half the time and without a 64-bit copy of all the codes."""
    values = np.empty(len(codes), table.dtype)
    for at in blocks(len(codes)):
        table.take(codes[at], out=values[at], mode="wrap")
    return values


def in_threads(function: Callable[[Part], T], parts: Iterable[Part]) -> Iterator[T]:
    """Maps a function over parts in a thread pool. Results come in order, whatever the number of threads.

    Only a few parts are taken ahead, so that a large file can be read while its first blocks are parsed.
    """
    threads, pending = min(4, os.cpu_count() or 1), deque[Future[T]]()
    with ThreadPoolExecutor(threads) as pool:
        for part in parts:
            pending.append(pool.submit(function, part))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)


def dot(a: Amounts, b: Amounts) -> float:
    # Not BLAS, whose sum depends on its number of threads.
    return float(np.einsum("i,i", a, b))


def quantiles(values: Floats, cumulative: Amounts, shares: Floats, unit: float = 1) -> Floats:
    """Linear quantiles of sorted values, each repeated as the cumulative amounts say, in rows of `unit`."""
    position = shares * (float(cumulative[-1]) / unit - 1)
    # A product such as 0.3 * 10 must land on its row, not a hair to one side of it.
    near = 1e-11 if cumulative.dtype.kind == "f" else 1e-15
    position = np.where(np.isclose(position, position.round(), rtol=near, atol=0), position.round(), position)

    def value_of(row: Floats) -> Floats:
        # A middle on the very border of two values must not follow the rounding of summed weights.
        middle = ((row + 0.5) * unit * (1 + near)).astype(cumulative.dtype)
        return np.take(values, np.searchsorted(cumulative, middle, side="right"), mode="clip")

    low, high = value_of(np.floor(position)), value_of(np.ceil(position))
    # Weights need not come to a whole number of rows, but the top is the last value all the same.
    return np.where(shares < 1, low + (high - low) * (position - np.floor(position)), values[-1])


def mean_and_sd(values: Floats, weights: Amounts, rows: float | None = None) -> tuple[float, float]:
    """The sd divides by n - 1, and is exactly 0 for a constant. Sampling weights need `rows` to give n."""
    total = float(weights.sum())
    present = values[weights > 0]
    if present.min() == present.max():
        return float(present[0]), 0.0
    size = 2.0 ** int(np.floor(np.log2(np.abs(present).max())))  # Keeps the squares in range, exactly.
    scaled = values / size
    mean = float(np.sum(scaled * weights)) / total
    free = total - 1 if rows is None else total - total / rows
    return mean * size, float(np.sqrt(np.sum((scaled - mean) ** 2 * weights) / free)) * size


def clip_curve(x: Floats, y: Floats, low: float, high: float) -> tuple[Floats, Floats]:
    """The part of a curve with low <= x <= high, where x never decreases and may repeat."""
    first, last = np.searchsorted(x, low, side="right"), np.searchsorted(x, high, side="left")
    start = np.interp(low, x[first - 1 : first + 1], y[first - 1 : first + 1])
    end = np.interp(high, x[last - 1 : last + 1], y[last - 1 : last + 1])
    return np.r_[low, x[first:last], high], np.r_[start, y[first:last], end]


def area_within(fpr: Floats, se: Floats, axis: str, low: float, high: float) -> float:
    """The area under a ROC curve, over a range of "specificity" or of "sensitivity"."""
    x, y = clip_curve(*((se, 1 - fpr) if axis == "sensitivity" else (1 - fpr[::-1], se[::-1])), low, high)
    return float(np.trapezoid(y, x))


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


def douglas_peucker(distances: Callable[[Mask], Floats], length: int, tolerance: float) -> Mask:
    """Marks the points to keep. `distances` gives each point's distance from the line through those kept."""
    kept = np.zeros(length, bool)
    kept[[0, -1]] = True
    while (gaps := distances(kept) * ~kept).max() > tolerance:
        span = kept.cumsum() - 1
        widest = np.maximum.reduceat(gaps, np.flatnonzero(kept))[span]
        farthest = np.flatnonzero((gaps == widest) & (gaps > tolerance))
        kept[farthest[np.diff(span[farthest], prepend=-1) > 0]] = True
    return kept


def simplified(x: Floats, y: Floats, tolerance: float) -> Mask:
    """Marks enough points to draw a line within a vertical `tolerance`. `x` must not decrease."""
    x = x + np.linspace(0, 1e-7 * np.ptp(x), len(x))  # Makes a jump a steep slope.
    return douglas_peucker(lambda kept: np.abs(y - np.interp(x, x[kept], y[kept])), len(x), tolerance)


def upper_hull(x: Amounts, y: Amounts) -> Ints:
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
