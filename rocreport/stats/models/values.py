"""The values of one column, and the densities that can be fitted to them."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rocreport.stats.arrays import Floats, quantiles
from rocreport.stats.models.distributions import Normal
from rocreport.stats.models.kernels import Kernels


@dataclass(frozen=True, eq=False)
class Values:
    """Distinct ascending values with their weights. `size` is how many independent rows they are worth."""

    values: Floats
    weights: Floats
    size: float

    @classmethod
    def of(cls, values: Floats, weights: Floats, size: float | None = None) -> "Values":
        distinct, at = np.unique(values, return_inverse=True)
        summed = np.bincount(at, weights).astype(float)
        return cls(distinct[summed > 0], summed[summed > 0], float(weights.sum()) if size is None else size)

    @cached_property
    def normal(self) -> Normal:
        """The sd divides by n - 1, and is exactly 0 for a constant."""
        if len(self.values) == 1 or self.size <= 1:
            return Normal(float(self.values[0]), 0.0)
        unit = 2.0 ** math.floor(math.log2(np.abs(self.values).max()))  # Keeps the squares in range, exactly.
        scaled, total = self.values / unit, self.weights.sum()
        mean = float(scaled @ self.weights / total)
        variance = (scaled - mean) ** 2 @ self.weights / total * self.size / (self.size - 1)
        return Normal(mean * unit, math.sqrt(variance) * unit)

    @cached_property
    def quartiles(self) -> Floats:
        """Linear quantiles where weights count rows, and otherwise the least value to reach each share."""
        shares, cumulative = np.array([0.25, 0.5, 0.75]), self.weights.cumsum()
        if self.size == cumulative[-1]:
            return quantiles(self.values, cumulative.round().astype(np.int64), shares)
        return np.asarray(self.values[np.searchsorted(cumulative, shares * cumulative[-1] * (1 - 1e-12))])

    @property
    def bandwidth(self) -> float:
        """Silverman's rule of thumb. Where the quartiles coincide, the sd decides alone."""
        sd, spread = self.normal.sd, float(self.quartiles[2] - self.quartiles[0]) / 1.34
        return 0.9 * min(sd, spread or sd) * math.pow(self.size, -0.2)

    def kernels(self) -> Kernels:
        return Kernels.of(self.values, self.weights, self.bandwidth)
