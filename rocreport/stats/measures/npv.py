from rocreport.stats.measures.base import Proportion


class Npv(Proportion):
    """The share of those called negative that are negative."""

    title = "Negative predictive value"
    interval_rule = "npv"

    def parts(self, tp: float, fp: float, fn: float, tn: float) -> tuple[float, float]:
        return tn, tn + fn
