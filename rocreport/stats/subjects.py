"""A subject is a measure applied to some data: two-class cases, rows with influence values, or repeats."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple, cast

import numpy as np

from rocreport.stats.arrays import Floats, Interval, Mask
from rocreport.stats.cases import Cases
from rocreport.stats.design import Deviations, Sample
from rocreport.stats.measures.base import (
    BaseMeasure,
    CellMeasure,
    IntervalRule,
    Measure,
    PairedTest,
    Proportion,
)


def _paired_test(measure: BaseMeasure, sample: Sample) -> PairedTest:
    """Under a design, every paired test is a Wald test."""
    return measure.paired_test if sample.independent else "wald"


class Subject(NamedTuple):
    """A two-class measure, and the cases that it is taken on."""

    measure: Measure
    cases: Cases

    @classmethod
    def of(cls, measure: Measure, cases: Cases) -> "Subject":
        """The subject, after the measure has adapted itself and the cases to their weighting."""
        return cls(*measure.applied_to(cases))

    @property
    def value(self) -> float | None:
        counts = self.cases.counts
        defined = counts.has_both if self.measure.needs == "ranking" else counts.total > 0
        return self.measure.value(counts) if defined else None

    @property
    def sample(self) -> Sample:
        return self.cases.sample

    @property
    def singles(self) -> tuple["Subject"]:
        return (self,)

    @property
    def interval_rule(self) -> IntervalRule:
        return self.measure.interval_rule

    @property
    def paired_test(self) -> PairedTest:
        return _paired_test(self.measure, self.sample)

    @property
    def cell_measure(self) -> CellMeasure | None:
        """The measure, if it is a function of the four cells at a cut-off."""
        return self.measure if isinstance(self.measure, CellMeasure) else None

    @property
    def class_clusters(self) -> Sequence[float]:
        """For a measure within classes, the number of clusters of each class that it rests on."""
        if not (self.measure.within_classes and self.sample.has_clusters):
            return ()
        counts = self.cases.class_clusters
        of_one = {"mcnemar_of_positives": counts[:1], "mcnemar_of_negatives": counts[1:]}
        return of_one.get(self.measure.paired_test, counts)

    @property
    def is_stated(self) -> bool:
        """Whether the value follows from a stated prevalence alone, and so has no sampling error."""
        return bool(self.cases.fixed_prevalence) and self.measure.interval_rule == "prevalence"

    @property
    def can_vary(self) -> bool:
        """Whether there are enough independent units for a variance, and a method that holds on them."""
        if not self.measure.has_interval or self.measure.why_no_interval(self.cases) or self.is_stated:
            return False
        if self.measure.needs == "ranking":
            return self.cases.classes_can_vary
        return self.sample.can_vary and not self._has_rate_of_one_cluster

    @property
    def _has_rate_of_one_cluster(self) -> bool:
        """Whether it rests on the error rate of a class that lies in one cluster, and so shows no spread."""
        measure = self.cell_measure
        if not (self.sample.has_clusters and measure and (measure.within_classes or measure.prevalence)):
            return False
        cells, sizes = self.cases.counts.cells(measure.cutoff), self.cases.effective_sizes
        lone = [at for at in (0, 1) if cells[at] and cells[at + 2] and sizes[at] < 1 + 1e-9]
        return any(measure.slopes(cells)[at] for at in lone)

    def deviations(self) -> Deviations | None:
        """The linearised estimate. None for a measure without influence values, which must be resampled."""
        influence = self.measure.influence(self.cases.counts)
        return influence and self.cases.deviations(influence, within_classes=self.measure.within_classes)

    def trials(self) -> Mask:
        """The rows that a rate is a share of."""
        rate = cast(Proportion, self.measure)
        tp, fp, fn, tn = (rate.parts(*cell)[1] > 0 for cell in np.eye(4).tolist())
        return self.cases.of_rows(np.array([tp, fn]), np.array([fp, tn]), rate.steps(self.cases.counts)) > 0

    def hits_and_trials(self) -> tuple[float, float]:
        """The numerator and the denominator of a rate."""
        rate = cast(Proportion, self.measure)
        return rate.parts(*self.cases.counts.cells(rate.cutoff))

    def half_a_case_in(self, bound: float) -> float:
        """The value with half a case in each empty cell (Haldane, 1956), or half a pair out of order."""
        counts, sizes = self.cases.counts, self.cases.effective_sizes
        if (measure := self.cell_measure) is None:
            return _inside(bound, self.measure.bounds, math.prod(sizes))
        halves = counts.positives / (sizes[0] or 1) / 2, counts.negatives / (sizes[1] or 1) / 2
        tp, fp, fn, tn = (cell or halves[at % 2] for at, cell in enumerate(counts.cells(measure.cutoff)))
        return math.nan if (value := measure.of_cells((tp, fp, fn, tn))) is None else value


def _inside(bound: float, bounds: Interval, size: float) -> float:
    """A share at a bound, once half a case is added to each side of its `size` cases."""
    low, high = bounds
    width = high - low if math.isfinite(high - low) else 1
    return bound + (width if bound == low else -width) / (2 * size + 2)


@dataclass(frozen=True, eq=False)
class RowSubject:
    """A measure's value, and the rate at which the weight of each row of the sample changes it.

    `bias` is how far the value lies above the truth on average. Unless it `has_variance`, no interval holds.
    """

    measure: BaseMeasure
    value: float | None
    influence: Floats
    sample: Sample
    bias: float = 0
    has_variance: bool = True
    class_clusters: ClassVar[Sequence[float]] = ()

    @property
    def singles(self) -> tuple["RowSubject"]:
        return (self,)

    @property
    def interval_rule(self) -> IntervalRule:
        return self.measure.interval_rule

    @property
    def paired_test(self) -> PairedTest:
        return _paired_test(self.measure, self.sample)

    @property
    def can_vary(self) -> bool:
        return self.has_variance and self.sample.can_vary

    def deviations(self) -> Deviations:
        return self.sample.deviations(self.influence)

    def trials(self) -> Mask:
        return np.ones(len(self.influence), bool)

    def hits_and_trials(self) -> tuple[float, float]:
        return (self.value or 0) * self.sample.size, self.sample.size

    def half_a_case_in(self, bound: float) -> float:
        return _inside(bound, self.measure.bounds, self.sample.effective_size(self.trials()))


Estimable = Subject | RowSubject


@dataclass(frozen=True)
class Repeated:
    """The mean of one measure over some repeats, which are `by` "reader", "run" or "imputation"."""

    by: str
    names: tuple[str, ...]
    singles: tuple[Estimable, ...]
    # The formulas for repeats have degrees of freedom of their own.
    class_clusters: ClassVar[Sequence[float]] = ()

    @property
    def interval_rule(self) -> IntervalRule:
        return "repeats"

    @property
    def paired_test(self) -> PairedTest:
        return "rubin" if self.by == "imputation" else "readers"

    @property
    def measure(self) -> BaseMeasure:
        return self.singles[0].measure

    @property
    def sample(self) -> Sample:
        """The sample of the repeat with the most cases."""
        return max((subject.sample for subject in self.singles), key=lambda sample: sample.size)

    @cached_property
    def values(self) -> Floats:
        return np.array([subject.value for subject in self.singles], float)

    @property
    def value(self) -> float | None:
        """The mean over the repeats, or None if any of them has no value."""
        first = self.values[0]
        with np.errstate(invalid="ignore"):  # Summing equal values would round them.
            mean = float(first if (self.values == first).all() else self.values.mean())
        return None if np.isnan(mean) else mean

    @property
    def why_no_interval(self) -> str | None:
        if len(self.names) == 1:
            return f"a single {self.by} does not show how {self.by}s vary"
        if 0 < sum(subject.can_vary for subject in self.singles) < len(self.names):
            return f"some {self.by}s have too few cases for an error of their own"
        if self.measure.grows_by_chance:
            return f"chance biases it upwards, and a mean over {self.by}s keeps that bias"
        return None

    @property
    def can_vary(self) -> bool:
        return not self.why_no_interval and all(subject.can_vary for subject in self.singles)


AnySubject = Estimable | Repeated
