"""A subject is a measure applied to some data: two-class cases, rows with influence values, or repeats."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rocreport.stats.arrays import Floats
from rocreport.stats.cases import Cases
from rocreport.stats.design import Deviations, Sample
from rocreport.stats.measures.base import BaseMeasure, Measure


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
    def is_stated(self) -> bool:
        """Whether the value follows from a stated prevalence alone, and so has no sampling error."""
        return bool(self.cases.fixed_prevalence) and self.measure.interval_rule == "prevalence"

    @property
    def can_vary(self) -> bool:
        """Whether there are enough independent units for a variance, and a method that holds on them."""
        if not self.measure.has_interval or self.measure.why_no_interval(self.cases) or self.is_stated:
            return False
        return self.cases.classes_can_vary if self.measure.needs == "ranking" else self.sample.can_vary

    def deviations(self) -> Deviations | None:
        """The linearised estimate. None for a measure without influence values, which must be resampled."""
        influence = self.measure.influence(self.cases.counts)
        return influence and self.cases.deviations(influence, within_classes=self.measure.within_classes)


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

    @property
    def can_vary(self) -> bool:
        return self.has_variance and self.sample.can_vary

    def deviations(self) -> Deviations:
        return self.sample.deviations(self.influence)


Estimable = Subject | RowSubject


@dataclass(frozen=True)
class Repeated:
    """The mean of one measure over some repeats, which are `by` "reader", "run" or "imputation"."""

    by: str
    names: tuple[str, ...]
    subjects: tuple[Estimable, ...]

    @property
    def measure(self) -> BaseMeasure:
        return self.subjects[0].measure

    @property
    def sample(self) -> Sample:
        """The sample of the repeat with the most cases."""
        return max((subject.sample for subject in self.subjects), key=lambda sample: sample.size)

    @cached_property
    def values(self) -> Floats:
        return np.array([subject.value for subject in self.subjects], float)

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
        if 0 < sum(subject.can_vary for subject in self.subjects) < len(self.names):
            return f"some {self.by}s have too few cases for an error of their own"
        if self.measure.grows_by_chance:
            return f"chance biases it upwards, and a mean over {self.by}s keeps that bias"
        return None

    @property
    def can_vary(self) -> bool:
        return not self.why_no_interval and all(subject.can_vary for subject in self.subjects)


AnySubject = Estimable | Repeated
