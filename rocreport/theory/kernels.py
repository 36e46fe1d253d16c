"""Kernel density estimates, with a normal kernel."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp, ndtr

from rocreport.stats.arrays import Floats, blocks
from rocreport.theory.tabulated import Tabulated, tabulate

# More distinct values than this are shared out between the nearest points of a grid.
_MOST_KERNELS = 2000
_GRID_POINTS_IN_A_BANDWIDTH = 10


@dataclass(frozen=True, eq=False)
class Kernels:
    """Normals of one `width` at ascending `centres`, with `shares` that sum to 1."""

    centres: Floats
    shares: Floats
    width: float

    @classmethod
    def of(cls, values: Floats, weights: Floats, width: float) -> "Kernels":
        """The estimate for distinct ascending values and their weights."""
        if len(values) > _MOST_KERNELS:
            step = width / _GRID_POINTS_IN_A_BANDWIDTH
            origin = values[len(values) // 2]
            below, beyond = np.divmod((values - origin) / step, 1)
            points, at = np.unique(np.r_[below, below + 1], return_inverse=True)
            values = origin + points * step
            weights = np.bincount(at, np.r_[weights * (1 - beyond), weights * beyond]).astype(float)
        return cls(values[weights > 0], weights[weights > 0] / weights.sum(), width)

    def _near(self, x: Floats) -> slice:
        """The kernels that bear on some points: those within 10 widths, and always the nearest."""
        ends = np.searchsorted(self.centres, [x.min(), x.max()]) + np.array([-1, 0])
        low, high = self.centres[ends.clip(0, len(self.centres) - 1)]
        return slice(*np.searchsorted(self.centres, [low - 10 * self.width, high + 10 * self.width]))

    def logpdf(self, x: Floats) -> Floats:
        flat, logs = np.ravel(x), np.empty(np.size(x))
        for block in blocks(len(flat), 64):
            near = self._near(flat[block])
            z = (flat[block, None] - self.centres[near]) / self.width
            logs[block] = logsumexp(np.log(self.shares[near]) - z * z / 2, axis=1)
        return logs.reshape(np.shape(x)) - math.log(self.width * math.sqrt(2 * math.pi))

    def _logs(self, x: Floats) -> Floats:
        """The logs of the density and of both tails, as `tabulate` takes them."""
        tails = np.empty((2, len(x)))
        for block in blocks(len(x), 64):
            near = self._near(x[block])
            z = (x[block, None] - self.centres[near]) / self.width
            tails[0, block] = ndtr(z) @ self.shares[near] + self.shares[: near.start].sum()
            tails[1, block] = ndtr(-z) @ self.shares[near] + self.shares[near.stop :].sum()
        return np.array([[self.logpdf(x), *np.log(tails)]])

    def _draw(self, size: int, random_state: np.random.Generator) -> Floats:
        return random_state.normal(random_state.choice(self.centres, size, p=self.shares), self.width)

    def distribution(self) -> Tabulated:
        occupied = np.unique(((self.centres - self.centres[0]) / self.width).round())
        steps = np.r_[np.add.outer(occupied, np.arange(-8, 9)).ravel(), -30, occupied[-1] + 30]
        knots, values = tabulate(self._logs, np.unique(self.centres[0] + steps * self.width))
        return Tabulated(knots, values[0], self.logpdf, self._draw)
