"""Means of a two-class measure over several labels of the same rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from rocreport.stats.arrays import Floats, Interval, Ints, Mask, dot
from rocreport.stats.cases import Cases
from rocreport.stats.counts import thinned
from rocreport.stats.design import Design, Sample
from rocreport.stats.measures.base import BaseMeasure, CellMeasure, MeanLoss, Measure, Proportion
from rocreport.stats.subjects import RowSubject, Subject

Average = Literal["macro", "micro"]
AVERAGES: tuple[Average, ...] = ("macro", "micro")
# The jackknife groups a label's scores into about this many stretches, and leaves one case out of each.
_STRETCHES = 120


@dataclass(frozen=True)
class Mean(BaseMeasure):
    """A mean over labels `of` a two-class measure, which the job calls `name`.

    The macro mean averages the labels' values. The micro mean takes every pair of row and label as a case.
    """

    interval_rule = "biased_rows"

    average: Average
    name: str
    of: Measure

    @property
    def title(self) -> str:  # type: ignore[override]
        return f"{self.average.capitalize()} {self.of.noun}"

    @property
    def bounds(self) -> Interval:  # type: ignore[override]
        return self.of.bounds

    @property
    def ideal(self) -> float | None:  # type: ignore[override]
        return self.of.ideal


def _influence(subject: Subject) -> Floats | None:
    """Each row's influence value. None if the measure is infinite, or its interval does not use them."""
    measure, cases = subject
    if measure.grows_by_chance or not (measure.has_interval and np.isfinite(subject.value or 0)):
        return None
    influence = measure.influence(cases.counts)
    return influence and cases.influence_of_rows(influence)[0]


def _as_mean(mean: Mean, value: float | None, influence: Floats | None, sample: Sample) -> RowSubject:
    if influence is None:
        return RowSubject(mean, value, np.zeros(0), sample, has_variance=False)
    return RowSubject(mean, value, influence, sample)


@dataclass
class Macro:
    """Accumulates a macro mean label by label, since the cases of 1,000 labels would take gigabytes.

    `influence` sums each row's influence values, and becomes None once any label lacks them.
    """

    mean: Mean
    sample: Sample
    influence: Floats | None
    values: list[float] = field(default_factory=list)
    bias: float = 0
    # For each proportion with one case in its denominator: that case's row, the value, and the row's weight.
    _lone: list[tuple[int, float, float]] = field(default_factory=list)

    def add(self, subject: Subject, places: Ints | slice, *, with_bias: bool) -> None:
        """Adds one label, whose rows have the indices `places` in the sample."""
        if (value := subject.value) is None:
            return
        self.values.append(value)
        if self.influence is None or (influence := _influence(subject)) is None:
            self.influence = None
            return
        measure, cases = subject
        # Uncorrected, the variance would be too small for labels with few positives.
        if isinstance(measure, Proportion):  # Bessel's correction, for the n of its denominator.
            is_counted = _in_denominator(measure, cases)
            if (size := cases.sample.count(is_counted)) == 1:
                row, weights = int(is_counted.argmax()), cases.sample.weights
                place = row if isinstance(places, slice) else places[row]
                self._lone.append((place, value, 1 if weights is None else weights[row]))
            influence = influence * np.sqrt(size / max(size - 1, 1))
        elif measure.within_classes:  # The same in each class, as in DeLong's variance.
            sizes = np.array([cases.n_negative, cases.n_positive])
            influence = influence * np.sqrt(sizes / (sizes - 1).clip(1))[cases.rows.positive.astype(int)]
        self.influence[places] += influence
        self.bias += jackknife_bias(measure, cases) if with_bias and is_biased(measure) else 0

    def subject(self) -> RowSubject:
        """The mean of the labels so far, with their mean bias, which its interval must span."""
        if not (count := len(self.values)):
            return _as_mean(self.mean, None, None, self.sample)
        mean, influence = sum(self.values) / count, None
        if self.influence is not None:
            influence = self.influence / count
            # One case has no variance of its own. Like a stratum's lone cluster, it is centred on the mean.
            for row, value, weight in self._lone:
                influence[row] += (value - mean) / weight / count
        return replace(_as_mean(self.mean, mean, influence, self.sample), bias=self.bias / count)


def _in_denominator(measure: Proportion, cases: Cases) -> Mask:
    positive, called = cases.rows.positive, cases.flagged(measure.cutoff)
    cells: list[Any] = [positive & called, ~positive & called, positive & ~called, ~positive & ~called]
    return np.asarray(measure.parts(*cells)[1], bool)


def is_biased(measure: Measure) -> bool:
    """Whether a measure has a small-sample bias. Proportions, mean losses and the AUC have none."""
    return not isinstance(measure, Proportion | MeanLoss) and measure.paired_test != "delong"


def jackknife_bias(measure: Measure, cases: Cases) -> float:
    """Quenouille's (1956) estimate of bias. The bootstrap finds only half that of an average precision.

    Cases of one class at neighbouring scores move a measure alike, so one is left out for all of them.
    Under weights, the case left out weighs its class's total over the class's effective size.
    """
    counts = cases.counts
    if isinstance(measure, CellMeasure):
        counts = counts.only(np.unique([0, counts.step(measure.cutoff), len(counts.keys)]))
    else:
        counts = counts.corners if measure.needs == "ranking" else counts
        counts = counts.only(thinned(len(counts.keys), _STRETCHES))
    cells, classes = np.array(counts.amounts()), (cases.rows.positive, ~cases.rows.positive)
    sizes = np.array([cases.sample.effective_size(rows, by_cluster=False) for rows in classes])
    if sizes.min() < 1.5:
        return 0
    side, stretch = np.nonzero(cells > 0)
    left_out = np.minimum((cells.sum(axis=1) / sizes)[side], cells[side, stretch])
    tables = np.tile(cells, (len(side) + 1, 1, 1))
    tables[np.arange(len(side)), side, stretch] -= left_out
    tp, fp = np.pad(tables.cumsum(axis=2), ((0, 0), (0, 0), (1, 0))).transpose(1, 0, 2)
    values = measure.of_resamples(counts, tp, fp)
    bias = dot(cells[side, stretch] / left_out, values[:-1] - values[-1]) * (1 - 1 / sizes.sum())
    return bias if np.isfinite(bias) else 0


def pooled(scores: Sequence[Floats], positive: Sequence[Mask], samples: Sequence[Sample]) -> Cases:
    """All labels' rows as the cases of one score. They keep their weights, but no clusters or strata."""
    stacked = np.concatenate(scores)
    weights = [sample.weights for sample in samples if sample.weights is not None]
    design = Design(len(stacked), weight=np.concatenate(weights).astype(float) if weights else None)
    return Cases.of(stacked, np.concatenate(positive), Sample(design, slice(None)))


def micro(
    mean: Mean, subject: Subject, places: Sequence[Ints | slice], sample: Sample, rows: int
) -> RowSubject:
    """The micro mean, from a subject on `pooled` cases. For a measure at a cut-off, those are 0/1 calls.

    `places` has each label's indices among the `rows`. A row's influence is the sum over its labels, so that
    the row stays the unit of sampling.
    """
    if isinstance(subject.measure, CellMeasure):
        subject = Subject(replace(subject.measure, cutoff=1), subject.cases)
    if subject.value is None or (of_pairs := _influence(subject)) is None:
        return _as_mean(mean, subject.value, None, sample)
    influence, start = np.zeros(rows), 0
    for indices in places:
        size = rows if isinstance(indices, slice) else len(indices)
        influence[indices] += of_pairs[start : (start := start + size)]
    return _as_mean(mean, subject.value, influence, sample)
