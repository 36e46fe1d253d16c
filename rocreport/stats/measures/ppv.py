from rocreport.stats.measures.base import Proportion


class Ppv(Proportion):
    """The share of those called positive that are positive."""

    title = "Positive predictive value"
    interval_rule = "ppv"

    def parts(self, tp: float, fp: float, fn: float, tn: float) -> tuple[float, float]:
        return tp, tp + fp
