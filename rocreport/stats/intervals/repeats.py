"""The covariance of means over repeats: readers or runs on shared cases, or imputations of one table."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from rocreport.stats.arrays import Floats
from rocreport.stats.cases import Cases, Influence
from rocreport.stats.design import Deviations, Sample, scaled
from rocreport.stats.intervals import jackknife, scales
from rocreport.stats.intervals.joint import covariance_of
from rocreport.stats.subjects import Repeated


def between(subjects: Sequence[Repeated]) -> Floats:
    """The between-repeat part of the means' covariance."""
    scatter = _scatter(subjects, [subject.values[:, None] for subject in subjects])
    # Rubin's (1 + 1 / r) v, where readers have v / r.
    return scatter * (len(subjects[0].names) + 1) if subjects[0].by == "imputation" else scatter


def of_shared_cases(subjects: Sequence[Repeated], moves: Sequence[Deviations]) -> Floats:
    """The mean covariance between two readers (Obuchowski and Rockette, 1995), from each one's deviations.

    It is that of the means over these very readers, less what the cases add to the readers' scatter. In that
    form it also holds for two groups that have different readers.
    """
    ends = np.cumsum([len(subject.names) for subject in subjects])[:-1]
    units, strata = (np.split(np.array(side), ends) for side in zip(*moves, strict=True))
    means = [Deviations(a.mean(axis=0), b.mean(axis=0)) for a, b in zip(units, strata, strict=True)]
    return covariance_of(means, share_units=True) - _scatter(subjects, units) + _scatter(subjects, strata)


def _scatter(subjects: Sequence[Repeated], by_subject: Sequence[Floats]) -> Floats:
    """The sample covariance over the repeats, divided by their number. Each array has a row per repeat."""
    by_repeat: dict[str, dict[int, Floats]] = {}
    for at, (subject, values) in enumerate(zip(subjects, by_subject, strict=True)):
        # Measuring from the first repeat leaves exactly 0 where all are the same.
        gaps = values - values[0]
        gaps = (gaps - gaps.mean(axis=0)) / np.sqrt(len(values) * (len(values) - 1))
        for name, gap in zip(subject.names, gaps, strict=True):
            by_repeat.setdefault(name, {})[at] = gap
    scatter = np.zeros((len(subjects), len(subjects)))
    for members in by_repeat.values():
        stacked = np.array(list(members.values()))
        scatter[np.ix_(list(members), list(members))] += stacked @ stacked.T
    return scatter


class Pointwise(NamedTuple):
    """The variance at each point of a curve, and how many standard errors its limits lie from it."""

    variance: Floats
    critical: Floats


def pointwise(
    sample: Sample, values: Floats, within: Floats, of_mean: Floats, confidence: float
) -> Pointwise:
    """Pools the repeats at each point of a curve. `sample` is one repeat's, and `values` has their curves.

    Sampling cases gives a single repeat's curve the mean variance `within`, and the mean curve `of_mean`.
    """
    count, scatter = len(values), values.var(axis=0, ddof=1)
    if sample.design.repeated_by == "imputation":
        between, cases = (1 + 1 / count) * scatter, within
    else:
        between, cases = scatter / count, ((count * of_mean - within) / (count - 1)).clip(0)
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        freedom = np.fmin((count - 1) * (1 + cases / between) ** 2, jackknife.degrees_of_freedom(sample))
    return Pointwise(between + cases, np.vectorize(scales.critical)(confidence, freedom))


class Stacked:
    """The errors of a fit to all repeats together. Each repeat moves the fit by its own rows' influence."""

    def __init__(self, cases: Cases, confidence: float) -> None:
        self.cases, self.confidence, design = cases, confidence, cases.sample.design
        assert design.repeat is not None
        self.rows = np.arange(design.rows)[cases.sample.index]
        self.codes = design.repeat[self.rows]
        self.present = np.flatnonzero(sizes := np.bincount(self.codes))
        self.fullest = Sample(design, self.rows[self.codes == sizes.argmax()])

    def pointwise(self, influences: Iterable[Influence], terms: Floats) -> Pointwise:
        """`influences` are on the coefficients, and `terms` has their weights at each point."""
        cases, design = self.cases, self.fullest.design
        rates = np.array([cases.sample.rates(*cases.influence_of_rows(own)) for own in influences])
        moving = np.flatnonzero(rates.any(axis=0))  # Most rows have no influence on one bin.
        values, moves, codes = [], [], self.codes[moving]
        for members in (moving[codes == code] for code in self.present):
            repeat, own = Sample(design, self.rows[members]), rates[:, members]
            values.append(terms @ scaled(own, repeat.weights).sum(axis=1))
            moves.append(list(map(repeat.deviations, own)))
        within = of_mean = np.mean([covariance_of(own, share_units=True) for own in moves], axis=0)
        if design.cluster is not None:
            by_coefficient = (zip(*own, strict=True) for own in zip(*moves, strict=True))
            means = [Deviations(*(np.mean(side, axis=0) for side in sides)) for sides in by_coefficient]
            of_mean = covariance_of(means, share_units=True)
        within, of_mean = (np.einsum("ij,jk,ik->i", terms, own, terms) for own in (within, of_mean))
        return pointwise(self.fullest, np.array(values), within, of_mean, self.confidence)
