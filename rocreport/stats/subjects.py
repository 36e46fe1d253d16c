"""A subject is a measure applied to some data: to two-class cases, or to rows with their influence values."""

from dataclasses import dataclass
from typing import NamedTuple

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
        """In the form that suits how the cases were weighted."""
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
        """Whether it follows from a stated prevalence alone."""
        return bool(self.cases.fixed_prevalence) and self.measure.interval_rule == "prevalence"

    @property
    def can_vary(self) -> bool:
        """Whether there are enough independent units for a variance, and a method that holds on them."""
        if not self.measure.has_interval or self.measure.why_no_interval(self.cases) or self.is_stated:
            return False
        return self.cases.classes_can_vary if self.measure.needs == "ranking" else self.sample.can_vary

    def deviations(self) -> Deviations | None:
        """None for a measure without influence values, which must be resampled."""
        influence = self.measure.influence(self.cases.counts)
        return influence and self.cases.deviations(influence, within_classes=self.measure.within_classes)


@dataclass(frozen=True, eq=False)
class RowSubject:
    """A measure's value, and the rate at which the weight of each row of the sample changes it.

    `bias` is how far the value lies above the truth on average.
    """

    measure: BaseMeasure
    value: float | None
    influence: Floats
    sample: Sample
    bias: float = 0

    @property
    def can_vary(self) -> bool:
        return self.sample.can_vary

    def deviations(self) -> Deviations:
        return self.sample.deviations(self.influence)


Estimable = Subject | RowSubject
