from rocreport.stats.measures.base import CellMeasure


class DiscreteAuc(CellMeasure):
    """The mean of sensitivity and specificity."""

    title = "One-point AUC"
    within_classes = True

    def formula(self, tp: float, fp: float, fn: float, tn: float) -> float | None:
        return (tp / (tp + fn) + tn / (tn + fp)) / 2 if tp + fn and tn + fp else None
