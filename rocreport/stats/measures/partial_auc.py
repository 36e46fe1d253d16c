from dataclasses import dataclass

import numpy as np

from rocreport.stats.arrays import Floats, Interval, clip_curve, dot
from rocreport.stats.cases import Influence
from rocreport.stats.counts import Counts
from rocreport.stats.curve import Curve
from rocreport.stats.measures.base import Measure


@dataclass(frozen=True)
class PartialAuc(Measure):
    """The raw area under the ROC curve over a range of "specificity" or of "sensitivity"."""

    title = "Partial AUC"
    within_classes = True

    axis: str
    low: float
    high: float

    @property
    def bounds(self) -> Interval:  # type: ignore[override]
        return 0, self.high - self.low

    def value(self, counts: Curve) -> float:
        return counts.partial_area(self.axis, self.low, self.high)

    def influence(self, counts: Counts) -> Influence:
        """DeLong's placement values, clipped to the rates at the two ends of the range."""
        fpr, se = counts.trace()
        if self.axis == "sensitivity":
            up, across = clip_curve(se, fpr, self.low, self.high)
        else:
            across, up = clip_curve(fpr, se, 1 - self.high, 1 - self.low)
        positive, negative = -_mean_clipped(fpr, *across[[0, -1]]), _mean_clipped(se, *up[[0, -1]])
        positive, negative = positive - dot(positive, np.diff(se)), negative - dot(negative, np.diff(fpr))
        return Influence(positive / counts.positives, negative / counts.negatives, counts.corner_steps)

    def standardized(self, area: float) -> float:
        """McClish's (1989) rescaling, under which chance is 0.5 and perfection 1."""
        width = self.high - self.low
        chance = width * (1 - (self.low + self.high) / 2)
        return (1 + (area - chance) / (width - chance)) / 2


def _mean_clipped(ends: Floats, low: float, high: float) -> Floats:
    """The mean of `clip(x, low, high)` for x uniform between each of `ends` and the next."""
    held = ends.clip(low, high)
    width = np.diff(ends)
    above = np.diff(np.maximum(ends, high))
    excess = np.diff(held) * ((held[1:] + held[:-1]) / 2 - low) + above * (high - low)
    return np.asarray(low + np.divide(excess, width, out=held[1:] - low, where=width > 0))
