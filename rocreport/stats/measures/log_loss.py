import numpy as np

from rocreport.stats.arrays import Floats
from rocreport.stats.measures.base import MeanLoss


class LogLoss(MeanLoss):
    """The mean of minus the log of the chance that was given to what happened."""

    title = "Log loss"

    def losses(self, risk: Floats) -> tuple[Floats, Floats]:
        with np.errstate(divide="ignore"):  # A certainty that proves wrong has an infinite loss.
            return -np.log(risk), -np.log1p(-risk)
