from rocreport.stats.arrays import ratio
from rocreport.stats.measures.base import CellMeasure


class F1(CellMeasure):
    """The harmonic mean of sensitivity and positive predictive value."""

    title = "F1 score"

    def formula(self, tp: float, fp: float, fn: float, tn: float) -> float | None:
        return ratio(2 * tp, 2 * tp + fp + fn)
