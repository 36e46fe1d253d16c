"""The best detector of two classes on a line: values ranked by their likelihood ratio."""

import math
from dataclasses import dataclass

import numpy as np

from rocreport.stats.arrays import Floats, area_within
from rocreport.stats.cutoffs.rules import Choice, Rule, Unreachable
from rocreport.theory import regions
from rocreport.theory.pair import Pair
from rocreport.theory.pieces import Pieces

# The log of a threshold is sought within this distance of 0.
_REACH = 230.0


@dataclass(frozen=True, eq=False)
class Ranked:
    """The ROC curve of the log likelihood ratio.

    `ratios` descend. `se` and `fpr` start at 0, and then hold the rates at each of them as the cut-off.
    """

    ratios: Floats
    se: Floats
    fpr: Floats
    prevalence: float
    sign: int = 1
    has_both: bool = True

    @classmethod
    def of(cls, pair: Pair) -> "Ranked":
        masses = Pieces.of_line(pair.sides).masses
        masses = masses[:, masses.any(axis=0)]
        with np.errstate(divide="ignore"):
            logs = np.log(masses)
        falling, at = np.unique((logs[1] - logs[0]).round(8), return_inverse=True)
        se, fpr = (np.r_[0, np.bincount(at, row).cumsum()] for row in masses)
        return cls(0.0 - falling, se / se[-1], fpr / fpr[-1], pair.prevalence)

    def rates(self, cutoffs: Floats) -> tuple[Floats, Floats]:
        steps = np.searchsorted(-self.ratios, -cutoffs, side="right")
        return self.se[steps], self.fpr[steps]

    def cells(self, cutoff: float | None) -> tuple[float, float, float, float]:
        se, fpr = (0.0, 0.0) if cutoff is None else map(float, self.rates(np.array(cutoff)))
        positives, negatives = self.prevalence, 1 - self.prevalence
        return positives * se, negatives * fpr, positives * (1 - se), negatives * (1 - fpr)

    def area(self) -> float:
        return float(np.trapezoid(self.se, self.fpr))

    def partial_area(self, axis: str, low: float, high: float) -> float:
        return area_within(self.fpr, self.se, axis, low, high)

    def choose(self, rule: Rule, prevalence: float | None = None) -> Choice:
        share = self.prevalence if prevalence is None else prevalence
        if (step := int(rule.pick_each(self.se, self.fpr, share))) < 0:
            raise Unreachable(float(np.nanmax(rule.measure(self.se, self.fpr, share))))
        return Choice(float(self.ratios[step - 1]) if step else None)

    def trace(self) -> tuple[Floats, Floats]:
        return self.fpr.round(15), self.se.round(15)

    def operating_points(self) -> tuple[Floats, Floats, Floats]:
        return np.r_[np.inf, self.ratios], *self.trace()

    def shortened(self, cutoffs: Floats) -> Floats:
        """Rounded down, so that values with just this ratio stay positive."""
        return np.floor(cutoffs * 1000) / 1000 + 0.0


def neyman_pearson(pair: Pair, rate: float) -> float:
    """The threshold on the likelihood ratio that finds the most positives within a false-positive rate."""
    if pair.discrete:  # Well between two ratios, so that rounding it changes no decision.
        ranked = Ranked.of(pair)
        step = int(np.searchsorted(ranked.fpr, rate + 1e-15, side="right"))
        above, below = np.r_[np.inf, ranked.ratios, -np.inf][step - 1 : step + 1].clip(-_REACH, _REACH)
        reach = min(1, (above - below) / 2)
        return math.exp(np.clip(0, below + reach, above - reach))
    from scipy.optimize import brentq  # Slow to import, and few jobs need it.

    within = [_REACH]

    def excess(log: float) -> float:
        solved = regions.solve(pair.sides, [1, math.exp(log)])
        reached = regions.outcomes(pair.sides, [1, 1], solved)[1, 0]
        if reached <= rate * (1 + 1e-12):
            within.append(log)
        return float(reached - rate)

    if excess(-_REACH) > 0 > excess(_REACH):
        brentq(excess, -_REACH, _REACH, xtol=1e-11, maxiter=200)
    return math.exp(min(within))
