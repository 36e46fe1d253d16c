import numpy as np

from rocreport.stats.arrays import Floats
from rocreport.stats.counts import Counts
from rocreport.stats.curve import Curve
from rocreport.stats.measures.base import Measure


class EqualErrorRate(Measure):
    """The false-positive rate where it equals the false-negative rate, interpolated along the curve."""

    title = "Equal error rate"
    ideal = 0
    within_classes = True

    def value(self, counts: Curve) -> float:
        return _crossing(*counts.trace())

    def of_resamples(self, counts: Counts, tp: Floats, fp: Floats) -> Floats:
        return np.array(list(map(_crossing, fp / fp[:, -1:], tp / tp[:, -1:])))


def _crossing(fpr: Floats, se: Floats) -> float:
    return float(np.interp(1, fpr + se, fpr))
