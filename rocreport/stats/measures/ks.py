import numpy as np

from rocreport.stats.arrays import Floats
from rocreport.stats.counts import Counts
from rocreport.stats.measures.base import Measure


class Ks(Measure):
    """The Kolmogorov-Smirnov statistic: the greatest sensitivity minus false-positive rate."""

    title = "KS statistic"
    within_classes = True
    interval_rule = "ks"
    grows_by_chance = True

    def value(self, counts: Counts) -> float:
        return float(self.of_resamples(counts, counts.corners.tp[None], counts.corners.fp[None])[0])

    def of_resamples(self, counts: Counts, tp: Floats, fp: Floats) -> Floats:
        return np.asarray((tp / tp[:, -1:] - fp / fp[:, -1:]).max(axis=1))
