from rocreport.stats.measures.base import Proportion


class Accuracy(Proportion):
    """The share of all cases that are called rightly."""

    title = "Accuracy"
    interval_rule = "accuracy"

    def parts(self, tp: float, fp: float, fn: float, tn: float) -> tuple[float, float]:
        return tp + tn, tp + fp + fn + tn
