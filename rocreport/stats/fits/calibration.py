"""The observed share of positives at each predicted risk: in bins, and as an isotonic curve."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from rocreport.stats.arrays import Floats, Ints, dot, quantiles
from rocreport.stats.cases import Cases, Influence
from rocreport.stats.counts import Counts
from rocreport.stats.fits.logistic import uncertain_steps
from rocreport.stats.weights.censoring import Censoring, CensoringByBin


@dataclass(frozen=True, eq=False)
class Fitted:
    """Observed and predicted risk in each stretch between two `steps`, the highest risks first."""

    steps: Ints
    amounts: Floats
    predicted: Floats
    observed: Floats

    def influence(self, pull: Floats) -> Influence:
        """Each case's influence on the weighted sum `pull @ observed`."""
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class Bins(Fitted):
    """Stretches of risk between `edges`, the highest first. An empty one has risks of 0.

    The edges and the predicted risks come from all rows, censored or not.
    """

    edges: Floats

    @classmethod
    def of(cls, counts: Counts, count: int, binning: str) -> "Bins":
        """Each bin is [low, high), and the highest is closed."""

        def make() -> Bins:
            edges = np.arange(count + 1) / count
            if binning == "quantile":
                everyone = counts.everyone or counts
                edges = np.unique(np.r_[everyone.extent, risk_quantiles(everyone, edges[1:-1])])
                edges = edges if len(edges) > 1 else np.repeat(edges, 2)
            return cls.between(counts, edges)

        return counts.remember(("bins", count, binning), make)

    @classmethod
    def between(cls, counts: Counts, edges: Floats) -> "Bins":
        """The bins between ascending edges, which must enclose all risks."""
        steps = np.r_[0, counts.steps(edges[-2::-1])]
        hits, others = counts.amounts(steps)
        amounts = hits + others
        sizes = np.where(amounts > 0, amounts, 1)
        if counts.everyone:
            predicted = cls.between(counts.everyone, edges).predicted
        else:
            predicted = np.array([expected_positives(counts, *ends) for ends in pairwise(steps)]) / sizes
        return cls(steps, amounts, predicted, hits / sizes, edges[::-1])

    def influence(self, pull: Floats) -> Influence:
        lever = pull / np.where(self.amounts > 0, self.amounts, np.inf)
        return Influence(lever * (1 - self.observed), -lever * self.observed, self.steps)


def for_bins(cases: Cases, edges: Floats) -> Cases:
    """The cases, with their Kaplan-Meier censoring weights refitted within each bin. `edges` ascend.

    Other weights stay as they are, since they already depend on the scores or on censoring's covariates.
    """
    censoring, everyone = cases.sample.censoring, cases.everyone
    if type(censoring) is not Censoring or everyone is None:
        return cases

    def refit() -> Cases:
        steps, codes = Bins.between(everyone.counts, edges).steps, np.arange(len(edges) - 1, dtype=np.int16)
        by_bin = CensoringByBin.of(censoring, everyone.of_rows(codes, codes, steps))
        risks = everyone.of_rows(everyone.counts.scores, everyone.counts.scores, None)
        refitted = Cases.of(risks, cases.rows.positive, replace(cases.sample, reweighting=by_bin))
        return replace(refitted, counts=replace(refitted.counts, everyone=everyone.counts), everyone=everyone)

    return cases.counts.remember(("for bins", edges.tobytes()), refit)


def expected_positives(counts: Counts, first: int = 0, last: int | None = None) -> float:
    """The sum of the risks of all cases, or of those between two steps."""

    def of_stretch(stretch: Counts) -> float:
        return -dot(stretch.keys, np.diff(stretch.tp + stretch.fp).astype(float))

    return float(counts.sum_over(of_stretch, first, last))


def risk_quantiles(counts: Counts, shares: Floats) -> Floats:
    """The risks that these shares of the cases lie above."""
    return -quantiles(counts.keys, counts.tp[1:] + counts.fp[1:], shares, counts.unit) + 0.0


def rows_between(cases: Cases, steps: Ints) -> Ints:
    """The unweighted number of rows between each two steps, leaving out rows of weight 0."""
    counts, sample = cases.counts, cases.sample
    if not counts.weighted:
        return np.diff(counts.tp[steps] + counts.fp[steps])
    assert sample.weights is not None
    rows = (sample.weights > 0) * (1 if sample.frequency is None else sample.frequency)
    return np.bincount(cases.stretches(steps), rows, len(steps) - 1).astype(np.int64)


def certain_rows(cases: Cases) -> int:
    """Rows whose risk is exactly 0 or 1, and so has no logit."""
    steps = np.array([0, *uncertain_steps(cases.counts), len(cases.counts.keys)])
    ones, _, zeros = rows_between(cases, steps)
    return cases.sample.in_cases(ones + zeros)


def isotonic_pieces(counts: Counts) -> tuple[Ints, Floats, Floats]:
    """The steps, amounts and levels of the isotonic fit. The levels are the slopes of the ROC's hull."""
    steps = np.unique(np.r_[0, counts.steps(counts.hull.scores)])
    hits, others = counts.amounts(steps)
    return steps, hits + others, hits / (hits + others)


def isotonic(counts: Counts) -> tuple[Floats, Floats]:
    """Both ends of each flat piece of the isotonic fit, the lowest risks first."""
    steps, _, levels = isotonic_pieces(counts)
    ends = np.column_stack([steps[:-1], steps[1:] - 1]).ravel()
    return -counts.keys[ends][::-1] + 0.0, np.repeat(levels, 2)[::-1]
