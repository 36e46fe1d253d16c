import math

from rocreport.stats.arrays import Floats, ratio
from rocreport.stats.calibration import expected_positives
from rocreport.stats.counts import Counts
from rocreport.stats.measures.base import RiskMeasure


class ObservedExpected(RiskMeasure):
    """The positives over the sum of all risks."""

    title = "Observed / expected"
    bounds = (0, math.inf)

    def value(self, counts: Counts) -> float | None:
        return ratio(counts.positives, _expected(counts))

    def slopes(self, counts: Counts) -> tuple[Floats, Floats]:
        expected = _expected(counts)
        negative = -counts.positives / expected * counts.scores / expected
        return 1 / expected + negative, negative


def _expected(counts: Counts) -> float:
    return counts.remember("expected", lambda: expected_positives(counts))
