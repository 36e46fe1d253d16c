"""The outlines of decision regions in the plane. Every point of one lies on the true boundary."""

from collections.abc import Callable

import numpy as np
from contourpy import contour_generator

from rocreport.stats.arrays import Floats, Ints, Mask, douglas_peucker
from rocreport.stats.solvers import bisect

NODES = 240


def outlines(decide: Callable[[Floats], Ints], corners: Floats) -> list[tuple[int, Floats]]:
    """Closed rings, each with its decision, in the box from `corners[0]` to `corners[1]`.

    A ring keeps its region to the left, so a hole runs the other way round.
    """
    low, step = corners[0], (corners[1] - corners[0]) / (NODES - 1)
    nodes = np.indices((NODES, NODES)).reshape(2, -1).T
    grid = np.pad(decide(low + nodes * step).reshape(NODES, NODES), 1, constant_values=-1)
    rings = [
        (decision, np.asarray(ring))
        for decision in np.unique(grid[grid >= 0]).tolist()
        for ring in contour_generator(z=decision == grid.T, line_type="Separate").lines(0.5)
    ]
    # A contour's point lies halfway between a node inside its region and one outside. Bisection between the
    # two moves it onto the true boundary.
    points = np.concatenate([ring for _, ring in rings])
    decisions = np.concatenate([np.full(len(ring), decision) for decision, ring in rings])
    below, above = np.floor(points + 0.25).astype(int), np.floor(points + 0.75).astype(int)
    ends = np.where((grid[tuple(below.T)] == decisions)[:, None], [below, above], [above, below])
    inside, outside = (ends - 1).clip(0, NODES - 1)
    points = bisect(lambda middle: (decide(low + middle * step) == decisions)[:, None], inside, outside, 8)
    pieces = np.split(points, np.cumsum([len(ring) for _, ring in rings])[:-1])
    return [(ring[0], low + _thinned(piece) * step) for ring, piece in zip(rings, pieces, strict=True)]


def _thinned(points: Floats) -> Floats:
    """The points that draw a path to within a twentieth of the grid's step."""
    path = points @ np.array([1, 1j])

    def distances(kept: Mask) -> Floats:
        span = (kept.cumsum() - 1).clip(max=kept.sum() - 2)
        chord, away = np.diff(path[kept])[span], path - path[kept][span]
        along = (away / np.where(chord, chord, 1)).real.clip(0, 1)
        return np.asarray(np.abs(away - along * chord))

    return points[douglas_peucker(distances, len(path), 0.05)]
