"""The interval rules that a measure can name. Each turns a subject and its value into an estimate."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, Protocol, cast

import numpy as np

from rocreport.stats.arrays import Interval, critical_z, dot
from rocreport.stats.design import satterthwaite, scaled
from rocreport.stats.intervals import calibration, classical, scales
from rocreport.stats.intervals.methods import Measured, Method
from rocreport.stats.intervals.resampling import Resampler
from rocreport.stats.measures.base import CellMeasure, IntervalRule, moved
from rocreport.stats.measures.coefficient import Coefficient
from rocreport.stats.measures.distance import Distance
from rocreport.stats.measures.gain import Gain, step_at
from rocreport.stats.measures.ppv import Ppv
from rocreport.stats.measures.sensitivity import Sensitivity
from rocreport.stats.subjects import Estimable, RowSubject, Subject

# A maximum over cut-offs is too high by about this many standard errors, over the sixth root of the smaller
# class. Resamples show only half of that. The rate is theory's, and the factor is from simulation.
_BIAS_OF_MAXIMUM = 1.6


class Estimating(Protocol):
    """What a rule may ask of the estimator."""

    confidence: float
    resampler: Resampler
    logit_auc: bool

    def once(self, subject: Estimable, noun: str | None = None) -> Measured: ...


def _linearised(
    estimator: Estimating, subject: Estimable, value: float, variance: float, freedom: float | None = None
) -> Measured:
    sample = subject.sample
    if not math.isfinite(variance) or sample.degrees_of_freedom <= 0:
        return Measured(value)
    if (se := math.sqrt(variance)) <= 1e-11 * abs(value):  # What is left is rounding.
        return Measured(value, 0.0)
    reach = scales.critical(estimator.confidence, freedom or sample.degrees_of_freedom) * se
    method = Method.LINEARISED if sample.independent else Method.DESIGN
    return Measured(value, se, scales.transformed(value, reach, subject.measure.bounds), method)


def _general(estimator: Estimating, subject: Subject, value: float, *, skewed: bool = True) -> Measured:
    """By linearisation, or else by resampling. `skewed` influence values get fewer degrees of freedom."""
    measure, cases = subject
    at_bound = value in measure.bounds and measure.needs == "ranking"
    if math.isinf(value) or at_bound or not subject.can_vary:
        return Measured(value)
    if (influence := measure.influence(cases.counts)) is not None:
        variance = cases.variance(influence, within_classes=measure.within_classes)
        freedom = cases.freedom(influence) if skewed and cases.sample.independent else None
        return _linearised(estimator, subject, value, variance, freedom)
    shifts = estimator.resampler.shifts(measure, cases)
    shifts = shifts[np.isfinite(shifts)]
    if len(shifts) < estimator.resampler.resamples / 2 or (se := float(shifts.std(ddof=1))) < 1e-14:
        return Measured(value)
    reach = scales.critical(estimator.confidence, cases.sample.degrees_of_freedom) * se
    bias = float(shifts.mean())
    low, high = scales.clipped(value - bias, reach, measure.bounds)
    if measure.is_maximum:
        bias = max(bias, _BIAS_OF_MAXIMUM * se / min(cases.effective_sizes) ** (1 / 6))
        low = scales.clipped(value - bias, reach, measure.bounds)[0]
    return Measured(value, se, (min(low, value), max(high, value)), Method.RESAMPLED)


def _delong(estimator: Estimating, subject: Subject, value: float) -> Measured:
    general = _general(estimator, subject, value, skewed=False)
    if general.se is None or not subject.sample.independent:
        return general
    if estimator.logit_auc:
        return replace(general, method=general.method and Method.DELONG_LOGIT)
    reach = critical_z(estimator.confidence) * general.se
    return Measured(value, general.se, scales.clipped(value, reach, (0, 1)), Method.DELONG)


def _wald(estimator: Estimating, subject: Subject, value: float) -> Measured:
    general = _general(estimator, subject, value)
    fit = cast(Coefficient, subject.measure).fit(subject.cases.counts)
    if general.se is None or not subject.sample.independent or not fit:
        return general
    z, se = critical_z(estimator.confidence), math.sqrt(fit.covariance[-1, -1])
    return Measured(value, se, (value - z * se, value + z * se), Method.WALD)


def _of_calibration(estimator: Estimating, subject: Subject, value: float, *, method: Method) -> Measured:
    """For measures whose standard error alone would mislead. The interval always holds the estimate."""
    (measure, cases), general = subject, _general(estimator, subject, value)
    if general.se is None:
        return general
    critical = scales.critical(estimator.confidence, cases.sample.degrees_of_freedom)
    if method is Method.INVERTED:
        seed = estimator.resampler.seed
        low, high = calibration.of_distance(cast(Distance, measure), cases, value, general.se, critical, seed)
    elif method is Method.ISOTONIC:
        low, high = calibration.of_isotonic_gain(cases, value, critical * general.se)
    else:
        low, high = calibration.of_uncertainty(cases, critical)
    low, high = max(0.0, min(low, value)), min(float(measure.bounds[1]), max(high, value))
    return replace(general, interval=(low, high), method=method) if low < high else general


def _gain(estimator: Estimating, subject: Subject, value: float) -> Measured:
    """Borrows the limits of a rate at the top share's cut-off, where that share has few of one class."""
    share, cases = cast(Gain, subject.measure).share, subject.cases
    if share == 1:
        return Measured(1.0, 0.0, (1.0, 1.0))
    general = _general(estimator, subject, value)
    cutoff = cases.counts.threshold(step_at(cases.counts, share))
    if value in (0, 1):
        sensitivity = estimator.once(Subject.of(Sensitivity(cutoff), cases), "gain where it is 0 or 1")
        return replace(general, interval=sensitivity.interval)
    if share >= cases.counts.prevalence or not general.interval:
        return general
    # Here the gain is proportional to the precision, which may rest on few negatives or none.
    precision = estimator.once(
        Subject.of(Ppv(cutoff), cases), "precision that widens a small top share's gain"
    )
    if not (precision.value and precision.interval):
        return general
    low, high = (value * end / precision.value for end in precision.interval)
    return _spanning(general, (low, min(1.0, high)), general.method)


