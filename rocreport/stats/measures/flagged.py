from rocreport.stats.cases import Cases
from rocreport.stats.measures.base import Measure, Proportion


class Flagged(Proportion):
    """The share of all cases that are called positive."""

    title = "Share flagged"
    ideal = None

    def applied_to(self, cases: Cases) -> tuple[Measure, Cases]:
        """It needs no outcome, so censored rows count too, unless the classes are to be reweighted."""
        return (self, cases.everyone) if cases.everyone and not self.prevalence else super().applied_to(cases)

    def parts(self, tp: float, fp: float, fn: float, tn: float) -> tuple[float, float]:
        return tp + fp, tp + fp + fn + tn
