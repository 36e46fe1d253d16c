"""What each call costs, and the cost of every cut-off."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rocreport.stats.arrays import Amounts, Floats, Mask
from rocreport.stats.cases import Cases
from rocreport.stats.cutoffs.rules import Choice
from rocreport.stats.design import scaled

# Sums of amounts carry the rounding of every term, so costs that agree to this share are equal.
_NEAR = 1e-12


@dataclass(frozen=True, eq=False)
class Prices:
    """The cost of a true positive, a false positive, a false negative and a true negative.

    Each is a number, or has a value for every row of the table. A gain is a negative cost.
    """

    cells: tuple[float | Floats, ...]

    @property
    def vary(self) -> bool:
        return any(np.ndim(cost) for cost in self.cells)

    @cached_property
    def has_gains(self) -> bool:
        return any(np.min(cost) < 0 for cost in self.cells)

    def of_rows(self, cases: Cases) -> Floats:
        """For each of the cases' rows, its cost if it is flagged and its cost if it is not."""
        tp, fp, fn, tn = (cases.sample.own(cost) if np.ndim(cost) else cost for cost in self.cells)
        positive = cases.rows.positive
        return np.column_stack([np.where(positive, tp, fp), np.where(positive, fn, tn)])

    def attached_to(self, cases: Cases) -> Cases:
        """The cases with each row's costs, for resampling. Fixed costs need only the counts."""
        return cases.priced(self.of_rows(cases)) if self.vary else cases

    def dearest_case(self, cases: Cases, cutoff: float | None) -> float:
        """The most that one case could add to the mean cost, or take from it, whichever way it was called."""
        weights, counts = cases.sample.heaviest, cases.counts
        sides = [1] if cutoff is None else [0] if cutoff == -counts.sign * np.inf else [0, 1]
        most = (weights[:, None] * np.abs(self.of_rows(cases)[:, sides])).max(initial=0)
        for at, total in enumerate((counts.positives, counts.negatives)):
            if not total:  # A group without one class could have had any of the table's.
                dearest = max(np.abs(self.cells[2 * side + at]).max() for side in sides)
                most = max(most, weights.max(initial=0) * dearest)
        return float(most) / (counts.total or 1)


def mean_cost(costs: Iterable[Amounts], sizes: Iterable[Amounts], prevalence: float | None) -> Floats:
    """The mean cost, from each class's total cost and size, positives first. NaN where it is undefined."""
    (of_positives, of_negatives), (positives, negatives) = costs, sizes
    with np.errstate(divide="ignore", invalid="ignore"):
        if prevalence is None:
            return np.asarray((of_positives + of_negatives) / (positives + negatives))
        return np.asarray(prevalence * of_positives / positives + (1 - prevalence) * of_negatives / negatives)


def cost_curve(cases: Cases, prices: Prices, prevalence: float | None) -> Floats:
    """The mean cost at each step of the cases' counts, which have both classes."""
    sampled, share = cases.sampled or cases, prevalence or cases.counts.prevalence
    counts, weights = sampled.counts, sampled.sample.weights
    flagged, cleared = (
        np.bincount(sampled.rows.cell, scaled(costs, weights), 2 * len(counts.keys)).reshape(-1, 2)
        @ [(1 - share) / counts.negatives, share / counts.positives]
        for costs in prices.of_rows(sampled).T
    )
    return np.asarray(np.r_[0, flagged.cumsum()] + np.r_[cleared[::-1].cumsum()[::-1], 0])


def least(costs: Floats) -> Mask:
    """Along the last axis, whether each cost ties as the least."""
    slack = _NEAR * np.abs(costs).max(axis=-1, keepdims=True)
    return np.asarray(costs <= costs.min(axis=-1, keepdims=True) + slack)


def cheapest(cases: Cases, prices: Prices, prevalence: float | None) -> Choice:
    return cases.counts.choice(np.flatnonzero(least(cost_curve(cases, prices, prevalence))).tolist())
