"""The interval rules that a measure can name. Each turns a subject and its value into an estimate."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Protocol, cast

import numpy as np

from rocreport.stats.arrays import critical_z, dot
from rocreport.stats.cases import Cases
from rocreport.stats.design import satterthwaite, scaled
from rocreport.stats.intervals import calibration, classical, costs, jackknife, scales
from rocreport.stats.intervals.joint import Joint
from rocreport.stats.intervals.methods import Measured, Method
from rocreport.stats.intervals.resampling import Resampler
from rocreport.stats.measures.auc import Auc
from rocreport.stats.measures.base import CellMeasure, IntervalRule
from rocreport.stats.measures.distance import Distance
from rocreport.stats.measures.gain import Gain, step_at
from rocreport.stats.measures.ppv import Ppv
from rocreport.stats.measures.sensitivity import Sensitivity
from rocreport.stats.measures.specificity import Specificity
from rocreport.stats.subjects import AnySubject, Estimable, Repeated, RowSubject, Subject

# Classes hardly overlap if the AUC is this near a bound, and some cut-off makes fewer errors than a normal
# approximation is usually held to need.
_NEAR_BOUND, _FEW_ERRORS = 0.1, 5


class Estimating(Protocol):
    """What a rule may ask of the estimator."""

    confidence: float
    resampler: Resampler
    logit_auc: bool

    def once(self, subject: Estimable, noun: str | None = None) -> Measured: ...

    def joint(self, subjects: Sequence[AnySubject], *, same_rows: bool) -> Joint: ...

    def unrecorded(self) -> "Estimating": ...


def _linearised(
    estimator: Estimating, subject: Estimable, value: float, variance: float, freedom: float | None = None
) -> Measured:
    sample = subject.sample
    if not math.isfinite(variance) or sample.degrees_of_freedom <= 0:
        return Measured(value)
    if (se := math.sqrt(variance)) <= 1e-11 * abs(value):  # What is left is rounding.
        return Measured(value, 0.0)
    method = Method.LINEARISED if sample.independent else Method.DESIGN
    if sample.has_clusters:
        method, variance = Method.JACKKNIFE, jackknife.variance(subject)
    freedom = freedom or jackknife.freedom_of(subject)
    reach = scales.critical(estimator.confidence, freedom) * math.sqrt(variance)
    return Measured(value, se, scales.transformed(value, reach, subject.measure.bounds), method, freedom)


def _general(estimator: Estimating, subject: Subject, value: float, *, skewed: bool = True) -> Measured:
    """By linearisation, or else by resampling. `skewed` influence values get fewer degrees of freedom."""
    measure, cases = subject
    at_bound = value in measure.bounds and measure.needs == "ranking"
    if math.isinf(value) or at_bound or not subject.can_vary:
        return Measured(value)
    if (influence := measure.influence(cases.counts)) is not None:
        variance = cases.variance(influence, within_classes=measure.within_classes)
        freedom = cases.freedom(influence) if skewed and not cases.sample.has_clusters else None
        return _linearised(estimator, subject, value, variance, freedom)
    shifts = estimator.resampler.shifts(measure, cases)
    shifts = shifts[np.isfinite(shifts)]
    if len(shifts) < estimator.resampler.resamples / 2 or (se := float(shifts.std(ddof=1))) < 1e-14:
        return Measured(value)
    reach = scales.critical(estimator.confidence, jackknife.freedom_of(subject)) * se
    if abs(bias := float(shifts.mean())) >= reach:  # The resamples are then nothing like the estimate.
        return Measured(value, se)
    interval = scales.clipped(value - bias, reach, measure.bounds)
    resampling = estimator.resampler.in_words(cases, within_classes=measure.within_classes)
    return Measured(value, se, interval, Method.RESAMPLED, resampling=resampling)


def _hardly_overlap(cases: Cases, area: float) -> bool:
    if min(area, 1 - area) >= _NEAR_BOUND:
        return False
    corners, sizes = cases.counts.corners, (cases.n_positive, cases.n_negative)
    errors = np.dot(sizes, [1 - corners.tp / corners.positives, corners.fp / corners.negatives])
    return bool(np.min(errors if area > 0.5 else sum(sizes) - errors) < _FEW_ERRORS - 1e-9)


def _ks(estimator: Estimating, subject: Subject, value: float) -> Measured:
    """KS is sensitivity + specificity − 1 at the best cut-off, so it combines their limits by MOVER."""
    general, counts = _general(estimator, subject, value), subject.cases.counts.corners
    cutoff = counts.threshold(int(np.argmax(counts.tp / counts.positives - counts.fp / counts.negatives)))
    subjects = (Subject(rate(cutoff), subject.cases) for rate in (Sensitivity, Specificity))
    rates = (RULES["proportion"](estimator, own, own.value or 0) for own in subjects)
    gaps = [np.subtract(rate.interval, rate.value or 0) for rate in rates if rate.interval]
    if len(gaps) < 2 or not subject.can_vary:
        return Measured(value, general.se)
    below, above = np.hypot(*gaps).tolist()
    return Measured(value, general.se, (max(0.0, value - below), min(1.0, value + above)), Method.MOVER)


def _delong(estimator: Estimating, subject: Subject, value: float) -> Measured:
    general = _general(estimator, subject, value, skewed=not subject.sample.independent)
    if estimator.logit_auc and subject.can_vary and _hardly_overlap(subject.cases, value):
        limits = classical.newcombe(value, subject.cases.effective_sizes, estimator.confidence)
        return replace(general, interval=limits, method=Method.NEWCOMBE)
    if general.se is None or not subject.sample.independent:
        return general
    if estimator.logit_auc:
        return replace(general, method=general.method and Method.DELONG_LOGIT)
    reach = critical_z(estimator.confidence) * general.se
    return Measured(value, general.se, scales.clipped(value, reach, (0, 1)), Method.DELONG)


def _gini(estimator: Estimating, subject: Subject, value: float) -> Measured:
    """The AUC's error and interval, stretched from 0 to 1 onto −1 to 1."""
    auc = _delong(estimator, Subject(Auc(), subject.cases), subject.cases.counts.area())
    interval = auc.interval and (2 * auc.interval[0] - 1, 2 * auc.interval[1] - 1)
    return replace(auc, value=value, se=auc.se and 2 * auc.se, interval=interval)


