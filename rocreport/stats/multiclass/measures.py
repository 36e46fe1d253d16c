"""The measures of several classes. Those over all classes come with each row's influence on them."""

import math
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from rocreport.stats.arrays import Floats, Interval, dot
from rocreport.stats.cases import Cases, Influence
from rocreport.stats.counts import Counts
from rocreport.stats.design import scaled
from rocreport.stats.measures.auc import Auc, placements
from rocreport.stats.measures.base import Measure
from rocreport.stats.measures.ppv import Ppv
from rocreport.stats.measures.sensitivity import Sensitivity
from rocreport.stats.multiclass.predictions import Predictions


class Precision(Ppv):
    title = "Precision"


class Recall(Sensitivity):
    title = "Recall"


class Accuracy(Sensitivity):
    """The share of the rows that are flagged as right, where all count as positive."""

    title = "Accuracy"


@dataclass(frozen=True)
class TopK(Accuracy):
    k: int = 1

    @property
    def title(self) -> str:  # type: ignore[override]
        return f"Top-{self.k} accuracy"


@dataclass(frozen=True)
class Overall(Measure):
    """A measure that is `known` already, with the rate at which each row's weight changes it.

    Its cases are `Predictions.row_by_row`. `bias` is how far it lies above the truth on average.
    """

    needs = "risk"  # Unlike a ranking, it needs no negatives.

    known: float | None = None
    slopes: Floats = field(default_factory=lambda: np.zeros(0), compare=False)
    bias: float = 0

    @classmethod
    def of(cls, predictions: Predictions) -> Self:
        return cls._of_rows(predictions) if len(predictions.true) else cls()

    @classmethod
    def _of_rows(cls, predictions: Predictions) -> Self:
        raise NotImplementedError

    @classmethod
    def tidied(cls, value: float, slopes: Floats, predictions: Predictions) -> Self:
        """Without what is only rounding: a constant guess has a kappa of 0, and no spread in it."""
        if np.abs(slopes).max() * predictions.totals.sum() < 1e-12:
            value, slopes = round(value, 12) + 0.0, np.zeros(len(slopes))
        return cls(min(max(float(value), cls.bounds[0]), cls.bounds[1]), slopes)

    def widened(self, interval: Interval) -> Interval:
        """To hold the truth with the bias or without: it is far smaller if the classes' sizes were fixed."""
        low, high = interval
        return max(self.bounds[0], min(low, low - self.bias)), min(
            self.bounds[1], max(high, high - self.bias)
        )

    def value(self, counts: Counts) -> float | None:
        return self.known

    def influence(self, counts: Counts) -> Influence:
        return Influence(self.slopes, np.zeros(len(self.slopes)))


def _inverse(amounts: Floats, predictions: Predictions) -> Floats:
    """0 for a class without rows, which stays out of every mean."""
    return np.divide(1, amounts, out=np.zeros(len(amounts)), where=predictions.present)


def _hits(predictions: Predictions) -> Floats:
    return predictions.amounts(2 * predictions.true + predictions.right, 2 * predictions.size)[1::2]


class BalancedAccuracy(Overall):
    """The mean recall."""

    title = "Balanced accuracy"

    @classmethod
    def _of_rows(cls, predictions: Predictions) -> Self:
        true, count = predictions.true, predictions.present.sum()
        per_total = _inverse(predictions.totals, predictions)
        recall = _hits(predictions) * per_total
        slopes = (predictions.right - recall[true]) * per_total[true] / count
        return cls.tidied(recall.sum() / count, slopes, predictions)


class MacroF1(Overall):
    """The mean F1 score. Averaging many classes shrinks its error, but not each one's bias as a ratio."""

    title = "Macro F1"

    @classmethod
    def _of_rows(cls, predictions: Predictions) -> Self:
        true, called, count = predictions.true, predictions.called, predictions.present.sum()
        per_total = _inverse(predictions.totals + predictions.amounts(called, predictions.size), predictions)
        f1 = 2 * _hits(predictions) * per_total
        slopes = (2 * predictions.right - f1[true]) * per_total[true] - f1[called] * per_total[called]
        # Half of each F1's second derivatives in its hits and its errors, times their variances.
        right, spreads = predictions.right, predictions.sample.spreads
        squares = np.ones(len(true)) if spreads is None else spreads**2
        of_true = np.where(right, 4 * (f1[true] - 1), f1[true]) * per_total[true] ** 2
        bias = dot(squares, of_true + np.where(right, 0, f1[called]) * per_total[called] ** 2) / count
        return replace(cls.tidied(f1.sum() / count, slopes / count, predictions), bias=float(bias))


