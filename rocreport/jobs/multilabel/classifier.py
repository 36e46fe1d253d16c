"""One model on all rows or on one group's: each label's estimates, and their macro and micro means."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, cast

import numpy as np

from rocreport.jobs.multilabel.reading import Label, Reading
from rocreport.jobs.multilabel.thresholds import LabelCutoff, Thresholds
from rocreport.jobs.shared.parts import Part
from rocreport.sources.study.dataset import Dataset, as_risks
from rocreport.sources.study.reporting.data_notes import FEW_EVENTS
from rocreport.stats import multilabel
from rocreport.stats.cases import Cases
from rocreport.stats.intervals.methods import Measured
from rocreport.stats.intervals.mover import with_mover
from rocreport.stats.measures.base import CellMeasure, Measure
from rocreport.stats.multilabel import AVERAGES, Average, Macro, Mean
from rocreport.stats.subjects import AnySubject, RowSubject, Subject


@dataclass(frozen=True, eq=False)
class Classifier(Part):
    """Filled by `add_label` for each label in turn, and then by `add_means`.

    For each label, `labels` has its estimates, `sizes` its numbers of positives and negatives, and `calls`
    its numbers of rows called positive and negative. `_means` caches the means' subjects for each view.
    """

    reading: Reading
    kinds: Mapping[str, type[Measure]]
    thresholds: Thresholds | None
    labels: list[dict[str, Measured]] = field(default_factory=list)
    sizes: list[tuple[int, int]] = field(default_factory=list)
    calls: list[tuple[int, int]] = field(default_factory=list)
    _means: dict[str, dict[tuple[Average, str], RowSubject]] = field(default_factory=dict)

    def threshold(self, at: int) -> LabelCutoff:
        return self.thresholds.by_model[self.model][at] if self.thresholds else LabelCutoff(None, None)

    def two_class(self, name: str, cutoff: float | None = None) -> Measure:
        """The measure as it applies to a single label."""
        kind = self.kinds[name]
        return kind(cutoff) if issubclass(kind, CellMeasure) else kind()

    def _mean(self, average: Average, name: str) -> Mean:
        return Mean(average, name, self.two_class(name))

    def is_optimistic(self, name: str) -> bool:
        """Whether a measure is taken at cut-offs that were chosen on these same rows."""
        are_chosen_here = self.thresholds is not None and self.thresholds.chosen_here
        return are_chosen_here and issubclass(self.kinds[name], CellMeasure)

    def _subjects(self, cases: Cases, at: int) -> dict[str, Subject]:
        """Every measure on these cases, with the cut-off and the scale of the label `at`."""
        needs_risks = any(kind.needs == "risk" for kind in self.kinds.values())
        risks = as_risks(cases, self.reading.scores[self.model][at]) if needs_risks else cases
        cutoff = self.threshold(at).cutoff
        return {
            name: Subject(self.two_class(name, cutoff), risks if kind.needs == "risk" else cases)
            for name, kind in self.kinds.items()
        }

    def add_label(self, at: int, views: Mapping[str, Label]) -> dict[str, AnySubject]:
        """Estimates one label, and returns its subjects by measure.

        `views` has the label's rows in this part and in each of its repeats, by `repr(view.within)`.
        """
        label, name = views[repr(self.table.within)], self.reading.names[at]
        by_view = {
            place: self._subjects(views[place].cases(self.model), at)
            for place in (repr(view.within) for view in self.table.repeats.values() or [self.table])
        }
        subjects = {
            measure: self.table.subject(lambda view: by_view[repr(view.within)][measure])  # noqa: B023
            for measure in self.kinds
        }
        self.sizes.append((label.sample.count(label.positive), label.sample.count(~label.positive)))
        if (cutoff := self.threshold(at).cutoff) is not None:
            is_called = label.scores[self.model] >= cutoff
            self.calls.append((label.sample.count(is_called), label.sample.count(~is_called)))
        self.labels.append({measure: self.estimator.once(subject) for measure, subject in subjects.items()})
        values: dict[str, Any] = dict(zip(("n_positive", "n_negative"), self.sizes[at], strict=True))
        values |= {"threshold": self.threshold(at).cutoff} if self.thresholds else {}
        for measure, measured in self.labels[at].items():
            values |= self.record(measure, measured, label=name)
        self.values.setdefault("labels", {})[name] = values
        return subjects

    def add_means(self) -> None:
        """The frames name a mean `macro_auc`, and the results file has it as `macro.auc`."""
        for average in AVERAGES:
            for name in self.kinds:
                self.estimate(f"{average}_{name}", self._mean(average, name))
                for ending in ("", "_se", "_ci"):
                    self.values[average][name + ending] = self.values.pop(f"{average}_{name}{ending}")

    def add_out_of_bag(self) -> None:
        """Adds each label's and each mean's value on rows that had no part in choosing the cut-offs."""
        unseen = [self.threshold(at).unseen for at in range(len(self.labels))]
        labels = list(self.values["labels"].items())
        for name in filter(self.is_optimistic, self.kinds):
            measure = cast(CellMeasure, self.two_class(name))
            values = [cells and measure.of_cells(cells) for cells in unseen]
            for (label, of_label), value in zip(labels, values, strict=True):
                of_label.setdefault("out_of_bag", {})[name] = value
                self.record(name, Measured(value), label=label, variant="out_of_bag")
            means: dict[str, Any] = dict.fromkeys(AVERAGES)
            if None not in unseen and (known := [value for value in values if value is not None]):
                means = {
                    "macro": float(np.mean(known)),
                    "micro": measure.of_cells(np.array(unseen).sum(axis=0).tolist()),
                }
            for average, value in means.items():
                self.values[average].setdefault("out_of_bag", {})[name] = value
                self.record(f"{average}_{name}", Measured(value), variant="out_of_bag")

    def subject(self, measure: Mean, table: Dataset | None = None) -> RowSubject:
        view = table or self.table
        if (place := repr(view.within)) not in self._means:
            self._means[place] = self._means_in(view)
        return self._means[place][measure.average, measure.name]

    def measure(self, measure: Mean) -> Measured:
        """With a rare label, a macro mean's variance is underestimated, so MOVER widens its interval."""
        mean, subject = super().measure(measure), self.mean(measure)
        is_small = measure.average == "macro" and self.has_small_label(measure.name)
        if not (is_small and subject.can_vary and mean.se is not None):
            return mean
        # A label that occurs but is never called could have any precision.
        estimates = (
            label[measure.name] for label, sizes in zip(self.labels, self.sizes, strict=True) if sizes[0]
        )
        rows = [
            (mean.value if estimate.value is None else estimate.value, *(estimate.interval or measure.bounds))
            for estimate in estimates
        ]
        limits = np.array(rows).T
        return with_mover(mean, limits, measure.bounds) if rows and np.isfinite(limits).all() else mean

    def has_small_label(self, name: str) -> bool:
        """Whether some label has few positives, few negatives or, if that matters to a measure, few calls."""
        return self.has_few_calls(name) or any(0 < size < FEW_EVENTS for pair in self.sizes for size in pair)

    def has_few_calls(self, name: str) -> bool:
        """Whether a measure depends on the number of calls, as precision does, and some label has few."""
        measure = self.two_class(name)
        if not isinstance(measure, CellMeasure) or measure.within_classes:
            return False
        return any(any(calls) and min(calls) < FEW_EVENTS for calls in self.calls)

    def _means_in(self, view: Dataset) -> dict[tuple[Average, str], RowSubject]:
        """Every mean's subject on a view, made together so that all measures share each label's sorting."""
        rows = self.reading.rows(view)
        sample, count = rows.sample, len(rows.classes)
        labels = [self.reading.label(sample, at, [self.model]) for at in range(len(self.reading.names))]
        macro = {name: Macro(self._mean("macro", name), sample, np.zeros(count)) for name in self.kinds}
        for at, label in enumerate(labels):
            for name, subject in self._subjects(label.cases(self.model), at).items():
                needs_bias = view.within == self.table.within and not self.is_optimistic(name)
                macro[name].add(subject, label.places, with_bias=needs_bias)
        means: dict[tuple[Average, str], RowSubject] = {
            ("macro", name): macro[name].subject() for name in macro
        }

        places = [label.places for label in labels]
        for of_calls in {issubclass(kind, CellMeasure) for kind in self.kinds.values()}:
            for name, subject in self._subjects(self._pooled(labels, of_calls=of_calls), 0).items():
                if isinstance(subject.measure, CellMeasure) == of_calls:
                    mean = self._mean("micro", name)
                    means["micro", name] = multilabel.micro(mean, subject, places, sample, count)
        # Averaging shrinks the standard error, but not the optimism of chosen cut-offs: intervals would miss.
        return {
            (average, name): replace(subject, has_variance=False) if self.is_optimistic(name) else subject
            for (average, name), subject in means.items()
        }

    def _pooled(self, labels: Sequence[Label], *, of_calls: bool) -> Cases:
        """All labels' rows as one set of cases: their scores, or their 0/1 calls at each label's cut-off."""
        scores = [label.scores[self.model] for label in labels]
        for at in range(len(labels)) if of_calls else ():
            cutoff = self.threshold(at).cutoff
            scores[at] = np.zeros(len(scores[at])) if cutoff is None else (scores[at] >= cutoff).astype(float)
        positive, samples = [label.positive for label in labels], [label.sample for label in labels]
        return multilabel.pooled(scores, positive, samples)
