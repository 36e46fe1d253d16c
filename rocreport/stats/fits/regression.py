"""Logistic regression on several terms, the errors of its coefficients, and folds to cross-validate it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import expit

from rocreport.stats.arrays import Floats, Interval, Ints, Mask
from rocreport.stats.design import Deviations, Sample, scaled
from rocreport.stats.intervals import jackknife
from rocreport.stats.intervals.joint import Equality, Joint, covariance_of
from rocreport.stats.solvers import newton

FOLDS = 10
# Correcting for a cluster with less leverage than this would move an error by under 2%.
_LEVERAGE = 0.02


class Regression:
    """The weighted logistic fit of `positive` on an intercept and `terms`, whose shape is (terms, rows)."""

    def __init__(self, terms: Floats, positive: Mask, sample: Sample) -> None:
        self.positive, self.sample = positive, sample
        self.weights = scaled(np.ones(len(positive)), sample.weights)
        # The solver works on standardised terms, so that their units do not matter to it.
        centre = np.median(terms, axis=1)
        centred = terms - centre[:, None]
        spread = np.abs(centred).max(axis=1)
        spread[spread == 0] = 1
        self._terms = np.vstack([np.ones(len(positive)), centred / spread[:, None]])
        self._to_units = np.diag(np.r_[1, 1 / spread])
        self._to_units[0, 1:] = -centre / spread

    def redundant(self, kept: Mask | bool = True) -> int | None:
        """The first term that is constant in the `kept` rows, or that the terms before it determine."""
        products = (self._terms * (self.weights * kept)) @ self._terms.T
        sizes = np.sqrt(products.diagonal())
        for at in range(1, len(products)):
            first = slice(at + 1)
            if not sizes[first].all():
                return at - 1
            if np.linalg.eigvalsh(products[first, first] / np.outer(sizes[first], sizes[first]))[0] < 1e-11:
                return at - 1
        return None

    def _residuals(self, at: Floats) -> tuple[Floats, Floats]:
        """Each outcome less its risk, and its variance. Neither rounds to 0, which would hide separation."""
        sign = np.where(self.positive, 1.0, -1.0)
        missed = expit(-sign * (at @ self._terms))
        return sign * missed, missed * (1 - missed)

    def _solve(self, weights: Floats, start: Floats) -> tuple[Floats, Floats] | None:
        def derivatives(at: Floats) -> tuple[Floats, Floats]:
            residual, variance = self._residuals(at)
            return self._terms @ (weights * residual), (self._terms * (weights * variance)) @ self._terms.T

        def is_small(at: Floats, step: Floats) -> bool:
            return bool((np.abs(step) < 1e-7 * np.maximum(1, np.abs(at))).all())

        best = newton(derivatives, start, is_small, rounds=100, longest=10)
        # Rounding can stop the climb to infinity. The rows that are still in doubt then leave a term open.
        if best is None or (in_doubt := self._residuals(best[0])[1] > 1e-14).all():
            return best
        return best if self.redundant(in_doubt & (weights > 0)) is None else None

    @cached_property
    def _best(self) -> tuple[Floats, Floats] | None:
        return self._solve(self.weights, np.zeros(len(self._terms)))

    def coefficients(self, kept: Mask | None = None) -> Floats | None:
        """The fit to all rows or to the `kept` ones, intercept first. None if the classes are separated."""
        best = self._best
        if best is not None and kept is not None:
            best = self._solve(self.weights * kept, best[0])
        return None if best is None else self._to_units @ best[0]

    @cached_property
    def deviations(self) -> list[Deviations]:
        """The sandwich estimator's deviations, with Mancl and DeRouen's (2001) correction for leverage."""
        assert self._best
        (at, inverse), terms, sample = self._best, self._terms, self.sample
        residual, variance = self._residuals(at)
        pull, information = inverse @ terms, self.weights * variance
        unit = sample.cluster
        if unit is None:
            unit, information = np.arange(len(residual)), information / scaled(np.ones(1), sample.frequency)
        leverage = np.bincount(unit, information * np.einsum("ij,ij->j", pull, terms))
        for large in np.flatnonzero(leverage > _LEVERAGE):
            rows = unit == large
            rest = np.eye(len(at)) - (pull[:, rows] * information[rows]) @ terms[:, rows].T
            # A coefficient that rests on one cluster alone has no error that the data could show.
            is_solvable = np.abs(np.linalg.eigvals(rest)).min() > 1e-6
            pull[:, rows] = np.linalg.solve(rest, pull[:, rows]) if is_solvable else np.nan
        return [sample.deviations(influence) for influence in self._to_units @ pull * residual]

    @property
    def covariance(self) -> Floats:
        """The inverse information on independent rows, and the sandwich under any other design."""
        assert self._best
        if self.sample.independent:
            return np.asarray(self._to_units @ self._best[1] @ self._to_units.T)
        return covariance_of(self.deviations, share_units=True)


@dataclass(frozen=True)
class Coefficients:
    """Estimates with their covariance, the intercept first."""

    joint: Joint

    @classmethod
    def of(cls, fits: Sequence[Regression], *, imputed: bool) -> "Coefficients":
        """One fit, or the mean of one for each repeat.

        Imputations are pooled by Rubin's rules, and readers or runs as by Obuchowski, Rockette and Hillis.
        """
        values, count = np.array([fit.coefficients() for fit in fits]), len(fits)
        within = np.mean([fit.covariance for fit in fits], axis=0)
        if count > 1 and not imputed:
            # The variance of the repeats' sum, less their own variances, leaves their covariances.
            totals = list(map(_summed, zip(*(fit.deviations for fit in fits), strict=True)))
            within = (covariance_of(totals, share_units=True) - count * within) / (count * (count - 1))
        freedom, ones = max(jackknife.degrees_of_freedom(fit.sample) for fit in fits), np.ones(len(within))
        joint = Joint(values.mean(axis=0), within, freedom * ones, freedom, (-math.inf, math.inf), 0)
        if count == 1:
            return cls(joint)
        return cls(replace(joint, between=np.cov(values.T) * (imputed + 1 / count), repeats=count * ones))

    @property
    def values(self) -> Floats:
        return self.joint.values

    def _only(self, among: list[int]) -> Joint | None:
        """The joint estimate of some coefficients, or None if their errors cannot be estimated."""
        joint, block = self.joint, np.ix_(among, among)
        if not (joint.most_freedom > 0 and np.isfinite(joint.covariance[block]).all()):
            return None
        between = None if joint.between is None else joint.between[block]
        return replace(joint, values=joint.values[among], covariance=joint.covariance[block], between=between)

    def error(self, at: int, confidence: float) -> tuple[float | None, Interval | None]:
        """The standard error and Wald's interval."""
        joint = self._only([at])
        return replace(joint, confidence=confidence).mean()[1:] if joint else (None, None)

    def test(self, among: list[int], null: Sequence[float] = (0,)) -> Equality:
        """Wald's test that these coefficients have the `null` values."""
        if (joint := self._only(among)) is None or not (errors := np.sqrt(joint.variances())).all():
            return Equality()
        # In units of their errors, so that none is mistaken for the rounding of another.
        standardised = replace(joint.scaled(1 / errors), values=(joint.values - null) / errors)
        return standardised.equals([0] * len(among))


def _summed(deviations: Sequence[Deviations]) -> Deviations:
    return Deviations(*(np.sum(parts, axis=0) for parts in zip(*deviations, strict=True)))


def dealt(strata: Ints, seed: int) -> Ints:
    """A random fold for each unit, so that the folds have equal shares of each stratum."""
    order = [
        np.random.default_rng([seed, stratum]).permutation(np.flatnonzero(strata == stratum))
        for stratum in np.unique(strata).tolist()
    ]
    folds = np.empty(len(strata), np.int64)
    folds[np.concatenate(order)] = np.arange(len(strata)) % FOLDS
    return folds
