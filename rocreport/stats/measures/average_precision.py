import numpy as np

from rocreport.stats.arrays import Floats, dot
from rocreport.stats.cases import Cases, Influence
from rocreport.stats.counts import Counts
from rocreport.stats.measures.base import Measure

# At a stated prevalence, the positives together must weigh at least as much as this many sampled negatives.
_FEW_CONTROLS = 50


class AveragePrecision(Measure):
    """The mean, over the positives, of the precision at each one's own score."""

    title = "Average precision"

    def why_no_interval(self, cases: Cases) -> str | None:
        counts, weighting = cases.counts, cases.to_prevalence
        are_few = cases.n_negative * counts.positives < _FEW_CONTROLS * counts.negatives
        if weighting and weighting.scales[0] > weighting.scales[1] and are_few:
            return "so few negatives were sampled that, at this prevalence, it tends to be too high"
        return None

    def value(self, counts: Counts) -> float:
        return counts.remember(self, lambda: self._value(counts))

    def _value(self, counts: Counts) -> float:
        tp, fp = counts.corners.tp, counts.corners.fp
        if fp[np.searchsorted(tp, tp[-1])] == 0:  # A perfect ranking, whose sum might round to under 1.
            return 1.0
        return min(1.0, dot(np.diff(tp) / counts.positives, tp[1:] / (tp[1:] + fp[1:])))

    def of_resamples(self, counts: Counts, tp: Floats, fp: Floats) -> Floats:
        precision = tp[:, 1:] / np.maximum(tp[:, 1:] + fp[:, 1:], np.finfo(float).tiny)
        return np.asarray(np.sum(np.diff(tp) * precision, axis=1) / tp[:, -1])

    def influence(self, counts: Counts) -> Influence:
        tp, fp = counts.corners.tp, counts.corners.fp
        flagged = tp[1:] + fp[1:]
        precision, share = tp[1:] / flagged, np.diff(tp) / flagged
        # A case moves the precision of every positive at or below its score.
        raised, lowered = (np.cumsum((share * by)[::-1])[::-1] for by in (1 - precision, precision))
        positive = precision - self.value(counts) + raised
        return Influence(positive / counts.positives, -lowered / counts.positives, counts.corner_steps)