class Kappa(Overall):
    """Cohen's: the agreement beyond chance, as a share of the most that there could be."""

    title = "Kappa"
    bounds = (-1, 1)

    @classmethod
    def _of_rows(cls, predictions: Predictions) -> Self:
        true, called, total = predictions.true, predictions.called, predictions.totals.sum()
        of_true, of_called = predictions.totals / total, predictions.amounts(called, predictions.size) / total
        agreed, chance = _hits(predictions).sum() / total, dot(of_true, of_called)
        if chance >= 1:
            return cls()
        kappa = (agreed - chance) / (1 - chance)
        slopes = predictions.right - agreed - (1 - kappa) * (of_called[true] + of_true[called] - 2 * chance)
        return cls.tidied(kappa, slopes / (1 - chance) / total, predictions)


class LogLoss(Overall):
    """The mean of minus the log of the probability that the true class was given."""

    title = "Log loss"
    ideal = 0
    bounds = (0, math.inf)

    @classmethod
    def _of_rows(cls, predictions: Predictions) -> Self:
        assert predictions.outputs
        losses, total = predictions.outputs.losses(predictions.true), predictions.totals.sum()
        if np.isinf(losses).any():
            return cls(math.inf)
        mean = float(np.average(losses, weights=predictions.sample.weights))
        return cls.tidied(mean, (losses - mean) / total, predictions)


class MacroAuc(Overall):
    """The mean of each class's AUC against the rest."""

    title = "Macro AUC"


class HandTillAuc(Overall):
    """The mean AUC over ordered pairs of classes, each by the first one's probability."""

    title = "Hand–Till AUC"


class Areas:
    """Adds up both means of AUCs a class at a time, so that no class's ranking need be kept."""

    def __init__(self, predictions: Predictions) -> None:
        self._predictions = predictions
        self._count = int(predictions.present.sum())
        self._per_total = _inverse(predictions.totals, predictions)[predictions.true]
        self._balanced = scaled(self._per_total, predictions.sample.weights)
        self._macro, self._macro_slopes = 0.0, np.zeros(len(predictions.true))
        # For each row, the sum of its placements in all the pairs that its class is in.
        self._placed = np.zeros(len(predictions.true))
        self._pairs = 0.0

    def add(self, cases: Cases) -> None:
        """Takes `Predictions.against_rest` of a class."""
        counts, cell, positive = cases.counts, cases.rows.cell, cases.rows.positive
        if not counts.has_both:
            return
        self._macro += counts.area()
        self._macro_slopes += cases.of_rows(*Auc().influence(counts))
        # With the other classes weighted equally, the AUC against the rest is the mean over the pairs.
        others = np.bincount(cell, self._balanced, 2 * len(counts.keys))[::2]
        beats, beaten = placements(Counts(counts.keys, counts.tp.astype(float), np.r_[0, others.cumsum()]))
        placed = cases.of_rows(beats * (self._count - 1), beaten, None)
        self._placed += placed
        self._pairs += dot(placed[positive], self._balanced[positive])

    def macro(self) -> MacroAuc:
        if self._count < 2:
            return MacroAuc()
        return MacroAuc.tidied(self._macro / self._count, self._macro_slopes / self._count, self._predictions)

    def hand_till(self) -> HandTillAuc:
        if not (pairs := self._count * (self._count - 1)):
            return HandTillAuc()
        true = self._predictions.true
        means = np.bincount(true, self._placed * self._balanced)
        slopes = (self._placed - means[true]) * self._per_total / pairs
        return HandTillAuc.tidied(self._pairs / pairs, slopes, self._predictions)
