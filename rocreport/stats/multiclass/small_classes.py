"""Wider intervals for means over classes, where a class is too small to estimate its own variance."""

import numpy as np

from rocreport.stats.arrays import Amounts, Floats
from rocreport.stats.design import scaled
from rocreport.stats.intervals.classical import exact_limits
from rocreport.stats.multiclass.predictions import Predictions

# Three rows (the estimate, its lower limit and its upper limit), with a column for each class.
Limits = Floats


def has_small_class(predictions: Predictions, few: int) -> bool:
    """Whether some class has fewer than `few` rows, or has a recall of 0 or 1."""
    present, hits = predictions.present, np.bincount(predictions.true, predictions.right, predictions.size)
    is_mixed = (hits > 0) & (hits < np.bincount(predictions.true, minlength=predictions.size))
    return bool((present & ((predictions.sizes < few) | ~is_mixed)).any())


def class_limits(predictions: Predictions, confidence: float) -> tuple[Limits, Limits]:
    """Exact limits for the classes' recalls and F1 scores. Weights enter through Kish's effective size."""
    sample, present, size = predictions.sample, predictions.present, predictions.size
    squares = scaled(np.ones(len(predictions.true)), sample.spreads) ** 2
    of_class = np.bincount(predictions.true, squares, size)
    of_false_calls = np.bincount(predictions.called, squares * ~predictions.right, size)

    def limits(totals: Amounts, squared: Amounts) -> Limits:
        shares, sizes = predictions.hits[present] / totals[present], totals[present] ** 2.0 / squared[present]
        return np.array([shares, *exact_limits(shares.clip(0, 1) * sizes, sizes, confidence)])

    # The Jaccard index J = TP / (TP + FP + FN) is a binomial share, and F1 = 2 J / (1 + J).
    either = predictions.totals + predictions.amounts(predictions.called, size) - predictions.hits
    jaccard = limits(either, of_class + of_false_calls)
    return limits(predictions.totals, of_class), 2 * jaccard / (1 + jaccard)
