"""The source key `censoring`: what the chance of being censored depends on."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, ndtri

from rocreport.base import limits
from rocreport.base.errors import SpecError
from rocreport.sources.cells.column import Column
from rocreport.sources.cells.rows import Rows, remembered
from rocreport.sources.study.columns import Columns
from rocreport.sources.study.design import sampling
from rocreport.stats.arrays import Floats, Ints, Mask
from rocreport.stats.design import Sample
from rocreport.stats.fits.spline import Basis
from rocreport.stats.intervals.joint import covariance_of
from rocreport.stats.weights.censoring import Censoring
from rocreport.stats.weights.cox import CoxCensoring, components, null_scores

LEVEL = 0.01
# The usual rule for how many terms a Cox model can bear (Peduzzi and others, 1995).
_LOSSES_PER_TERM = 10
# Harrell's (2015) quantiles for seven knots.
_KNOTS = np.array([0.025, 0.1833, 0.3417, 0.5, 0.6583, 0.8167, 0.975])


class CensoringModel(NamedTuple):
    """`covariates` is terms by rows, or None for Kaplan-Meier. `p` is from the score test of `auto`."""

    covariates: Floats | None = None
    p: float | None = None


def censoring(columns: Columns, rows: Rows, sample: Sample) -> Censoring | None:
    """The censoring model fitted to a sample. None if no row of it is censored before the horizon."""
    plain = kaplan_meier(columns, rows, sample)
    if plain is None or (covariates := model(columns, rows).covariates) is None:
        return plain
    if not columns.plan.censoring:  # A small group supports fewer terms than the table.
        covariates = covariates[: _most_terms(plain, sample)]
    return CoxCensoring(plain.time, plain.lost, plain.horizon, plain.weights, covariates[:, sample.index])


def _most_terms(censoring: Censoring, sample: Sample) -> int:
    return max(1, sample.count(censoring.lost) // _LOSSES_PER_TERM)


def kaplan_meier(columns: Columns, rows: Rows, sample: Sample) -> Censoring | None:
    time, horizon = columns.times(rows)[sample.index], columns.plan.horizon_time
    assert horizon
    lost = _is_censored(columns, rows)[sample.index]
    return Censoring(time, lost, horizon, sample.sampling_weights) if lost.any() else None


@remembered
def _is_censored(columns: Columns, rows: Rows) -> Mask:
    return (sampling.roles(columns, rows) >= 0) & ~sampling.has_outcome(columns, rows)


@remembered
def model(columns: Columns, rows: Rows) -> CensoringModel:
    """One model serves all scores, since censoring that depends on one score biases the others too."""
    if named := columns.plan.censoring:
        return CensoringModel(np.vstack([_terms(columns, rows, column) for column in named]))
    if columns.plan.options.censoring == "independent":
        return CensoringModel()
    scores = sampling.usable_scores(columns, rows)
    index = np.flatnonzero((sampling.roles(columns, rows) >= 0) & sampling.has_result(columns, rows))
    columns.require_weights(rows, index)
    sample = sampling.sample_of(columns, rows, index)
    if not (plain := kaplan_meier(columns, rows, sample)) or not plain.reaches_horizon or not scores:
        return CensoringModel()
    ranks = np.array([_normal_scores(values[index], plain.amounts) for values in scores.values()])
    most = _most_terms(plain, sample)
    terms = components(ranks, plain.amounts)[:most]
    # Repeats are copies of the same cases, so the test takes only the first.
    codes = sample.own(sample.design.repeat)
    first = slice(None) if codes is None else codes == codes.min()
    tested = sampling.sample_of(columns, rows, index[first])
    losses = plain if codes is None else kaplan_meier(columns, rows, tested)
    if not (len(terms) and tested.can_vary and losses):
        return CensoringModel()
    direction, p = _score_test(losses, terms[:, first], tested)
    if p >= LEVEL:
        return CensoringModel(p=p)
    if len(terms) + len(_KNOTS) - 2 <= most:
        terms = np.vstack([terms, _spline_terms(direction @ terms, plain.amounts)])
    covariates = np.zeros((len(terms), len(rows)))
    covariates[:, index] = terms
    return CensoringModel(covariates, p)


def _normal_scores(values: Floats, weights: Floats) -> Floats:
    """Normal scores of the midranks, so a risk and its logit give one model. Missing values get 0."""
    known, scores = ~np.isnan(values), np.zeros(len(values))
    place: Ints = np.unique(values[known], return_inverse=True)[1]
    sizes = np.bincount(place, weights[known])
    scores[known] = ndtri(((sizes.cumsum() - sizes / 2) / sizes.sum()).clip(1e-15, 1 - 1e-15))[place]
    return scores


def _score_test(plain: Censoring, terms: Floats, sample: Sample) -> tuple[Floats, float]:
    """The first Newton step from 0, and the p of the design-based score test (Lin and Wei, 1989)."""
    scores = null_scores(plain, terms)
    gradient = np.array(scores) @ plain.amounts
    covariance = covariance_of(list(map(sample.deviations, scores)), share_units=True)
    step = np.linalg.pinv(covariance, hermitian=True) @ gradient
    return step, float(chdtrc(len(terms), max(0, gradient @ step)))


def _spline_terms(predictor: Floats, weights: Floats) -> Floats:
    """The non-linear terms of a restricted cubic spline, since the hazard may well jump at some score."""
    ranks = _normal_scores(predictor, weights)
    return Basis(ndtri(_KNOTS), (-np.inf, np.inf), len(_KNOTS))(ranks).T[2:]


def _terms(columns: Columns, rows: Rows, column: Column) -> Floats:
    """A named covariate as terms by rows: a numeric column itself, or an indicator for each text value."""
    score = columns.plan.score_in(column)
    try:
        terms = (columns.values(rows, score) if score else rows.numbers(column))[None]
    except SpecError as unreadable:
        groups = None
        with suppress(SpecError):  # With that many values, it is a column of numbers with a slip in it.
            groups = columns.categories(rows, column, "groups", limits.GROUPS)
        if score or groups is None:
            raise unreadable from None
        terms = np.where(groups.codes < 0, np.nan, groups.codes == np.arange(len(groups.names))[:, None])
    used = (sampling.roles(columns, rows) >= 0) & sampling.has_result(columns, rows)
    if (missing := used & ~np.isfinite(terms[0])).any():
        problem = f"{rows.place(missing, column)} is missing or infinite"
        remedy = "Fill it in, or leave the row out with `where`."
        raise SpecError(f"{problem}, but `censoring` needs it in every row. {remedy}", *column.at)
    return np.nan_to_num(terms)
