import numpy as np

from rocreport.stats.arrays import dot
from rocreport.stats.cases import Influence
from rocreport.stats.counts import Counts
from rocreport.stats.measures.base import Measure


class AveragePrecision(Measure):
    """The mean, over the positives, of the precision at each one's own score."""

    title = "Average precision"
    rests_on_top = True

    def value(self, counts: Counts) -> float:
        return counts.remember(self, lambda: self._value(counts))

    def _value(self, counts: Counts) -> float:
        tp, fp = counts.corners.tp, counts.corners.fp
        if fp[np.searchsorted(tp, tp[-1])] == 0:
            return 1.0
        return min(1.0, dot(np.diff(tp) / counts.positives, tp[1:] / (tp[1:] + fp[1:])))

    def influence(self, counts: Counts) -> Influence:
        tp, fp = counts.corners.tp, counts.corners.fp
        flagged = tp[1:] + fp[1:]
        precision, share = tp[1:] / flagged, np.diff(tp) / flagged
        # A case moves the precision of every positive at or below its score.
        raised, lowered = (np.cumsum((share * by)[::-1])[::-1] for by in (1 - precision, precision))
        positive = precision - self.value(counts) + raised
        return Influence(positive / counts.positives, -lowered / counts.positives, counts.corner_steps)
