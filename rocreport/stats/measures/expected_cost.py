import math
from dataclasses import dataclass

import numpy as np

from rocreport.base.numbers import round_up
from rocreport.stats.arrays import Interval, dot
from rocreport.stats.cases import Cases, Influence
from rocreport.stats.counts import Counts
from rocreport.stats.cutoffs.prices import Prices
from rocreport.stats.measures.base import CellMeasure, Measure


@dataclass(frozen=True, kw_only=True)
class ExpectedCost(CellMeasure):
    """The mean cost per case of the calls at a cut-off."""

    title = "Expected cost"

    prices: Prices

    @property
    def bounds(self) -> Interval:  # type: ignore[override]
        return -math.inf if self.prices.has_gains else 0, math.inf

    @property
    def ideal(self) -> float:  # type: ignore[override]
        return self.bounds[0]

    def formula(self, tp: float, fp: float, fn: float, tn: float) -> float:
        """Only for costs that are the same for every row."""
        return float(np.array(self.prices.cells) @ [tp, fp, fn, tn]) / (tp + fp + fn + tn)

    def applied_to(self, cases: Cases) -> tuple[Measure, Cases]:
        """Restates the expected cost as a plain mean, of cases whose scores are their own costs."""
        return cases.counts.remember((self, cases), lambda: self._as_mean(cases))

    def _as_mean(self, cases: Cases) -> tuple[Measure, Cases]:
        if share := self.prevalence:
            counts = (cases := cases.sampled or cases).counts
            cases = cases.scaled(
                ((1 - share) / (counts.negatives or 1), share / (counts.positives or 1)), share
            )
        prices = self.prices.of_rows(cases)
        costs = np.where(cases.flagged(self.cutoff), prices[:, 0], prices[:, 1])
        dearest = _rounded_up(self.prices.dearest_case(cases, self.cutoff))
        return MeanCost(self, dearest), Cases.of(costs, cases.rows.positive, cases.sample)


def _rounded_up(dearest: float) -> float:
    """Rounds the greatest cost up, so that an interval does not give away that one case's amount."""
    unit = 10.0 ** math.floor(math.log10(dearest or 1))
    return dearest and round_up(dearest / unit * (1 - 1e-9)) * unit


@dataclass(frozen=True)
class MeanCost(Measure):
    """An expected cost, on cases whose scores are their costs. One case can move it by up to `dearest`."""

    title = ExpectedCost.title
    needs = "cutoff"
    interval_rule = "cost"
    is_discrete = True

    of: ExpectedCost
    dearest: float

    @property
    def bounds(self) -> Interval:  # type: ignore[override]
        return self.of.bounds

    @property
    def unseen_variance(self) -> float:
        return self.dearest**2

    def value(self, counts: Counts) -> float | None:
        if self.of.prevalence and not counts.has_both:
            return None
        return dot(np.add(*counts.amounts()), counts.scores) / counts.total

    def influence(self, counts: Counts) -> Influence:
        moves = (counts.scores - (self.value(counts) or 0)) / counts.total
        return Influence(moves, moves)
