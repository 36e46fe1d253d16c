"""Precision against recall, and net benefit."""

import numpy as np

from rocreport.stats.arrays import Floats, Ints
from rocreport.stats.counts import Counts


def average_precision(tp: Ints, fp: Ints | Floats) -> Floats:
    """The step sum along the last axis: each positive found counts the precision at its threshold."""
    precision = tp[..., 1:] / np.maximum(tp[..., 1:] + fp[..., 1:], 1)
    return np.asarray(np.sum(np.diff(tp) * precision, axis=-1) / tp[..., -1])


def net_benefit(counts: Counts, thresholds: Floats, prevalence: float) -> Floats:
    """Of treating those whose risk is at least each threshold (Vickers and Elkin, 2006)."""
    steps = counts.steps(thresholds)
    found, flagged = counts.tp[steps] / counts.positives, counts.fp[steps] / counts.negatives
    return np.asarray(prevalence * found - (1 - prevalence) * flagged * thresholds / (1 - thresholds))


def treat_all(thresholds: Floats, prevalence: float) -> Floats:
    return prevalence - (1 - prevalence) * thresholds / (1 - thresholds)