def _spanning(estimate: Measured, limits: Interval, method: Method | None) -> Measured:
    """The estimate, with an interval that also holds these limits."""
    ends = [*limits, *(estimate.interval or ())]
    return replace(estimate, interval=(min(ends), max(ends)), method=method)


def _at_cutoff(
    estimator: Estimating, subject: Subject, value: float, *, known: Callable[..., classical.Classical] | None
) -> Measured:
    """`known` gives the literature's interval for independent rows, if there is one for these cells."""
    measure, cases = cast(CellMeasure, subject.measure), subject.cases
    general = _general(estimator, subject, value, skewed=measure.needs == "risk")
    cells = cases.counts.cells(measure.cutoff)
    if known and cases.sample.independent and (own := known(measure, cells, estimator.confidence)):
        return replace(general, interval=own[0], method=own[1])
    nudge = 1e-3 * cases.counts.total
    nudged = (measure.of_cells(moved(cells, at, nudge)) for at in range(4) if not cells[at])
    rests_on_empty = any(not math.isclose(other or 0, value, rel_tol=1e-12) for other in nudged)
    if general.interval and not rests_on_empty:
        return general
    limits = classical.across_rates(measure, cells, cases.sizes_at(measure.cutoff), estimator.confidence)
    if limits[0] == limits[1] or not (cases.sample.degrees_of_freedom > 0):
        return general
    return _spanning(general, limits, Method.EMPTY_CELL)


def _of_rows(estimator: Estimating, subject: RowSubject, value: float) -> Measured:
    sample, influence = subject.sample, subject.influence
    if math.isinf(value) or not subject.can_vary:
        return Measured(value)
    if not sample.independent:
        return _linearised(estimator, subject, value, subject.deviations().variance)
    amounts = scaled(np.ones(len(influence)), sample.frequency)
    variance = dot(amounts, influence * influence) * sample.size / (sample.size - 1)
    freedom = satterthwaite([(amounts, influence)], sample.size)
    return _linearised(estimator, subject, value, variance, freedom)


def _of_biased_rows(estimator: Estimating, subject: RowSubject, value: float) -> Measured:
    """Holds the truth with the bias or without, since fixed class sizes make the bias far smaller."""
    general, (least, most) = _of_rows(estimator, subject, value), subject.measure.bounds
    if not general.interval:
        return general
    low, high = (end - subject.bias for end in general.interval)
    return _spanning(general, (max(least, low), min(most, high)), general.method)


def _share(estimator: Estimating, subject: RowSubject, value: float) -> Measured:
    general, sample = _of_rows(estimator, subject, value), subject.sample
    if sample.independent:
        limits = classical.clopper_pearson(round(value * sample.size), sample.size, estimator.confidence)
        return replace(general, interval=limits, method=Method.EXACT)
    if general.interval or not sample.degrees_of_freedom > 0:
        return general
    size = sample.effective_size(np.ones(len(subject.influence), bool))
    limits = classical.clopper_pearson(value * size, size, estimator.confidence)
    return replace(general, interval=limits, method=Method.EFFECTIVE_SIZE)


def _incidence(estimator: Estimating, subject: RowSubject, value: float) -> Measured:
    return _linearised(estimator, subject, value, subject.deviations().variance)


RULES: dict[IntervalRule, Callable[[Estimating, Any, float], Measured]] = {
    "general": _general,
    "delong": _delong,
    "wald": _wald,
    "distance": partial(_of_calibration, method=Method.INVERTED),
    "isotonic": partial(_of_calibration, method=Method.ISOTONIC),
    "prevalence": partial(_of_calibration, method=Method.PREVALENCE),
    "gain": _gain,
    "cells": partial(_at_cutoff, known=None),
    "proportion": partial(_at_cutoff, known=classical.proportion),
    "accuracy": partial(_at_cutoff, known=classical.accuracy),
    "lr_positive": partial(_at_cutoff, known=partial(classical.likelihood_ratio, positive=True)),
    "lr_negative": partial(_at_cutoff, known=partial(classical.likelihood_ratio, positive=False)),
    "ppv": partial(_at_cutoff, known=partial(classical.predictive_value, positive=True)),
    "npv": partial(_at_cutoff, known=partial(classical.predictive_value, positive=False)),
    "rows": _of_rows,
    "biased_rows": _of_biased_rows,
    "share": _share,
    "incidence": _incidence,
}
