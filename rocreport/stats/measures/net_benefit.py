import math

from rocreport.stats.measures.base import CellMeasure


class NetBenefit(CellMeasure):
    """Per case, true positives less false ones weighed by the cut-off's odds (Vickers and Elkin, 2006)."""

    title = "Net benefit"
    ideal = math.inf
    bounds = (-math.inf, math.inf)
    needs_risk = True

    def formula(self, tp: float, fp: float, fn: float, tn: float) -> float | None:
        if not fp:
            return tp / (tp + fn + tn)
        return (tp - fp * self.risk / (1 - self.risk)) / (tp + fp + fn + tn) if self.risk < 1 else None