def _distance(
    estimator: Estimating, subject: Subject, value: float, *, errors: Callable[..., calibration.Errors]
) -> Measured:
    """A calibration error is biased upwards, so a Wald interval would mislead. `errors` suits its fit."""
    (measure, cases), general = subject, _general(estimator, subject, value)
    if general.se is None or (fit := cast(Distance, measure).fit(cases.counts)) is None:
        return general
    critical = scales.critical(estimator.confidence, cases.sample.degrees_of_freedom)
    simulated = errors(fit, cases, estimator.resampler.seed)
    low, high = calibration.of_distance(fit, simulated, cases, value, general.se, critical)
    return replace(general, interval=(low, high), method=Method.INVERTED) if low < high else general


def _prevalence(estimator: Estimating, subject: Subject, value: float) -> Measured:
    """The Brier score's uncertainty takes its limits from those of the prevalence."""
    if (general := _general(estimator, subject, value)).se is None:
        return general
    critical = scales.critical(estimator.confidence, subject.sample.degrees_of_freedom)
    low, high = calibration.of_uncertainty(subject.cases, critical)
    return replace(general, interval=(low, high), method=Method.PREVALENCE) if low < high else general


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
    return general.spanning((low, min(1.0, high)), general.method)


def _at_most_kish(estimator: Estimating, subject: Estimable, rate: Measured) -> Measured:
    """Caps a weighted rate's effective size at Kish's: its variance is far too low if heavy rows agree."""
    sample, value = subject.sample, rate.value
    if sample.design.weight is None or not (rate.se and value and value < 1):
        return rate
    variance = jackknife.variance(subject) if sample.has_clusters else rate.se**2
    size = min(value * (1 - value) / variance, sample.effective_size(subject.trials(), by_cluster=False))
    critical = scales.critical(estimator.confidence, jackknife.freedom_of(subject))
    size *= (critical_z(estimator.confidence) / critical) ** 2
    limits = classical.clopper_pearson(value * size, size, estimator.confidence)
    return replace(rate, interval=limits, method=Method.KORN_GRAUBARD)


