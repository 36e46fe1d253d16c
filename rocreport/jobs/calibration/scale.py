"""The range of risks that a calibration's curves cover."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rocreport.stats.arrays import Floats


@dataclass(frozen=True)
class RiskScale:
    """The ends of both axes. The scale is logarithmic if `low` is above 0."""

    low: float
    high: float

    def at(self, shares: Floats | Sequence[float]) -> Floats:
        """The risks at these fractions of the axis's length."""
        along = np.asarray(shares, float)
        return np.asarray(self.low * (self.high / self.low) ** along if self.low else self.high * along)

    def held(self, risks: Floats | Sequence[float]) -> Floats:
        return np.asarray(np.clip(risks, self.low, self.high), float)
