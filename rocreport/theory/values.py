"""The values of one column, and the densities that can be fitted to them."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rocreport.stats.arrays import Amounts, Floats, Mask, mean_and_sd, quantiles
from rocreport.stats.design import Sample
from rocreport.theory.distributions import Normal
from rocreport.theory.kernels import Kernels


@dataclass(frozen=True, eq=False)
class Values:
    """Distinct ascending values, with their counts or sums of sampling weights.

    `size` is the number of cases, and `worth` Kish's effective size, which sampling weights make smaller.
    """

    values: Floats
    weights: Amounts
    size: int
    worth: float

    @classmethod
    def of(cls, column: Floats, used: Mask, sample: Sample) -> "Values":
        """From the rows of a sample that are `used`."""
        if sample.weights is None:
            values, counts = np.unique(column[used], return_counts=True)
            return cls(values, counts, int(counts.sum()), float(counts.sum()))
        values, at = np.unique(column[used], return_inverse=True)
        weights = np.bincount(at, sample.weights[used]).astype(sample.weights.dtype)
        size = sample.count(used)
        worth = size if sample.design.weight is None else sample.effective_size(used, by_cluster=False)
        return cls(values, weights, size, worth)

    @cached_property
    def normal(self) -> Normal:
        """The fitted normal. Its sd divides by n - 1, and is exactly 0 for a constant."""
        return Normal(*mean_and_sd(self.values, self.weights, self.size))

    @cached_property
    def quartiles(self) -> Floats:
        cumulative = self.weights.cumsum()
        return quantiles(self.values, cumulative, np.array([0.25, 0.5, 0.75]), cumulative[-1] / self.size)

    @property
    def has_spread(self) -> bool:
        return self.size > 0 and self.normal.sd > max(1e-12 * abs(self.normal.mean), 1e-100)

    @property
    def bandwidth(self) -> float:
        """Silverman's rule of thumb. Where the quartiles coincide, the sd decides alone."""
        sd, spread = self.normal.sd, float(self.quartiles[2] - self.quartiles[0]) / 1.34
        return 0.9 * min(sd, spread if spread > 1e-9 * sd else sd) * math.pow(self.worth, -0.2)

    def kernels(self, bandwidth: float | None = None) -> Kernels:
        return Kernels.of(self.values, self.weights.astype(float), bandwidth or self.bandwidth)