def _at_cutoff(
    estimator: Estimating,
    subject: Subject,
    value: float,
    *,
    known: Callable[..., classical.Classical] | None = None,
    is_rate: bool = False,
) -> Measured:
    """`known` gives the literature's interval for independent rows, if there is one for these cells."""
    measure, cases = cast(CellMeasure, subject.measure), subject.cases
    general = _general(estimator, subject, value, skewed=measure.needs == "risk")
    cells = cases.counts.cells(measure.cutoff)
    if known and cases.sample.independent and (textbook := known(measure, cells, estimator.confidence)):
        return replace(general, interval=textbook[0], method=textbook[1])
    has_empty_cell = classical.empty_cells(measure, cells)
    if general.interval and not has_empty_cell:
        is_of_rows = is_rate and (measure.within_classes or measure.prevalence is None)
        return _at_most_kish(estimator, subject, general) if is_of_rows else general
    limits = classical.across_rates(measure, cells, cases.sizes_at(measure.cutoff), estimator.confidence)
    if limits[0] == limits[1] or not (cases.sample.degrees_of_freedom > 0):
        return general
    return general.spanning(limits, Method.EMPTY_CELL if has_empty_cell else Method.NO_SPREAD)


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
    """Spans the intervals with and without bias correction, since fixed class sizes make the bias smaller."""
    general, (least, most) = _of_rows(estimator, subject, value), subject.measure.bounds
    if not general.interval:
        return general
    low, high = (end - subject.bias for end in general.interval)
    return general.spanning((max(least, low), min(most, high)), general.method)


def _share(estimator: Estimating, subject: RowSubject, value: float) -> Measured:
    general, sample = _of_rows(estimator, subject, value), subject.sample
    if sample.independent:
        limits = classical.clopper_pearson(round(value * sample.size), sample.size, estimator.confidence)
        return replace(general, interval=limits, method=Method.EXACT)
    if general.interval or not sample.degrees_of_freedom > 0:
        return _at_most_kish(estimator, subject, general)
    size = sample.effective_size(subject.trials())
    limits = classical.clopper_pearson(value * size, size, estimator.confidence)
    return replace(general, interval=limits, method=Method.EFFECTIVE_SIZE)


def _incidence(estimator: Estimating, subject: RowSubject, value: float) -> Measured:
    return _linearised(estimator, subject, value, subject.deviations().variance)


def _of_repeats(estimator: Estimating, subject: Repeated, value: float) -> Measured:
    """If the repeats show no variance at all, the interval spans those of the single repeats."""
    if math.isinf(value) or not subject.can_vary:
        return Measured(value)
    _, se, interval = estimator.joint([subject], same_rows=False).mean()
    if se and se > 1e-11 * abs(value):  # Less than that is rounding.
        method = Method.RUBIN if subject.by == "imputation" else Method.READERS
        return Measured(value, se, interval, method, resampling=f"{subject.by}s")
    singles = map(estimator.unrecorded().once, subject.singles)
    limits = [single.interval for single in singles if single.interval]
    if len(limits) < len(subject.names):
        return Measured(value)
    interval = float(np.min(limits)), float(np.max(limits))
    return Measured(value, 0.0, interval, Method.EVERY_REPEAT, resampling=f"{subject.by}s")


RULES: dict[IntervalRule, Callable[[Estimating, Any, float], Measured]] = {
    "general": _general,
    "delong": _delong,
    "gini": _gini,
    "ks": _ks,
    "smooth_distance": partial(_distance, errors=calibration.errors_of_spline),
    "binned_distance": partial(_distance, errors=calibration.errors_of_bins),
    "prevalence": _prevalence,
    "gain": _gain,
    "cells": _at_cutoff,
    "proportion": partial(_at_cutoff, known=classical.proportion, is_rate=True),
    "accuracy": partial(_at_cutoff, known=classical.accuracy, is_rate=True),
    "lr_positive": partial(_at_cutoff, known=partial(classical.likelihood_ratio, positive=True)),
    "lr_negative": partial(_at_cutoff, known=partial(classical.likelihood_ratio, positive=False)),
    "ppv": partial(_at_cutoff, known=partial(classical.predictive_value, positive=True), is_rate=True),
    "npv": partial(_at_cutoff, known=partial(classical.predictive_value, positive=False), is_rate=True),
    "rows": _of_rows,
    "biased_rows": _of_biased_rows,
    "share": _share,
    "incidence": _incidence,
    "cost": lambda estimator, subject, value: costs.estimate(subject, value, estimator.confidence),
    "repeats": _of_repeats,
}
