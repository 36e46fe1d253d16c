from rocreport.stats.measures.base import Proportion


class Flagged(Proportion):
    """The share of all cases that are called positive."""

    title = "Share flagged"
    ideal = None

    def parts(self, tp: float, fp: float, fn: float, tn: float) -> tuple[float, float]:
        return tp + fp, tp + fp + fn + tn
