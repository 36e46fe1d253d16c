"""The outlines of decision regions in the plane. Every point of one lies on the true boundary."""

from collections.abc import Callable

import numpy as np

from rocreport.stats.arrays import Floats, Ints

NODES = 240
# Each is the one before it, turned a quarter to the left.
_STEPS = ((1, 0), (0, 1), (-1, 0), (0, -1))

# A node of the grid, and the step from it to a neighbour with another decision.
_Edge = tuple[int, int, int]


def outlines(decide: Callable[[Floats], Ints], corners: Floats) -> list[tuple[int, Floats]]:
    """Closed rings, each with its decision, in the box from `corners[0]` to `corners[1]`.

    A ring keeps its region to the left, so a hole runs the other way round.
    """
    low, step = corners[0], (corners[1] - corners[0]) / (NODES - 1)
    nodes = np.indices((NODES, NODES)).reshape(2, -1).T
    grid = np.pad(decide(low + nodes * step).reshape(NODES, NODES), 1, constant_values=-1)
    rings = _rings(grid)
    edges = np.concatenate(rings)
    own, inside = grid[edges[:, 0], edges[:, 1]], edges[:, :2] - 1.0
    outside = (inside + np.array(_STEPS)[edges[:, 2]]).clip(0, NODES - 1)
    for _ in range(8):
        middle = (inside + outside) / 2
        same = (decide(low + middle * step) == own)[:, None]
        inside, outside = np.where(same, middle, inside), np.where(same, outside, middle)
    pieces = np.split((inside + outside) / 2, np.cumsum([len(each) for each in rings])[:-1])
    return [
        (int(grid[ring[0][0], ring[0][1]]), low + _thinned(np.r_[piece, piece[:1]]) * step)
        for ring, piece in zip(rings, pieces, strict=True)
    ]


def _rings(grid: Ints) -> list[list[_Edge]]:
    """Walks along the edges between unlike nodes, until each has been passed."""
    waiting = {
        (i, j, turn): None
        for turn, (di, dj) in enumerate(_STEPS)
        for i, j in np.argwhere((grid >= 0) & (grid != np.roll(grid, (-di, -dj), (0, 1)))).tolist()
    }
    cells, rings = grid.tolist(), []
    while waiting:
        ring = [waiting.popitem()[0]]
        while (edge := _next(cells, *ring[-1])) in waiting:
            del waiting[edge]
            ring.append(edge)
        rings.append(ring)
    return rings


def _next(cells: list[list[int]], i: int, j: int, turn: int) -> _Edge:
    (out_i, out_j), (on_i, on_j) = _STEPS[turn], _STEPS[(turn + 1) % 4]
    if cells[i + on_i][j + on_j] != cells[i][j]:
        return i, j, (turn + 1) % 4
    if cells[i + on_i + out_i][j + on_j + out_j] != cells[i][j]:
        return i + on_i, j + on_j, turn
    return i + on_i + out_i, j + on_j + out_j, (turn + 3) % 4


def _thinned(points: Floats, tolerance: float = 0.05) -> Floats:
    """Douglas and Peucker's way: keeps the points that lie over `tolerance` from the line without them."""
    kept, spans = {0, len(points) - 1}, [(0, len(points) - 1)]
    while spans:
        first, last = spans.pop()
        chord, away = points[last] - points[first], points[first:last] - points[first]
        along = (away @ chord / (chord @ chord or 1)).clip(0, 1)
        distances = np.hypot(*(away - np.outer(along, chord)).T)
        if distances.max() > tolerance:
            kept.add(farthest := first + int(distances.argmax()))
            spans += [(first, farthest), (farthest, last)]
    return points[sorted(kept)]
