"""What the calibration intercept and slope share."""

import math
from typing import ClassVar

from rocreport.stats.arrays import Floats
from rocreport.stats.counts import Counts
from rocreport.stats.fits import logistic
from rocreport.stats.measures.base import RiskMeasure


class Coefficient(RiskMeasure):
    """The intercept or the slope of a logistic fit of the outcome on the logit of the risk (Cox, 1958)."""

    bounds = (-math.inf, math.inf)
    with_slope: ClassVar[bool]

    def fit(self, counts: Counts) -> logistic.LogisticFit | None:
        return logistic.fit(counts, with_slope=self.with_slope)

    def value(self, counts: Counts) -> float | None:
        fit = self.fit(counts)
        return float(fit.coefficients[int(self.with_slope)]) if fit else None

    def slopes(self, counts: Counts) -> tuple[Floats, Floats] | None:
        fit = self.fit(counts)
        return fit.influence(counts.logits()) if fit else None
