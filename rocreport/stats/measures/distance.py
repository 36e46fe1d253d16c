"""What the measures of distance between observed and predicted risk share."""

import numpy as np

from rocreport.stats.arrays import Floats, dot
from rocreport.stats.calibration import Fitted
from rocreport.stats.cases import Influence
from rocreport.stats.counts import Counts
from rocreport.stats.measures.base import RiskMeasure


class Distance(RiskMeasure):
    """By default, the mean over all cases of how far a fitted risk lies from the predicted one."""

    interval_rule = "distance"
    ideal = 0

    def fit(self, counts: Counts) -> Fitted | None:
        raise NotImplementedError

    def of_gaps(self, gaps: Floats, shares: Floats) -> Floats:
        """Along the last axis, from the gaps at some risks and the share of the cases at each."""
        return np.asarray(np.abs(gaps) @ shares)

    def pulls(self, fit: Fitted) -> tuple[Floats, Floats]:
        """How fast it changes with the size of each stretch's gap, and with each stretch's amount."""
        sizes, total = np.abs(fit.observed - fit.predicted), fit.amounts.sum()
        return fit.amounts / total, (sizes - dot(sizes, fit.amounts) / total) / total

    def value(self, counts: Counts) -> float | None:
        fit = self.fit(counts)
        return float(self.of_gaps(fit.observed - fit.predicted, fit.amounts / counts.total)) if fit else None

    def influence(self, counts: Counts) -> Influence | None:
        if (fit := self.fit(counts)) is None:
            return None
        by_gap, by_amount = self.pulls(fit)
        positive, negative, steps, _ = fit.influence(np.where(fit.observed < fit.predicted, -by_gap, by_gap))
        return Influence(positive + by_amount, negative + by_amount, steps)
