"""The estimates: over all classes and for each one, on all rows and in each group."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, cast

import numpy as np

from rocreport.job import Context
from rocreport.jobs.multiclass.reading import Reading
from rocreport.jobs.shared.breakdown import Breakdown, Part
from rocreport.jobs.shared.comparisons import Comparisons
from rocreport.jobs.shared.confusion import by_class
from rocreport.results.result import Estimate
from rocreport.sources.study.binary import Binary
from rocreport.sources.study.cautions import FEW_EVENTS
from rocreport.sources.study.dataset import Dataset
from rocreport.sources.study.grouping import By, by_title
from rocreport.sources.study.scores import Score
from rocreport.stats.arrays import Ints
from rocreport.stats.cases import Cases
from rocreport.stats.intervals.estimator import Estimator, Measured, Subject
from rocreport.stats.measures.base import Measure
from rocreport.stats.multiclass import measures
from rocreport.stats.multiclass.per_class import class_aucs, class_rates
from rocreport.stats.multiclass.predictions import Predictions

# With more classes than this, the page shows the weakest ones and the most confused pairs.
MOST_SHOWN = 12
# With more than this, the matrix needs the page's whole width.
MOST_ACROSS = 7
# With more classes times groups than this, a group has only the pooled measures over all classes.
MOST_IN_GROUPS = 2_400

_CLASSIFIER = Score("classifier", "the classifier")


def _top_name(k: int) -> str:
    return f"top_{k}"


class Pair(NamedTuple):
    """A class, another that it was called, and that `amount` as a `share` of the first."""

    true: str
    called: str
    amount: float
    share: float


@dataclass(frozen=True, eq=False)
class Classifier(Part):
    """The classifier on all rows, or on one group's, in the shape that the kit compares and draws.

    `subjects` has its measures over all classes by title, for its own rows (None) and for each fold.
    `sizes` counts each class's rows, and `classes` has each one's estimates.
    """

    subjects: dict[str | None, dict[str, Subject]] = field(default_factory=dict)
    sizes: Ints = field(default_factory=lambda: np.zeros(0, np.int64))
    classes: dict[str, dict[str, Measured]] = field(default_factory=dict)

    @property
    def label(self) -> str:
        return "All rows" if self.group is None else self.group

    def subject(self, measure: Measure, table: Dataset | None = None) -> Subject:
        return self.subjects[table.within[-1].name if table else None][measure.title]

    def measure(self, measure: Measure) -> Measured:
        return self.estimator.of(self.subject(measure))

    def over_folds(self, measure: Measure) -> dict[str, Any] | None:
        return super().over_folds(measure) if len(self.subjects) > 1 else None

    def class_cell(self, name: str, measure: str) -> Estimate:
        found = self.classes[name][measure]
        return Estimate(found.value, found.interval)


@dataclass
class _Estimating:
    """Makes a Classifier of each view of a table. `thin_folds` collects the folds that lack a class."""

    estimator: Estimator
    reading: Reading
    top_k: Sequence[int]
    thin_folds: dict[str, None] = field(default_factory=dict)

    def classifier(
        self, view: Dataset, predictions: Predictions, group: str | None, *, each_class: bool
    ) -> Classifier:
        names = self.reading.names
        aucs = class_aucs(predictions, self.estimator) if each_class and predictions.outputs else []
        own = self._subjects(predictions)
        subjects: dict[str | None, dict[str, Subject]] = {None: _by_title(own)}
        for name, fold in view.folds().items() if each_class else ():
            in_fold = self.reading.predictions(fold)
            subjects[name] = _by_title(self._subjects(in_fold))
            if group is None and (in_fold.present != predictions.present).any():
                self.thin_folds[name] = None
        right = Cases.of(
            predictions.right.astype(float), np.ones(len(predictions.true), bool), predictions.sample
        )
        binary = Binary(_CLASSIFIER, right.counts, "right", "wrong", cases=right)
        part = Classifier(view, binary, self.estimator, group, subjects=subjects, sizes=predictions.sizes)
        part.values["n"] = int(predictions.sizes.sum())
        for name, subject in own.items():
            part.estimate(name, subject.measure)
        if each_class:
            for at, rates in enumerate(class_rates(predictions, self.estimator)):
                part.classes[names[at]] = rates | ({"auc": aucs[at]} if aucs else {})
            part.values["confusion"] = by_class(names, predictions.confusion)
        return part

    def _subjects(self, predictions: Predictions) -> dict[str, Any]:
        """The measures over all classes, by name."""
        overall: dict[str, measures.MulticlassMeasure] = {
            "accuracy": measures.MulticlassAccuracy(),
            **{_top_name(k): measures.TopK(k) for k in self.top_k},
            "balanced_accuracy": measures.BalancedAccuracy(),
            "macro_f1": measures.MacroF1(),
            "kappa": measures.Kappa(),
        }
        if predictions.outputs:
            overall["macro_auc"], overall["hand_till_auc"] = measures.MacroAuc(), measures.HandTillAuc()
            overall["log_loss"] = measures.MulticlassLogLoss()
        return {name: measure.of(predictions) for name, measure in overall.items()}


def _by_title(subjects: dict[str, Subject]) -> dict[str, Subject]:
    return {each.measure.title: each for each in subjects.values()}


@dataclass(frozen=True)
class Analysis:
    """`predictions` are those of all rows, and `thin_folds` the folds that lack one of their classes."""

    names: list[str]
    top_k: Sequence[int]
    predictions: Predictions
    comparisons: Comparisons
    thin_folds: list[str]

    @classmethod
    def of(cls, context: Context, reading: Reading, top_k: Sequence[int], by: By | None) -> "Analysis":
        table, estimating = context.table(), _Estimating(context.estimator, reading, top_k)
        views = table.groups(by) if by else {}
        predictions = reading.predictions(table)
        whole = estimating.classifier(table, predictions, None, each_class=True)
        each_class = len(views) * len(reading.names) <= MOST_IN_GROUPS
        groups = [
            estimating.classifier(view, reading.predictions(view), name, each_class=each_class)
            for name, view in views.items()
        ]
        breakdown = Breakdown([whole])
        if by:
            parts: dict[str, list[Part]] = {each.label: [each] for each in groups}
            breakdown = Breakdown([whole], parts, by_title(by), table.is_ordered(by))
        # A mean over other classes is another measure, and one over small classes has too small a variance.
        tested = ["accuracy"]
        if all(each.sizes[predictions.present].min() >= FEW_EVENTS for each in groups):
            tested += [name for name in ("balanced_accuracy", "macro_auc") if name in whole.measures]
        comparisons = Comparisons.of(breakdown, tested)
        return cls(reading.names, top_k, predictions, comparisons, list(estimating.thin_folds))

    @property
    def breakdown(self) -> Breakdown:
        return self.comparisons.breakdown

    @property
    def whole(self) -> Classifier:
        return cast(Classifier, self.breakdown.whole[0])

    @property
    def groups(self) -> list[Classifier]:
        return cast(list[Classifier], self.breakdown.groups_of(self.whole))

    @property
    def has_many(self) -> bool:
        return len(self.names) > MOST_SHOWN

    @cached_property
    def weakest(self) -> list[str]:
        """The classes with rows, by the upper limit of their recall, so that one missed row does not lead."""
        recalls = {name: own["recall"] for name, own in self.whole.classes.items()}
        limits = {
            name: (each.interval[1] if each.interval else 1, each.value)
            for name, each in recalls.items()
            if each.value is not None
        }
        return sorted(limits, key=limits.__getitem__)

    @cached_property
    def confused(self) -> list[Pair]:
        """The commonest mistakes."""
        confusion, totals = self.predictions.confusion, self.predictions.totals
        true, called = np.nonzero(confusion * (1 - np.eye(len(confusion), dtype=np.int8)))
        amounts = confusion[true, called]
        shares = amounts / totals[true]
        return [
            Pair(self.names[true[at]], self.names[called[at]], amounts[at].item(), float(shares[at]))
            for at in np.lexsort((-shares, -amounts))[:MOST_SHOWN]
        ]

    @property
    def values(self) -> dict[str, Any]:
        values = self._values(self.whole)
        if self.groups:
            values["groups"] = {each.label: self._values(each) for each in self.groups}
            for name in ("heterogeneity", "group_comparisons"):
                tests = self.comparisons.values[name]
                values[name] = [{key: test[key] for key in test if key != "score"} for test in tests]
        return values

    def _values(self, part: Classifier) -> dict[str, Any]:
        values = self._by_k(part.values, ("", "_se", "_ci"))
        if "folds" in values:
            values["folds"] = self._by_k(values["folds"], ("",))
        if part.classes:
            values["classes"] = {
                name: {"n": size} | {key: value for each in own.items() for key, value in _keyed(*each)}
                for (name, own), size in zip(part.classes.items(), part.sizes.tolist(), strict=True)
            }
        return values

    def _by_k(self, flat: dict[str, Any], endings: Sequence[str]) -> dict[str, Any]:
        """With `top_5_ci` moved to `top_k_ci.5`, and so on."""
        values = dict(flat)
        for ending in endings if self.top_k else ():
            values[f"top_k{ending}"] = {str(k): values.pop(_top_name(k) + ending) for k in self.top_k}
        return values


def _keyed(name: str, found: Measured) -> list[tuple[str, Any]]:
    return [(name, found.value), (f"{name}_se", found.se), (f"{name}_ci", found.interval)]
