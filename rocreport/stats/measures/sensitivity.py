from rocreport.stats.measures.base import Proportion


class Sensitivity(Proportion):
    """The share of the positives that are called positive."""

    title = "Sensitivity"
    paired_test = "mcnemar_of_positives"
    within_classes = True

    def parts(self, tp: float, fp: float, fn: float, tn: float) -> tuple[float, float]:
        return tp, tp + fn
