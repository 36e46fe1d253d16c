import math

from rocreport.stats.arrays import ratio
from rocreport.stats.measures.base import CellMeasure


class LrNegative(CellMeasure):
    """The false-negative rate over specificity."""

    title = "Negative likelihood ratio"
    interval_rule = "lr_negative"
    ideal = 0
    bounds = (0, math.inf)
    within_classes = True

    def formula(self, tp: float, fp: float, fn: float, tn: float) -> float | None:
        return ratio(fn * (fp + tn), tn * (tp + fn))
