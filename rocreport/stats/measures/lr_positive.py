import math

from rocreport.stats.arrays import ratio
from rocreport.stats.measures.base import CellMeasure


class LrPositive(CellMeasure):
    """Sensitivity over the false-positive rate."""

    title = "Positive likelihood ratio"
    interval_rule = "lr_positive"
    ideal = math.inf
    bounds = (0, math.inf)
    within_classes = True

    def formula(self, tp: float, fp: float, fn: float, tn: float) -> float | None:
        return ratio(tp * (fp + tn), fp * (tp + fn))
