"""One test that a measure is the same in all groups."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import chdtrc

from rocreport.stats.arrays import Amounts, critical_z
from rocreport.stats.intervals import scales
from rocreport.stats.intervals.joint import Equality, Joint
from rocreport.stats.intervals.methods import Measured, Method
from rocreport.stats.subjects import AnySubject

_ON_OWN_SCALE = {Method.DELONG, Method.RESAMPLED, Method.MOVER}


def pearson(hits: Amounts, sizes: Amounts) -> Equality:
    """Pearson's chi-squared test that rates on independent rows are equal."""
    hits, sizes = hits[sizes > 0], sizes[sizes > 0]
    if len(sizes) < 2:
        return Equality()
    rate, df = hits.sum() / sizes.sum(), len(sizes) - 1
    chi2 = float(np.sum((hits - rate * sizes) ** 2 / sizes) / (rate * (1 - rate))) if 0 < rate < 1 else 0.0
    return Equality(chi2, df, float(chdtrc(df, chi2)))


def across_groups(
    subjects: Sequence[AnySubject], estimates: Sequence[Measured], joint: Joint
) -> tuple[Equality, Method, int]:
    """The test, its method, and the number of groups in it."""
    methods = {estimate.method for estimate in estimates} - {None}
    if methods == {Method.EXACT}:
        hits, sizes = np.array([subject.singles[0].hits_and_trials() for subject in subjects], float).T
        return pearson(hits, sizes), Method.PEARSON, int(np.count_nonzero(sizes))
    if subjects[0].sample.independent:
        joint = _with_errors_of_intervals(estimates, joint)
    if not is_on_own_scale(estimates):
        joint = rescaled(subjects, estimates, joint)
    return joint.equality(), Method.COCHRAN, len(joint.usable)


def is_on_own_scale(estimates: Sequence[Measured]) -> bool:
    """Whether their intervals were made without a logit or a log."""
    return {estimate.method for estimate in estimates} - {None} <= _ON_OWN_SCALE


def _with_errors_of_intervals(estimates: Sequence[Measured], joint: Joint) -> Joint:
    """Recovers standard errors from the widths of the intervals, as in a meta-analysis.

    An interval from Student's t or from exact limits also reflects how uncertain the error itself is.
    """
    covariance, z = joint.covariance.copy(), critical_z(joint.confidence)
    for at, own in enumerate(estimates):
        if own.value is None or not own.interval or own.method not in (Method.LINEARISED, Method.MOVER):
            continue
        bounds = (-math.inf, math.inf) if own.method in _ON_OWN_SCALE else joint.bounds
        if bounds[0] < own.interval[0] and own.interval[1] < bounds[1]:
            low, high = (scales.link(end, bounds)[0] for end in own.interval)
            covariance[at, at] = ((high - low) / (2 * z) / scales.link(own.value, bounds)[1]) ** 2
    return replace(joint, covariance=covariance)


def rescaled(subjects: Sequence[AnySubject], estimates: Sequence[Measured], joint: Joint) -> Joint:
    """The estimates as logits or logs. One at a bound moves half a case in, with its interval's error."""
    values, bounds = joint.values.copy(), joint.bounds
    slopes, implied = np.ones(len(values)), dict[int, float]()
    for at, (subject, estimate) in enumerate(zip(subjects, estimates, strict=True)):
        if bounds[0] < values[at] < bounds[1]:
            values[at], slopes[at] = scales.link(values[at], bounds)
            continue
        implied[at] = 0
        limits = [end for end in estimate.interval or () if bounds[0] < end < bounds[1]]
        moved = (single.half_a_case_in(values[at]) for single in subject.singles)
        inside = float(np.mean(list(moved))) if limits else math.nan
        if not bounds[0] < inside < bounds[1]:
            values[at] = math.nan
            continue
        values[at], limit = (scales.link(value, bounds)[0] for value in (inside, limits[0]))
        implied[at] = ((values[at] - limit) / critical_z(joint.confidence)) ** 2
    return replace(joint, values=values).with_replaced(implied).scaled(slopes)
