import math

import numpy as np

from rocreport.stats.arrays import Floats, blocks, dot, ratio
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
    total = 0.0
    for at in blocks(len(counts.keys)):
        ends = slice(at.start, at.stop + 1)
        total -= dot(counts.keys[at], np.diff(counts.tp[ends] + counts.fp[ends]).astype(float))
    return total
