"""Weights that are fitted to the rows, and those that bring a case-control sample to a prevalence."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rocreport.stats.arrays import Amounts, Floats, Mask


class Reweighting:
    """Multiplies each row's own weight by a `factor`. The `lost` rows have no outcome, and a factor of 0."""

    lost: Mask

    @property
    def has_everyone(self) -> bool:
        """Whether the rows, lost or not, stand for the population by their own weights."""
        return False

    @cached_property
    def factor(self) -> Floats:
        raise NotImplementedError

    def allow_for_fit(self, influence: Floats) -> Floats:
        """Each row's influence on a measure, both through its own outcome and through the factors."""
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class ToPrevalence(Reweighting):
    """Multiplies the negatives and the positives by `scales`, after any `earlier` reweighting.

    `weights` are the rows' own after that. The scales are fitted to a whole table, which has the `prevalence`
    exactly. A group has None: its own follows from the scales, which are then held fixed.
    """

    positive: Mask
    lost: Mask
    weights: Amounts | None
    scales: tuple[float, float]
    prevalence: float | None
    earlier: Reweighting | None

    @cached_property
    def _scale(self) -> Floats:
        return np.take(self.scales, self.positive.view(np.int8))

    @cached_property
    def factor(self) -> Floats:
        return self._scale if self.earlier is None else self._scale * self.earlier.factor

    def allow_for_fit(self, influence: Floats) -> Floats:
        if self.prevalence is not None:
            # A class's total is fixed, so a row matters only by how it differs from the rest of its class.
            side, weights = self.positive.view(np.int8), 1 if self.weights is None else self.weights
            totals = np.bincount(side, self.weights, 2)
            means = np.bincount(side, influence * weights, 2) / np.where(totals > 0, totals, 1)
            influence = influence - means[side]
        direct = influence * self._scale
        return direct if self.earlier is None else self.earlier.allow_for_fit(direct)
