from rocreport.stats.arrays import Floats
from rocreport.stats.measures.base import MeanLoss


class Brier(MeanLoss):
    """The mean squared distance between risk and outcome (Brier, 1950)."""

    title = "Brier score"
    bounds = (0, 1)

    def losses(self, risk: Floats) -> tuple[Floats, Floats]:
        return (1 - risk) ** 2, risk**2
