"""One model's estimates: over all classes and for each one, on all rows and in each group."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from rocreport.base.words import Unit
from rocreport.jobs.multiclass.reading import Reading, steps_in
from rocreport.jobs.shared.contract import Context
from rocreport.jobs.shared.curves import confusion_values
from rocreport.jobs.shared.parts import Part
from rocreport.sources.study.dataset import Dataset
from rocreport.sources.study.grouping import By
from rocreport.sources.study.reporting.data_notes import FEW_EVENTS
from rocreport.stats.arrays import Amounts, Ints
from rocreport.stats.intervals.estimator import Estimator, Measured
from rocreport.stats.intervals.mover import with_mover
from rocreport.stats.measures.base import BaseMeasure
from rocreport.stats.multiclass import measures
from rocreport.stats.multiclass.per_class import class_aucs, class_means, class_rates
from rocreport.stats.multiclass.predictions import Predictions
from rocreport.stats.multiclass.small_classes import Limits, class_limits, has_small_class
from rocreport.stats.subjects import Estimable

# Above this product of classes, groups and models, groups get no estimates for single classes.
MOST_IN_GROUPS = 2_400
Overall = measures.MulticlassMeasure | measures.TopClassEce


@dataclass(frozen=True, eq=False)
class Classifier(Part):
    """One model's estimates on all rows, or on one group's.

    `subjects` has the measures over all classes, by view (the part itself, a fold or a repeat) and then by
    title. `sizes` and `classes` have each class's number of rows and its estimates. If a class is small,
    `limits` has the classes' confidence limits, by the title of the mean that they widen.
    """

    subjects: dict[str, dict[str, Estimable]]
    has_folds: bool
    sizes: Ints
    limits: dict[str, Limits]
    classes: dict[str, dict[str, Measured]] = field(default_factory=dict)

    def subject(self, measure: BaseMeasure, table: Dataset | None = None) -> Estimable:
        return self.subjects[repr((table or self.table).within)][measure.title]

    def measure(self, measure: BaseMeasure) -> Measured:
        estimate, limits = super().measure(measure), self.limits.get(measure.title)
        return estimate if limits is None else with_mover(estimate, limits)

    def over_folds(self, name: str, measure: BaseMeasure, **of: Any) -> dict[str, Any] | None:
        return super().over_folds(name, measure) if self.has_folds else None

    def add_class(self, name: str, size: int, estimates: dict[str, Measured]) -> None:
        self.classes[name] = estimates
        values = self.values.setdefault("classes", {})[name] = {"n": size}
        for measure, measured in estimates.items():
            values |= self.record(measure, measured, **{"class": name})


@dataclass
class MulticlassAnalysis:
    """One model's `parts`: all rows, and then each group. `model` is None in a job without `models`.

    `steps` has each class's position in the `order` of graded classes, if there is one. `thin_folds`
    collects the names of the folds that lack a class.
    """

    model: str | None
    reading: Reading
    table: Dataset
    estimator: Estimator
    top_k: Sequence[int]
    order: Sequence[str]
    steps: tuple[int, ...]
    parts: list[Classifier] = field(default_factory=list)
    thin_folds: dict[str, None] = field(default_factory=dict)

    @classmethod
    def of_models(
        cls,
        context: Context,
        readings: Mapping[Any, Reading],
        top_k: Sequence[int],
        order: Sequence[str],
        by: By | None,
    ) -> list["MulticlassAnalysis"]:
        """An analysis for each model's reading. All readings must cover the same rows."""
        table, analyses = context.table(), []
        for model, reading in readings.items():
            steps = steps_in(table, reading, order) if order else ()
            ranks = top_k if reading.scores else ()
            analyses.append(cls(model, reading, table, context.estimator, ranks, order, steps))
        first = analyses[0]
        has_gaps = first.predictions.sample.size < table.size()
        usable = (lambda view: first.reading.rows(view).sample.size) if has_gaps else None
        views = table.groups(by, usable) if by else {}
        in_detail = len(views) * sum(len(analysis.names) for analysis in analyses) <= MOST_IN_GROUPS
        for analysis in analyses:
            analysis._add_part(table, analysis.predictions, None, in_detail=True)
            for name, view in views.items():
                analysis._add_part(view, analysis.reading.predictions(view), name, in_detail=in_detail)
        return analyses

    @cached_property
    def predictions(self) -> Predictions:
        """The model's predictions for all rows."""
        return self.reading.predictions(self.table)

    @property
    def names(self) -> list[str]:
        return self.reading.names

    @cached_property
    def listed(self) -> list[int]:
        """The classes' indices, in the order that results list them. The reading's own order breaks ties."""
        return sorted(range(len(self.names)), key=self.steps.__getitem__ if self.steps else None)

    def confusion(self, predictions: Predictions) -> tuple[list[str], Amounts]:
        """The classes' names and the confusion matrix, in the `listed` order."""
        return [self.names[at] for at in self.listed], predictions.confusion[np.ix_(self.listed, self.listed)]

    @property
    def unit(self) -> Unit:
        return self.table.plan.unit

    @property
    def whole(self) -> Classifier:
        return self.parts[0]

    @property
    def groups(self) -> list[Classifier]:
        return self.parts[1:]

    def _add_part(
        self, view: Dataset, predictions: Predictions, group: str | None, *, in_detail: bool
    ) -> None:
        """Estimates the measures over all classes and, `in_detail`, those of each class and each fold."""
        # These come first, since the mean AUCs then reuse the classes' rankings.
        classes = self._classes(view, predictions) if in_detail else []
        subjects = self._subjects(view, predictions)
        for name, fold in view.folds().items() if in_detail else ():
            in_fold = self.reading.predictions(fold)
            subjects |= self._subjects(fold, in_fold)
            if group is None and (in_fold.present != predictions.present).any():
                self.thin_folds[name] = None
        limits = self._limits(predictions, [estimates["auc"] for estimates in classes if "auc" in estimates])
        part = Classifier(
            view, self.estimator, group, subjects, in_detail, predictions.sizes, limits, model=self.model
        )
        self.parts.append(part)
        part.values["n"] = int(predictions.sizes.sum())
        for name, measure in self._overall.items():
            part.estimate(name, measure)
        if in_detail:
            for at in self.listed:
                part.add_class(self.names[at], int(part.sizes[at]), classes[at])
            part.values["confusion"] = confusion_values(*self.confusion(predictions))

    def _subjects(self, view: Dataset, predictions: Predictions) -> dict[str, dict[str, Estimable]]:
        """The entries of `Classifier.subjects` for a view, or for each of its repeats if it has any."""
        subjects: dict[str, dict[str, Estimable]] = {}
        for repeat in view.repeats.values() or [view]:
            in_repeat = predictions if repeat is view else self.reading.predictions(repeat)
            subjects[repr(repeat.within)] = {
                measure.title: measure.of(in_repeat) for measure in self._overall.values()
            }
        return subjects

    def _classes(self, view: Dataset, predictions: Predictions) -> list[dict[str, Measured]]:
        """Each class's precision, recall and F1 score, and its AUC if the model gives probabilities."""
        every = {name: self.reading.predictions(repeat) for name, repeat in view.repeats.items()}
        if repeats := {name: in_repeat for name, in_repeat in every.items() if in_repeat.sample.size}:
            return [class_means(repeats, at, self.estimator) for at in range(predictions.size)]
        aucs = class_aucs(predictions, self.estimator) if predictions.outputs else []
        classes = class_rates(predictions, self.estimator)
        for estimates, auc in zip(classes, aucs, strict=False):
            estimates["auc"] = auc
        return classes

    def _limits(self, predictions: Predictions, aucs: Sequence[Measured]) -> dict[str, Limits]:
        if not (predictions.sample.can_vary and has_small_class(predictions, FEW_EVENTS)):
            return {}
        recalls, f1 = class_limits(predictions, self.estimator.confidence)
        limits = {measures.BalancedAccuracy.title: recalls, measures.MacroF1.title: f1}
        areas = [(auc.value, *auc.interval) for auc in aucs if auc.interval]
        if len(areas) == predictions.present.sum():
            limits[measures.MacroAuc.title] = np.array(areas).T
        return limits

    @cached_property
    def _overall(self) -> dict[str, Overall]:
        """The measures over all classes, by name."""
        overall: dict[str, Overall] = {
            "accuracy": measures.MulticlassAccuracy(),
            **{f"top_{k}": measures.TopK(k) for k in self.top_k},
            "balanced_accuracy": measures.BalancedAccuracy(),
            "macro_f1": measures.MacroF1(),
            "weighted_f1": measures.WeightedF1(),
            "kappa": measures.Kappa(),
        }
        if self.steps:
            overall["linear_kappa"] = measures.Kappa(1, self.steps)
            overall["quadratic_kappa"] = measures.Kappa(2, self.steps)
        if self.predictions.outputs:
            overall["macro_auc"] = measures.MacroAuc()
            overall["hand_till_auc"] = measures.HandTillAuc()
            overall["log_loss"] = measures.MulticlassLogLoss()
            overall["ece"] = measures.TopClassEce()
        return overall
