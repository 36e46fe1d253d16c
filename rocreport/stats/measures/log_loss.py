import numpy as np

from rocreport.stats.arrays import Floats
from rocreport.stats.counts import Counts
from rocreport.stats.measures.base import MeanLoss


class LogLoss(MeanLoss):
    """The mean negative log of the probability that was given to the true class."""

    title = "Log loss"

    def losses(self, risk: Floats) -> tuple[Floats, Floats]:
        with np.errstate(divide="ignore"):  # A certainty that proves wrong has an infinite loss.
            return -np.log(risk), -np.log1p(-risk)

    def losses_in(self, counts: Counts) -> tuple[Floats, Floats]:
        if (logits := counts.given_logits) is None:
            return super().losses_in(counts)
        return np.logaddexp(0, -logits), np.logaddexp(0, logits)
