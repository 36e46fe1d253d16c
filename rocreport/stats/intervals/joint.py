"""Several estimates with their covariance: their differences, their mean, and the test that all are equal."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, fdtrc

from rocreport.stats.arrays import Floats, Interval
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


@dataclass(frozen=True)
class Equality:
    """A test that some estimates are equal."""

    chi2: float | None = None
    df: float | None = None
    p: float | None = None


def covariance_of(deviations: Sequence[Deviations], *, share_units: bool) -> Floats:
    strata = np.array([own.strata for own in deviations])
    if share_units:
        units = np.array([own.units for own in deviations])
        return np.asarray(units @ units.T - strata @ strata.T)
    covariance = -strata @ strata.T
    np.fill_diagonal(covariance, [own.variance for own in deviations])
    return np.asarray(covariance)


@dataclass(frozen=True)
class Joint:
    """NaN marks a value or a variance that is undefined.

    `freedom` has each estimate's degrees of freedom, and `most_freedom` those of all their rows together.
    Where the covariance is a jackknife's, errors are reported from the `linearised` one, as in R's survey.
    """

    values: Floats
    covariance: Floats
    freedom: Floats
    most_freedom: float
    bounds: Interval
    confidence: float
    linearised: Floats | None = None

    def _se(self, weights: Floats, among: list[int]) -> float:
        """Of a weighted sum of some estimates."""
        covariance = self.covariance if self.linearised is None else self.linearised
        return math.sqrt(max(0.0, float(weights @ covariance[np.ix_(among, among)] @ weights)))

    def _freedom(self, among: list[int]) -> float:
        """Satterthwaite's, since the estimates may rest on very different numbers of units."""
        variances = self.covariance.diagonal()[among]
        if math.isinf(self.most_freedom) or not variances.any():
            return self.most_freedom
        shares = variances / variances.sum()
        return min(self.most_freedom, 1 / max(1e-300, float(np.sum(shares**2 / self.freedom[among].clip(1)))))

    def difference(self, a: int, b: int) -> Difference:
        difference = float(self.values[a]) - float(self.values[b])
        if math.isnan(difference):
            return Difference(None)
        own = float(self.covariance[a, a] + self.covariance[b, b])
        variance = own - 2 * float(self.covariance[a, b])
        if math.isnan(variance) or math.isinf(difference):
            return Difference(difference)
        if variance <= 1e-13 * own:  # What is left is rounding.
            alike = abs(difference) < 1e-14
            return Difference(0.0, 0.0, (0.0, 0.0), None, 1.0) if alike else Difference(difference)
        se, df, width = math.sqrt(variance), self._freedom([a, b]), self.bounds[1] - self.bounds[0]
        interval = scales.clipped(difference, scales.critical(self.confidence, df) * se, (-width, width))
        reported, z = se if self.linearised is None else self._se(np.array([1, -1]), [a, b]), difference / se
        return Difference(difference, reported, interval, z, scales.two_sided_p(z, df))

    @property
    def usable(self) -> list[int]:
        """The estimates that have a finite value and a variance."""
        return [int(at) for at in np.flatnonzero(np.isfinite(self.values + self.covariance.diagonal()))]

    def equality(self) -> Equality:
        """Its df is the rank of the contrasts' covariance. Under a design, p is from the F distribution."""
        if len(among := self.usable) < 2:
            return Equality()
        covariance = self.covariance[np.ix_(among, among)]
        contrast = np.diff(np.eye(len(among)), axis=0)
        sizes, axes = np.linalg.eigh(contrast @ covariance @ contrast.T)
        real = sizes > 1e-12 * covariance.diagonal().max()
        gaps = axes.T @ (contrast @ self.values[among])
        if not real.any():
            return Equality(0.0, 0, 1.0) if np.abs(gaps).max() < 1e-14 else Equality()
        chi2, df = float(np.sum(gaps[real] ** 2 / sizes[real])), int(real.sum())
        if math.isinf(freedom := self._freedom(among)):
            return Equality(chi2, df, float(chdtrc(df, chi2)))
        if (left := freedom - df + 1) < 1:
            return Equality(chi2, df)
        return Equality(chi2, df, float(fdtrc(df, left, chi2 * left / (freedom * df))))

    def mean(self) -> tuple[float | None, float | None, Interval | None]:
        """The mean of the estimates that have a value, with its standard error and interval."""
        if not (among := np.flatnonzero(np.isfinite(self.values)).tolist()):
            return None, None, None
        mean = float(self.values[among].mean())
        variance = float(self.covariance[np.ix_(among, among)].mean())
        if not variance > 0:
            return mean, None, None
        reach = scales.critical(self.confidence, self._freedom(among)) * math.sqrt(variance)
        return (
            mean,
            self._se(np.full(len(among), 1 / len(among)), among),
            scales.transformed(mean, reach, self.bounds),
        )


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Holm's (1979) adjustment across the tests that could be made."""
    ranked = sorted((p, index) for index, p in enumerate(p_values) if p is not None)
    adjusted: list[float | None] = [None] * len(p_values)
    floor = 0.0
    for rank, (p, index) in enumerate(ranked):
        adjusted[index] = floor = min(1.0, max(floor, p * (len(ranked) - rank)))
    return adjusted
