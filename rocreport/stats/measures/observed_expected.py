import math

import numpy as np

from rocreport.stats.arrays import Floats, ratio
from rocreport.stats.cases import Influence
from rocreport.stats.counts import Counts
from rocreport.stats.fits.calibration import expected_positives
from rocreport.stats.measures.base import RiskMeasure


class ObservedExpected(RiskMeasure):
    """The share of positives over the mean risk. Censored rows count in that mean too."""

    title = "Observed / expected"
    bounds = (0, math.inf)

    def value(self, counts: Counts) -> float | None:
        return ratio(counts.prevalence, _mean_risk(counts.everyone or counts))

    def influence(self, counts: Counts) -> Influence:
        everyone, share = counts.everyone or counts, counts.prevalence
        expected = _mean_risk(everyone)
        positive, negative = np.array([[1 - share], [-share]]) / counts.total / expected

        def through_risks(risks: Floats) -> Floats:
            return share / expected * (1 - risks / expected) / everyone.total

        if counts.everyone:
            return Influence(
                positive, negative, np.array([0, len(counts.keys)]), through_risks(everyone.scores)
            )
        by_risk = through_risks(counts.pooled().scores)
        return Influence(positive + by_risk, negative + by_risk, counts.pooled_steps)


def _mean_risk(counts: Counts) -> float:
    return counts.remember("expected", lambda: expected_positives(counts) / counts.total)
