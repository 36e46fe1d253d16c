from rocreport.stats.measures.base import Proportion


class Specificity(Proportion):
    """The share of the negatives that are called negative."""

    title = "Specificity"
    paired_test = "mcnemar_of_negatives"
    within_classes = True

    def parts(self, tp: float, fp: float, fn: float, tn: float) -> tuple[float, float]:
        return tn, tn + fp
