"""What a measure is, and the shapes that most of them share."""

import math
from dataclasses import dataclass, replace
from typing import ClassVar, Literal

import numpy as np

from rocreport.stats.arrays import Floats, Interval, Ints, dot, ratio
from rocreport.stats.cases import Cases, Influence
from rocreport.stats.counts import Counts
from rocreport.stats.curve import Cells, Curve

Needs = Literal["ranking", "risk", "cutoff", "rows", "follow_up"]
# Each is a key of `stats.intervals.rules.RULES`.
IntervalRule = Literal[
    "general", "delong", "gini", "ks", "smooth_distance", "binned_distance", "prevalence", "gain",
    "cells", "proportion", "accuracy", "lr_positive", "lr_negative", "ppv", "npv",
    "rows", "biased_rows", "share", "incidence", "cost", "repeats",
]  # fmt: skip
PairedTest = Literal[
    "wald", "delong", "mcnemar_of_positives", "mcnemar_of_negatives", "mcnemar_of_rows", "readers", "rubin",
]  # fmt: skip


@dataclass(frozen=True)
class BaseMeasure:
    """What every measure declares: the data that it `needs`, its range, and how its uncertainty is found.

    It lies within `bounds`, and is best at `ideal`. `is_discrete` says that it counts cases, so that a
    sample can show no variance by chance, as when a rate is 0 or 1. One that `grows_by_chance` is larger
    in a smaller sample, so groups cannot be compared on it.
    """

    title: ClassVar[str]
    needs: ClassVar[Needs] = "rows"
    interval_rule: ClassVar[IntervalRule]
    paired_test: ClassVar[PairedTest] = "wald"
    ideal: ClassVar[float | None] = 1
    bounds: ClassVar[Interval] = (0, 1)
    is_discrete: ClassVar[bool] = False
    grows_by_chance: ClassVar[bool] = False
    # False where no method holds: such a measure has no error, interval or test.
    has_interval: ClassVar[bool] = True

    @property
    def better(self) -> int:
        """1 if higher is better, -1 if lower is, and 0 if neither."""
        if self.ideal is None or self.bounds[0] < self.ideal < self.bounds[1]:
            return 0
        return 1 if self.ideal >= self.bounds[1] else -1

    @property
    def unseen_variance(self) -> float:
        """What its tests and intervals add for cases so rare that most samples miss them."""
        return 0

    @property
    def noun(self) -> str:
        """The title inside a sentence, where only an acronym or a name keeps its capital."""
        first = self.title.split()[0]
        is_name = first in ("Brier", "Gini", "Matthews") or not first[1:].islower()
        return self.title if is_name else self.title[0].lower() + self.title[1:]


@dataclass(frozen=True)
class Measure(BaseMeasure):
    """A number that follows from two-class counts, whatever the scale of their weights.

    It `needs` a ranking, risks or a cut-off. `within_classes` says that it does not depend on the
    prevalence.
    """

    needs: ClassVar[Needs] = "ranking"
    interval_rule: ClassVar[IntervalRule] = "general"
    within_classes: ClassVar[bool] = False

    def applied_to(self, cases: Cases) -> tuple["Measure", Cases]:
        """The measure and the cases to take it on. Weights that cannot move it would cost exact methods."""
        return self, cases.sampled if cases.sampled and self.within_classes else cases

    def value(self, counts: Counts) -> float | None:
        """None where it is undefined. A ranking has both classes, and any table has some rows."""
        raise NotImplementedError

    def influence(self, counts: Counts) -> Influence | None:
        """Without these values, its uncertainty comes from resampling."""
        return None

    def why_no_interval(self, cases: Cases) -> str | None:
        """The reason, if its interval is known not to hold on these cases. It then has no tests either."""
        return None

    def of_resamples(self, counts: Counts, tp: Floats, fp: Floats) -> Floats:
        """The value for each row of resampled cumulative counts; NaN where it is undefined."""
        values = []
        for own_tp, own_fp in zip(tp, fp, strict=True):
            drawn = replace(counts, tp=own_tp, fp=own_fp)
            values.append(self.value(drawn.only(np.flatnonzero(np.diff(own_tp + own_fp, prepend=-1)))))
        return np.array(values, float)


@dataclass(frozen=True)
class RiskMeasure(Measure):
    """A measure of counts whose scores are probabilities of the positive class."""

    needs = "risk"

    def slopes(self, counts: Counts) -> tuple[Floats, Floats] | None:
        """The influence of a positive and of a negative at each of the counts' risks."""
        return None

    def influence(self, counts: Counts) -> Influence | None:
        slopes = self.slopes(counts.pooled())
        return None if slopes is None else Influence(*slopes, counts.pooled_steps)


