import math

from rocreport.stats.measures.base import CellMeasure


class Mcc(CellMeasure):
    """The correlation between the call and the class (Matthews, 1975)."""

    title = "Matthews correlation"
    bounds = (-1, 1)

    def formula(self, tp: float, fp: float, fn: float, tn: float) -> float | None:
        spread = math.sqrt((tp + fp) * (tp + fn)) * math.sqrt((tn + fp) * (tn + fn))
        return max(-1.0, min(1.0, (tp * tn - fp * fn) / spread)) if spread else None
