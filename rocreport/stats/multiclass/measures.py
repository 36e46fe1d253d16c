"""The measures over all classes. Each gives its value, and every row's influence value for the variance."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import ClassVar

import numpy as np

from rocreport.stats.arrays import Floats, dot
from rocreport.stats.cases import Cases
from rocreport.stats.counts import Counts
from rocreport.stats.design import scaled
from rocreport.stats.measures.auc import Auc, placements
from rocreport.stats.measures.base import BaseMeasure, IntervalRule
from rocreport.stats.measures.ece import Ece
from rocreport.stats.measures.share import share_of
from rocreport.stats.multiclass.predictions import Predictions
from rocreport.stats.subjects import RowSubject, Subject


class MulticlassMeasure(BaseMeasure):
    interval_rule: ClassVar[IntervalRule] = "rows"

    def of(self, predictions: Predictions) -> RowSubject:
        return self._of_rows(predictions) if len(predictions.true) else self._constant(None, predictions)

    def _of_rows(self, predictions: Predictions) -> RowSubject:
        raise NotImplementedError

    def _constant(self, value: float | None, predictions: Predictions) -> RowSubject:
        return RowSubject(self, value, np.zeros(len(predictions.true)), predictions.sample)

    def subject(self, value: float, influence: Floats, predictions: Predictions) -> RowSubject:
        """Removes rounding errors, so that a constant guess has a kappa of exactly 0, and no variance."""
        if np.abs(influence).max() * predictions.totals.sum() < 1e-12:
            value, influence = round(value, 12) + 0.0, np.zeros(len(influence))
        value = min(max(float(value), self.bounds[0]), self.bounds[1])
        return RowSubject(self, value, influence, predictions.sample)


def _reciprocals(amounts: Floats, predictions: Predictions) -> Floats:
    """1 over each class's amount. A class without rows gets 0, and so stays out of every mean."""
    return np.divide(1, amounts, out=np.zeros(len(amounts)), where=predictions.present)


class MulticlassAccuracy(MulticlassMeasure):
    """The share of the rows that are called their true class."""

    title = "Accuracy"
    interval_rule = "share"
    paired_test = "mcnemar_of_rows"
    is_discrete = True

    def _of_rows(self, predictions: Predictions) -> RowSubject:
        return share_of(self, predictions.right, predictions.sample)


@dataclass(frozen=True)
class TopK(MulticlassAccuracy):
    """The share of the rows whose true class is among the `k` most probable."""

    k: int

    @property
    def title(self) -> str:  # type: ignore[override]
        return f"Top-{self.k} accuracy"

    def _of_rows(self, predictions: Predictions) -> RowSubject:
        return share_of(self, predictions.in_top(self.k), predictions.sample)


class BalancedAccuracy(MulticlassMeasure):
    """The mean recall."""

    title = "Balanced accuracy"

    def _of_rows(self, predictions: Predictions) -> RowSubject:
        true, count = predictions.true, predictions.present.sum()
        per_total = _reciprocals(predictions.totals, predictions)
        recall = predictions.hits * per_total
        influence = (predictions.right - recall[true]) * per_total[true] / count
        return self.subject(recall.sum() / count, influence, predictions)


def _f1_scores(predictions: Predictions) -> tuple[Floats, Floats]:
    """Each class's F1 score, and the reciprocal of its denominator, 2 TP + FP + FN."""
    calls = predictions.amounts(predictions.called, predictions.size)
    per_total = _reciprocals(predictions.totals + calls, predictions)
    return 2 * predictions.hits * per_total, per_total


def _f1_influence(predictions: Predictions, f1: Floats, levers: Floats) -> Floats:
    """Each row's influence on a weighted sum of F1 scores. `levers` are weights over denominators."""
    true, called = predictions.true, predictions.called
    return np.asarray((2 * predictions.right - f1[true]) * levers[true] - f1[called] * levers[called])


class MacroF1(MulticlassMeasure):
    """The mean F1 score. Its interval allows for the bias of a ratio, which averaging does not shrink."""

    title = "Macro F1"
    interval_rule = "biased_rows"

    def _of_rows(self, predictions: Predictions) -> RowSubject:
        true, called, count = predictions.true, predictions.called, predictions.present.sum()
        f1, per_total = _f1_scores(predictions)
        influence = _f1_influence(predictions, f1, per_total)
        # The second-order bias: half of each F1's second derivatives, times the variances of its counts.
        right, spreads = predictions.right, predictions.sample.spreads
        squares = np.ones(len(true)) if spreads is None else spreads**2
        of_true = np.where(right, 4 * (f1[true] - 1), f1[true]) * per_total[true] ** 2
        bias = dot(squares, of_true + np.where(right, 0, f1[called]) * per_total[called] ** 2) / count
        return replace(self.subject(f1.sum() / count, influence / count, predictions), bias=float(bias))


class WeightedF1(MulticlassMeasure):
    """The mean F1 score, with each class weighted by its share of the rows."""

    title = "Weighted F1"

    def _of_rows(self, predictions: Predictions) -> RowSubject:
        (f1, per_total), total = _f1_scores(predictions), predictions.totals.sum()
        shares = predictions.totals / total
        mean = dot(shares, f1)
        influence = _f1_influence(predictions, f1, shares * per_total) + (f1[predictions.true] - mean) / total
        return self.subject(mean, influence, predictions)