@dataclass(frozen=True)
class MeanLoss(RiskMeasure):
    """The mean over all cases of a loss."""

    ideal = 0
    bounds = (0, math.inf)

    def losses(self, risk: Floats) -> tuple[Floats, Floats]:
        """The loss of a positive and of a negative that were given each risk."""
        raise NotImplementedError

    def losses_in(self, counts: Counts) -> tuple[Floats, Floats]:
        """The same, at each of the counts' risks."""
        return self.losses(counts.scores)

    def value(self, counts: Counts) -> float:
        return counts.remember(self, lambda: float(counts.sum_over(self._total)) / counts.total)

    def _total(self, stretch: Counts) -> float:
        total = 0.0
        for amounts, loss in zip(stretch.amounts(), self.losses_in(stretch), strict=True):
            part = dot(amounts, loss)
            # An infinite loss counts only where a case has it.
            total += dot(amounts[amounts > 0], loss[amounts > 0]) if math.isnan(part) else part
        return total

    def slopes(self, counts: Counts) -> tuple[Floats, Floats]:
        mean = self.value(counts)
        positive, negative = self.losses_in(counts)
        return (positive - mean) / counts.total, (negative - mean) / counts.total


@dataclass(frozen=True)
class CellMeasure(Measure):
    """A function of the four cells at `cutoff`, where None calls nothing positive.

    `prevalence` replaces the observed one. `risk` is the cut-off as a probability, for those that need it.
    """

    needs: ClassVar[Needs] = "cutoff"
    interval_rule: ClassVar[IntervalRule] = "cells"
    is_discrete = True
    needs_risk: ClassVar[bool] = False

    cutoff: float | None
    prevalence: float | None = None
    risk: float = math.nan

    def formula(self, tp: float, fp: float, fn: float, tn: float) -> float | None:
        raise NotImplementedError

    def applied_to(self, cases: Cases) -> tuple[Measure, Cases]:
        if cases.sampled and (prevalence := self.prevalence or cases.fixed_prevalence):
            return replace(self, prevalence=prevalence), cases.sampled
        return super().applied_to(cases)

    def of_cells(self, cells: Cells) -> float | None:
        tp, fp, fn, tn = cells
        if self.prevalence is None or self.within_classes:
            return self.formula(tp, fp, fn, tn)
        if not (tp + fn and fp + tn):
            return None
        up, down = self.prevalence / (tp + fn), (1 - self.prevalence) / (fp + tn)
        return self.formula(tp * up, fp * down, fn * up, tn * down)

    def value(self, counts: Curve) -> float | None:
        return self.of_cells(counts.cells(self.cutoff))

    def influence(self, counts: Counts) -> Influence:
        tp, fp, fn, tn = self.slopes(counts.cells(self.cutoff))
        return Influence(np.array([tp, fn]), np.array([fp, tn]), self.steps(counts))

    def steps(self, counts: Counts) -> Ints:
        """The steps that enclose the scores which are called positive, and then the others."""
        return np.array([0, counts.step(self.cutoff), len(counts.keys)])

    def slopes(self, cells: Cells) -> list[float]:
        """How fast it changes with each cell."""
        return [self._slope(cells, at) for at in range(4)]

    def _slope(self, cells: Cells, at: int) -> float:
        """By central differences, so that a new measure is only its formula."""
        if not cells[at]:
            return 0.0
        step = 1e-4 * cells[at]
        above, below = (self.of_cells(moved(cells, at, by)) for by in (step, -step))
        assert above is not None and below is not None
        return (above - below) / (2 * step)


def moved(cells: Cells, at: int, by: float) -> Cells:
    tp, fp, fn, tn = (cell + by if index == at else cell for index, cell in enumerate(cells))
    return tp, fp, fn, tn


@dataclass(frozen=True)
class Proportion(CellMeasure):
    """The share that some cells are of others."""

    interval_rule: ClassVar[IntervalRule] = "proportion"

    def parts(self, tp: float, fp: float, fn: float, tn: float) -> tuple[float, float]:
        """The amount that counts, and the amount that it is a part of."""
        raise NotImplementedError

    def formula(self, tp: float, fp: float, fn: float, tn: float) -> float | None:
        return ratio(*self.parts(tp, fp, fn, tn))
