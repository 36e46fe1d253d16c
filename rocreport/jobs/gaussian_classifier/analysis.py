"""What the Gaussian classifier has worked out, for its tables and its figures to read."""

import math
from dataclasses import dataclass

import numpy as np

from rocreport.base.numbers import number
from rocreport.document.result import Formatted
from rocreport.sources.dataset import Labelled
from rocreport.stats.arrays import Floats, Ints
from rocreport.stats.models.gaussian import Gaussians


@dataclass(frozen=True)
class Fit:
    """`shown` are the rows that are listed and drawn."""

    data: Labelled
    titles: list[str]
    x: Floats
    model: Gaussians
    log_priors: Floats
    logs: Floats
    called: Ints
    shown: Ints

    def decide(self, features: list[int], x: Floats) -> Ints:
        return np.asarray((self.model.over(features).log_likelihood(x) + self.log_priors).argmax(axis=1))


def from_log(log: float) -> Formatted:
    """A likelihood in scientific notation, even one too small for a float."""
    power = math.floor(log / math.log(10))
    text = (
        number(math.exp(log), 3)
        if abs(log) < 600
        else f"{10 ** (log / math.log(10) - power):.2f}e{power}".replace("-", "−")
    )
    return Formatted(math.exp(min(log, 700)), text)
