"""Several estimates with their covariance: their differences, their mean, and the test that all are equal."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, fdtrc

from rocreport.stats.arrays import Floats, Interval, Ints
from rocreport.stats.design import Deviations
from rocreport.stats.intervals import scales


@dataclass(frozen=True)
class Difference:
    """The fields are the keys of a comparison in the results."""

    difference: float | None
    difference_se: float | None = None
    difference_ci: Interval | None = None
    z: float | None = None
    p: float | None = None
    df: float | None = None


@dataclass(frozen=True)
class Equality:
    """A test that some estimates are equal."""

    chi2: float | None = None
    df: float | None = None
    p: float | None = None


def covariance_of(deviations: Sequence[Deviations], *, share_units: bool) -> Floats:
    strata = np.array([estimate.strata for estimate in deviations])
    if share_units:
        units = np.array([estimate.units for estimate in deviations])
        return np.asarray(units @ units.T - strata @ strata.T)
    covariance = -strata @ strata.T
    np.fill_diagonal(covariance, [estimate.variance for estimate in deviations])
    return np.asarray(covariance)


class Contrasts(NamedTuple):
    """The covariance of weighted sums of estimates, the one that errors are `reported` from, and its df."""

    covariance: Floats
    reported: Floats
    freedom: float

    @property
    def variance(self) -> float:
        """The variance of the first sum."""
        return float(self.covariance[0, 0])

    @property
    def se(self) -> float:
        return math.sqrt(max(0.0, float(self.reported[0, 0])))


@dataclass(frozen=True)
class Joint:
    """Estimates of one measure with their covariance matrix. NaN marks an undefined value or variance.

    `freedom` has each estimate's degrees of freedom, and `most_freedom` those of all their rows together.
    Where the covariance is a jackknife's, errors are reported from the `linearised` one, as in R's survey.
    Means over repeats also have the covariance `between` repeats, and each mean's number of `repeats`.
    """

    values: Floats
    covariance: Floats
    freedom: Floats
    most_freedom: float
    bounds: Interval
    confidence: float
    linearised: Floats | None = None
    between: Floats | None = None
    repeats: Floats | None = None

    def _changed(self, change: Callable[[Floats], Floats], between: Callable[[Floats], Floats]) -> "Joint":
        return replace(
            self,
            covariance=change(self.covariance),
            linearised=None if self.linearised is None else change(self.linearised),
            between=None if self.between is None else between(self.between),
        )

    def with_added(self, variances: Floats) -> "Joint":
        return self._changed(lambda matrix: matrix + np.diag(variances), np.asarray)

    def with_unseen(self, variances: Sequence[float]) -> "Joint":
        """With variances that tests and intervals add, but that reported standard errors leave out."""
        if not any(variances):
            return self
        plain = self.covariance if self.linearised is None else self.linearised
        return replace(self, covariance=self.covariance + np.diag(variances), linearised=plain)

    def scaled(self, slopes: Floats) -> "Joint":
        """With each standard error multiplied by its slope, as in the delta method."""
        scale = partial(np.multiply, np.outer(slopes, slopes))
        return self._changed(scale, scale)

    def with_replaced(self, variances: Mapping[int, float]) -> "Joint":
        """With new variances for some estimates, by index. Those become uncorrelated with the others."""
        is_kept, added = np.ones(len(self.values), bool), np.zeros(len(self.values))
        is_kept[list(variances)], added[list(variances)] = False, list(variances.values())

        def cleared(matrix: Floats) -> Floats:
            return np.where(np.outer(is_kept, is_kept), matrix, 0)

        return self._changed(cleared, cleared).with_added(added)

    def _contrasts(self, weights: Floats, among: list[int]) -> Contrasts:
        """The covariance of weighted sums of the estimates `among`. `weights` has a row for each sum."""

        def of(matrix: Floats) -> Floats:
            return np.asarray(weights @ matrix[np.ix_(among, among)] @ weights.T)

        covariance = of(self.covariance)
        reported = covariance if self.linearised is None else of(self.linearised)
        freedom = float(self._freedom(np.array(among)))
        if self.between is None or self.repeats is None or not np.isfinite(covariance).all():
            return Contrasts(covariance, reported, freedom)
        between = of(self.between)
        covariance, reported = (between + _never_negative(own) for own in (covariance, reported))
        freedom = min(freedom, _freedom_of_repeats(between, reported, self.repeats[among].min()))
        return Contrasts(covariance, reported, freedom)

    def variances(self) -> Floats:
        return np.array([self._contrasts(np.ones((1, 1)), [at]).variance for at in range(len(self.values))])

    def correlations(self) -> Floats:
        """The correlation matrix, with 0 where an estimate has no variance."""
        covariance = np.nan_to_num(self.covariance)
        if self.between is not None:
            covariance = np.nan_to_num(self.between) + _never_negative(covariance)
        errors = np.sqrt(covariance.diagonal().clip(0))
        errors[errors == 0] = np.inf
        return np.asarray(covariance / np.outer(errors, errors)).clip(-1, 1)

    def _freedom(self, among: Ints) -> Floats:
        """Satterthwaite's degrees of freedom for a sum of some estimates, or for each column of them.

        The estimates may rest on very different numbers of units.
        """
        variances = self.covariance.diagonal()[among].clip(0)
        totals = variances.sum(axis=0)
        shares = variances / np.where(totals > 0, totals, 1)
        spread = np.sum(shares**2 / self.freedom[among].clip(1), axis=0) * math.isfinite(self.most_freedom)
        return np.asarray(np.fmin(self.most_freedom, np.where(spread > 0, 1 / spread.clip(1e-300), np.inf)))

    def _rounding(self, among: list[int] | Ints) -> Floats:
        """For each estimate, the variance below which a contrast with it is only rounding error."""
        between = 0 if self.between is None else self.between.diagonal()[among]
        of_value = (1e-11 * np.nan_to_num(self.values[among], posinf=0, neginf=0)) ** 2
        return np.asarray(1e-13 * (np.abs(self.covariance.diagonal()[among]) + between) + of_value)

    def difference(self, a: int, b: int) -> Difference:
        return self.differences([(a, b)])[0]

    def differences(self, pairs: Sequence[tuple[int, int]]) -> list[Difference]:
        """The first of each pair less the second. They are worked out together, since there can be 20,000."""
        a, b = np.reshape(pairs, (-1, 2)).astype(np.int64).T

        def of(matrix: Floats) -> Floats:
            return np.asarray((matrix[a, a] - matrix[b, a]) - (matrix[a, b] - matrix[b, b]))

        with np.errstate(invalid="ignore", divide="ignore"):
            gaps, variances = self.values[a] - self.values[b], of(self.covariance)
            reported = variances if self.linearised is None else of(self.linearised)
            freedom = self._freedom(np.array([a, b]))
            if self.between is not None and self.repeats is not None:
                between, repeats = of(self.between), np.minimum(self.repeats[a], self.repeats[b])
                variances, reported = between + variances.clip(0), between + reported.clip(0)
                # `_freedom_of_repeats` for a single contrast.
                freedom = np.fmin(
                    freedom, np.where(between > 0, (repeats - 1) * (reported / between) ** 2, np.inf)
                )
        rounding = self._rounding(a) + self._rounding(b)
        columns = (column.tolist() for column in (gaps, variances, reported, freedom, rounding))
        return list(map(self._tested, *columns))

    def _tested(self, gap: float, variance: float, reported: float, df: float, rounding: float) -> Difference:
        """A Wald test of a difference, whose standard error is the root of the `reported` variance."""
        if math.isnan(gap):
            return Difference(None)
        if math.isinf(gap) or not math.isfinite(variance):
            return Difference(gap)
        if variance <= rounding:
            return Difference(0.0, 0.0, (0.0, 0.0), None, 1.0) if abs(gap) < 1e-14 else Difference(gap)
        se, width = math.sqrt(variance), self.bounds[1] - self.bounds[0]
        interval = scales.clipped(gap, scales.critical(self.confidence, df) * se, (-width, width))
        p = scales.two_sided_p(gap / se, df)
        return Difference(
            gap, math.sqrt(max(0.0, reported)), interval, gap / se, p, None if math.isinf(df) else df
        )

    @property
    def usable(self) -> list[int]:
        """The estimates that have a finite value and a variance."""
        return [int(at) for at in np.flatnonzero(np.isfinite(self.values + self.covariance.diagonal()))]

    def equality(self) -> Equality:
        """The test that all the usable estimates are equal."""
        if len(among := self.usable) < 2:
            return Equality()
        weights = np.diff(np.eye(len(among)), axis=0)
        return self._wald(weights @ self.values[among], weights, among)

    def equals(self, expected: Sequence[float]) -> Equality:
        """The test that the estimates have these values, all at once."""
        if len(among := self.usable) < len(expected):
            return Equality()
        return self._wald(self.values - expected, np.eye(len(among)), among)

    def _wald(self, gaps: Floats, weights: Floats, among: list[int]) -> Equality:
        """Wald's test of contrasts, whose df is their covariance's rank. Under a design it is an F test."""
        covariance, _, freedom = self._contrasts(weights, among)
        sizes, axes = np.linalg.eigh(covariance)
        real, gaps = sizes > 10 * self._rounding(among).max(), axes.T @ gaps
        if not real.any():
            return Equality(0.0, 0, 1.0) if np.abs(gaps).max() < 1e-14 else Equality()
        chi2, df = float(np.sum(gaps[real] ** 2 / sizes[real])), int(real.sum())
        if math.isinf(freedom):
            return Equality(chi2, df, float(chdtrc(df, chi2)))
        if (left := freedom - df + 1) < 1:
            return Equality(chi2, df)
        return Equality(chi2, df, float(fdtrc(df, left, chi2 * left / (freedom * df))))

    def mean(self) -> tuple[float | None, float | None, Interval | None]:
        """The mean of the estimates that have a value, with its standard error and interval."""
        if not (among := np.flatnonzero(np.isfinite(self.values)).tolist()):
            return None, None, None
        mean = float(self.values[among].mean())
        contrast = self._contrasts(np.full((1, len(among)), 1 / len(among)), among)
        if not contrast.variance > 0:
            return mean, None, None
        reach = scales.critical(self.confidence, contrast.freedom) * math.sqrt(contrast.variance)
        return mean, contrast.se, scales.transformed(mean, reach, self.bounds)


def _never_negative(covariance: Floats) -> Floats:
    sizes, axes = np.linalg.eigh(covariance)
    return np.asarray(axes * sizes.clip(0) @ axes.T)


def _freedom_of_repeats(between: Floats, total: Floats, repeats: float) -> float:
    """The df of Krishnamoorthy and Yu (2004). For one contrast they equal Hillis (2007) and Rubin (1987)."""
    share, size = between @ np.linalg.pinv(total, 1e-12, hermitian=True), np.linalg.matrix_rank(total)
    spread = float(np.trace(share @ share) + np.trace(share) ** 2)
    return (repeats - 1) * (size + size**2) / spread if spread > 1e-100 else math.inf


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Holm's (1979) adjustment across the tests that could be made."""
    ranked = sorted((p, index) for index, p in enumerate(p_values) if p is not None)
    adjusted: list[float | None] = [None] * len(p_values)
    floor = 0.0
    for rank, (p, index) in enumerate(ranked):
        adjusted[index] = floor = min(1.0, max(floor, p * (len(ranked) - rank)))
    return adjusted
