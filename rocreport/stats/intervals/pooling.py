"""Random-effects meta-analysis of one measure across independent groups, such as centres."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np

from rocreport.stats.arrays import Floats, Interval
from rocreport.stats.intervals import heterogeneity, scales
from rocreport.stats.intervals.joint import Joint
from rocreport.stats.intervals.methods import Measured
from rocreport.stats.measures.base import Proportion
from rocreport.stats.subjects import AnySubject, Subject


@dataclass(frozen=True)
class Pooled:
    """The fields are keys of the results. `tau2` is on the scale that the groups were pooled on."""

    n_groups: int
    estimate: float | None = None
    estimate_ci: Interval | None = None
    prediction_interval: Interval | None = None
    tau2: float | None = None


def of_groups(subjects: Sequence[AnySubject], estimates: Sequence[Measured], joint: Joint) -> Pooled:
    """Pools on the scale of the measure's interval. Groups without an estimate or a variance stay out."""
    bounds = (-math.inf, math.inf)
    if not heterogeneity.is_on_own_scale(estimates):
        bounds, joint = joint.bounds, heterogeneity.rescaled(subjects, estimates, joint)
    values, variances = joint.values.copy(), joint.variances()
    for at, (subject, estimate) in enumerate(zip(subjects, estimates, strict=True)):
        if estimate.interval and (of_cells := _of_cells(subject, estimate, bounds)):
            values[at], variances[at] = of_cells
    used = np.isfinite(values) & (variances > 0) & (variances < np.inf)
    # Half-cases alone would give a pooled value that no group has.
    distinct = {estimate.value for estimate in estimates if estimate.interval}
    is_bound = len(distinct) == 1 and distinct.pop() in subjects[0].measure.bounds
    if (count := int(used.sum())) < 2 or is_bound:
        return Pooled(count)
    mean, variance, tau2 = random_effects(values[used], variances[used])
    critical, (least, most) = scales.critical(joint.confidence, count - 1), subjects[0].measure.bounds

    def around(spread: float) -> Interval:
        low, high = (scales.unlink(mean + side * critical * math.sqrt(spread), bounds) for side in (-1, 1))
        return float(max(least, low)), float(min(most, high))

    return Pooled(count, scales.unlink(mean, bounds), around(variance), around(variance + tau2), tau2)


def is_sparse(subjects: Sequence[AnySubject]) -> bool:
    """Whether the normal approximation fails: on a bound, or with under 5 in a cell of most groups' rates.

    A group's weight then falls as its value nears the bound, which pulls the pooled value away from it.
    """
    measure = subjects[0].measure
    if not isinstance(measure, Proportion):
        return any(own.value in measure.bounds for own in subjects)
    cases = [cast(Subject, subject.singles[0]).cases for subject in subjects]
    rates = [measure.parts(*own.counts.cells(measure.cutoff)) for own in cases]
    smaller = [
        min(hits, size - hits) * own.size / own.counts.total
        for (hits, size), own in zip(rates, cases, strict=True)
        if size
    ]
    return 2 * sum(size < 5 for size in smaller) > len(smaller)


def _of_cells(subject: AnySubject, estimate: Measured, bounds: Interval) -> tuple[float, float] | None:
    """A measure of four cells with its textbook variance, or None where the design's variance is better.

    At a bound, such as a rate of 0 or 1, each cell gets half a case more.
    """
    is_at_bound = estimate.value is not None and not (bounds[0] < estimate.value < bounds[1] and estimate.se)
    single, *other_repeats = subject.singles
    if not (isinstance(single, Subject) and (measure := single.cell_measure)):
        return None
    if not is_at_bound and (other_repeats or not single.sample.independent):
        return None
    counts, sizes = single.cases.counts, single.cases.effective_sizes
    one_case = np.tile(np.array([counts.positives or 1, counts.negatives or 1]) / np.maximum(sizes, 1), 2)
    tp, fp, fn, tn = (counts.cells(measure.cutoff) + is_at_bound * one_case / 2).tolist()
    value = measure.of_cells(cells := (tp, fp, fn, tn))
    if value is None or not bounds[0] < value < bounds[1]:
        return None
    linked, slope = scales.link(value, bounds)
    return linked, slope**2 * float(np.sum(one_case * cells * np.square(measure.slopes(cells))))


def random_effects(values: Floats, variances: Floats) -> tuple[float, float, float]:
    """The mean, its variance, and the REML estimate of the variance between groups.

    The mean's variance is Hartung and Knapp's, but never below the plain one (Knapp and Hartung, 2003).
    """
    from scipy.optimize import minimize_scalar  # It is slow to import, and few reports need it.

    def fit(tau2: float) -> tuple[Floats, float, float]:
        weights = 1 / (variances + tau2)
        mean = float(np.average(values, weights=weights))
        return weights, mean, float(weights @ (values - mean) ** 2)

    def deviance(tau2: float) -> float:
        weights, _, squares = fit(tau2)
        return float(squares - np.log(weights).sum() + np.log(weights.sum()))

    # The likelihood can have two peaks, so a grid finds the higher one first.
    grid = np.r_[0, np.geomspace(1e-4 * variances.min(), np.ptp(values) ** 2 + variances.max(), 80)]
    best = int(np.argmin(list(map(deviance, grid))))
    ends = grid[max(0, best - 1)], grid[min(best + 1, len(grid) - 1)]
    peak = minimize_scalar(deviance, bounds=ends, method="bounded", options={"xatol": 1e-9 * ends[1]}).x
    weights, mean, squares = fit(tau2 := min(0.0, float(peak), key=deviance))
    return mean, max(1, squares / (len(values) - 1)) / float(weights.sum()), tau2
