import math

from rocreport.stats.arrays import Floats
from rocreport.stats.counts import Counts
from rocreport.stats.measures.base import RiskMeasure
from rocreport.stats.measures.brier import Brier


class ScaledBrier(RiskMeasure):
    """One less the Brier score over that of giving everyone the prevalence."""

    title = "Scaled Brier score"
    bounds = (-math.inf, 1)

    def value(self, counts: Counts) -> float | None:
        if not counts.has_both:
            return None
        return 1 - Brier().value(counts) / (counts.prevalence * (1 - counts.prevalence))

    def slopes(self, counts: Counts) -> tuple[Floats, Floats]:
        share = counts.prevalence
        null = share * (1 - share)
        through_null = Brier().value(counts) / null * (1 - 2 * share) / counts.total
        positive, negative = Brier().slopes(counts)
        return (through_null * (1 - share) - positive) / null, (-through_null * share - negative) / null