@lru_cache(3)  # Every group and fold needs the same matrix, which can have a million cells.
def _costs(steps: Sequence[int], power: int) -> Floats:
    apart = np.abs(np.subtract.outer(steps, steps), dtype=float)
    return np.asarray(apart**power * (apart > 0))


@dataclass(frozen=True)
class Kappa(MulticlassMeasure):
    """Cohen's kappa: 1 minus the ratio of the observed disagreement to that expected by chance.

    A mistake weighs the distance between its two classes' `steps`, to the `power` of 0, 1 or 2.
    """

    bounds = (-1, 1)

    power: int = 0
    steps: tuple[int, ...] = ()

    @property
    def title(self) -> str:  # type: ignore[override]
        return ("Kappa", "Linear kappa", "Quadratic kappa")[self.power]

    def _of_rows(self, predictions: Predictions) -> RowSubject:
        true, called, total = predictions.true, predictions.called, predictions.totals.sum()
        of_true, of_called = predictions.totals / total, predictions.amounts(called, predictions.size) / total
        costs = _costs(self.steps or range(predictions.size), self.power)
        by_true, by_call = costs @ of_called, of_true @ costs
        if not (chance := dot(of_true, by_true)):
            return self._constant(None, predictions)
        incurred = costs[true, called]
        ratio = float(np.average(incurred, weights=predictions.sample.weights)) / chance
        influence = ratio * (by_true[true] + by_call[called] - chance) - incurred
        return self.subject(1 - ratio, influence / chance / total, predictions)


class MulticlassLogLoss(MulticlassMeasure):
    """The mean negative log of the true class's probability."""

    title = "Log loss"
    ideal = 0
    bounds = (0, math.inf)

    def _of_rows(self, predictions: Predictions) -> RowSubject:
        assert predictions.outputs
        losses, total = predictions.outputs.losses(predictions.true), predictions.totals.sum()
        if np.isinf(losses).any():
            return self._constant(math.inf, predictions)
        mean = float(np.average(losses, weights=predictions.sample.weights))
        return self.subject(mean, (losses - mean) / total, predictions)


@dataclass(frozen=True)
class TopClassEce(Ece):
    """The expected calibration error of the called class's probability."""

    binning: str = "uniform"

    def of(self, predictions: Predictions) -> Subject:
        return Subject(self, predictions.top_class)


class _MeanAuc(MulticlassMeasure):
    """One of the averages that `rank_classes` works out together."""

    def _of_rows(self, predictions: Predictions) -> RowSubject:
        return (predictions.mean_aucs or rank_classes(predictions))[self.title]


class MacroAuc(_MeanAuc):
    """The mean of each class's AUC against the rest."""

    title = "Macro AUC"


class HandTillAuc(_MeanAuc):
    """The mean AUC over ordered pairs of classes, each ranked by its first class's probability."""

    title = "Hand–Till AUC"


def rank_classes(
    predictions: Predictions, visit: Callable[[int, Cases], None] | None = None
) -> dict[str, RowSubject]:
    """Computes both mean AUCs, one class at a time, and caches them in `predictions.mean_aucs`.

    `visit` is called with each class's index and its cases against the rest, which are not kept.
    """
    true, count = predictions.true, int(predictions.present.sum())
    per_total = _reciprocals(predictions.totals, predictions)[true]
    balanced = scaled(per_total, predictions.sample.weights)
    # `placed` sums each row's placements in all the pairs that its class is in.
    sum_of_classes, sum_of_pairs, influence, placed = 0.0, 0.0, np.zeros(len(true)), np.zeros(len(true))
    for at in np.flatnonzero(predictions.present).tolist() if count > 1 else ():
        cases = predictions.against_rest(at)
        if visit:
            visit(at, cases)
        counts, positive = cases.counts, cases.rows.positive
        if not counts.has_both:
            continue
        sum_of_classes += counts.area()
        influence += cases.of_rows(*Auc().influence(counts)[:3])
        # With the other classes weighted equally, the AUC against the rest is the mean over the pairs.
        others = np.bincount(cases.rows.cell, balanced, 2 * len(counts.keys))[::2]
        beats, beaten = placements(Counts(counts.keys, counts.tp.astype(float), np.r_[0, others.cumsum()]))
        of_class = cases.of_rows(beats * (count - 1), beaten, None)
        placed += of_class
        sum_of_pairs += dot(of_class[positive], balanced[positive])
    if pairs := count * (count - 1):
        of_pairs = (placed - np.bincount(true, placed * balanced)[true]) * per_total / pairs
        means = [
            MacroAuc().subject(sum_of_classes / count, influence / count, predictions),
            HandTillAuc().subject(sum_of_pairs / pairs, of_pairs, predictions),
        ]
    else:
        means = [RowSubject(mean, None, placed, predictions.sample) for mean in (MacroAuc(), HandTillAuc())]
    predictions.mean_aucs.update({mean.measure.title: mean for mean in means})
    return predictions.mean_aucs
