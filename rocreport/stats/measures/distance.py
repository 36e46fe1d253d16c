"""What the measures of distance between observed and predicted risk share."""

import numpy as np

from rocreport.stats.arrays import Floats, dot
from rocreport.stats.cases import Influence
from rocreport.stats.counts import Counts
from rocreport.stats.fits.calibration import Fitted
from rocreport.stats.measures.base import RiskMeasure


def pull_of_amounts(fit: Fitted) -> Floats:
    """The derivative of the mean distance by the weight of each bin or point, with the fit held fixed."""
    sizes, total = np.abs(fit.observed - fit.predicted), fit.amounts.sum()
    return np.asarray((sizes - dot(sizes, fit.amounts) / total) / total)


class Distance(RiskMeasure):
    """The mean absolute difference between the observed risk, as a fit gives it, and the predicted one."""

    ideal = 0
    grows_by_chance = True

    def fit(self, counts: Counts) -> Fitted | None:
        raise NotImplementedError

    def value(self, counts: Counts) -> float | None:
        fit = self.fit(counts)
        return dot(np.abs(fit.observed - fit.predicted), fit.amounts) / counts.total if fit else None

    def influence(self, counts: Counts) -> Influence | None:
        if (fit := self.fit(counts)) is None:
            return None
        by_gap, by_amount = fit.amounts / counts.total, pull_of_amounts(fit)
        positive, negative, steps, _ = fit.influence(np.where(fit.observed < fit.predicted, -by_gap, by_gap))
        return Influence(positive + by_amount, negative + by_amount, steps)
