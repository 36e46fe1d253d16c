"""Brier score = miscalibration − discrimination + uncertainty (Dimitriadis, Gneiting and Jordan, 2021)."""

import numpy as np

from rocreport.stats.arrays import Floats, dot
from rocreport.stats.counts import Counts
from rocreport.stats.fits.calibration import isotonic_pieces
from rocreport.stats.measures.base import RiskMeasure
from rocreport.stats.measures.brier import Brier


class Uncertainty(RiskMeasure):
    """The Brier score of giving everyone the prevalence."""

    title = "Uncertainty"
    interval_rule = "prevalence"
    ideal = None
    bounds = (0, 0.25)

    def value(self, counts: Counts) -> float:
        return counts.prevalence * (1 - counts.prevalence)

    def slopes(self, counts: Counts) -> tuple[Floats, Floats]:
        share = counts.prevalence
        lever = np.full(len(counts.keys), (1 - 2 * share) / counts.total)
        return lever * (1 - share), -lever * share


class IsotonicGain(RiskMeasure):
    """The `other` Brier score, minus that of the risks after isotonic recalibration."""

    has_interval = False
    other: Brier | Uncertainty

    def value(self, counts: Counts) -> float:
        _, amounts, levels = isotonic_pieces(counts)
        return max(0.0, self.other.value(counts) - dot(amounts, levels * (1 - levels)) / counts.total)


class Miscalibration(IsotonicGain):
    """How much recalibrating the risks would lower their Brier score."""

    title = "Miscalibration"
    ideal = 0
    other = Brier()


class Discrimination(IsotonicGain):
    """What the recalibrated risks gain over giving everyone the prevalence."""

    title = "Discrimination"
    ideal = 0.25
    bounds = (0, 0.25)
    other = Uncertainty()
