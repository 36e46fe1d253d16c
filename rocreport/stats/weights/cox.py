"""Censoring that depends on covariates, by a Cox model (Cox, 1972; Robins and Finkelstein, 2000)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rocreport.stats.arrays import Floats, Ints, dot
from rocreport.stats.weights.censoring import Censoring

# A relative hazard stays within this power of e, so that sums stay finite where a coefficient does not.
_MOST = 100
_ROUNDS = 40


def components(covariates: Floats, weights: Floats) -> Floats:
    """The covariates' principal components, the largest first, each with mean 0 and variance 1."""
    varied = covariates[np.ptp(covariates, axis=1) > 0]
    shares = weights / weights.sum()
    varied = varied / np.abs(varied).max(axis=1, keepdims=True)  # Keeps the squares in range.
    varied -= (varied @ shares)[:, None]
    varied /= np.sqrt(varied**2 @ shares)[:, None]
    sizes, axes = np.linalg.eigh(varied * shares @ varied.T)
    kept = np.flatnonzero(sizes > 1e-9)[::-1]
    return np.asarray((axes[:, kept] / np.sqrt(sizes[kept])).T @ varied)


@dataclass(frozen=True, eq=False)
class CoxCensoring(Censoring):
    """G is the baseline to the power of a row's relative hazard. `covariates` has the shape (terms, rows).

    The likelihood is that for grouped times (Prentice and Gloeckler, 1978), which is exact for any number of
    ties, and gives the Kaplan-Meier estimate where the coefficients are 0.
    """

    covariates: Floats

    @cached_property
    def _fit(self) -> "_Fit":
        """Newton's method stops when the likelihood stops rising, since a coefficient may be infinite."""
        terms = components(self.covariates, self.amounts)
        fit = _Fit(self, terms, np.zeros(len(terms)))
        for _ in range(_ROUNDS if len(terms) else 0):
            step = fit.covariance @ fit.gradient
            if not step @ fit.gradient > 1e-15 * self.amounts[self.lost].sum():
                break
            trials = (_Fit(self, terms, fit.coefficients + step / 2**halved) for halved in range(_ROUNDS))
            least = fit.log_likelihood * (1 + 1e-13)  # Rounding must not reject the last steps.
            if (better := next((trial for trial in trials if trial.log_likelihood >= least), None)) is None:
                break
            fit = better
        return fit

    @cached_property
    def factor(self) -> Floats:
        if not self.reaches_horizon:
            return np.zeros(len(self.time))
        return np.exp(self._fit.hazard, out=np.zeros(len(self.time)), where=~self.lost)

    def allow_for_fit(self, influence: Floats) -> Floats:
        direct = influence * self.factor
        return direct + self._fit.influence_on(direct * self.amounts) if self.reaches_horizon else direct


@dataclass(frozen=True, eq=False)
class _Fit:
    """The model at some coefficients, with the baseline that is most likely for them.

    The baseline's parameters are the logs of its `jumps`, one for each censoring time. Their information is
    diagonal, so that the work grows only in step with the rows.
    """

    rows: Censoring
    terms: Floats
    coefficients: Floats

    @cached_property
    def relative(self) -> Floats:
        return np.asarray(np.exp((self.coefficients @ self.terms).clip(-_MOST, _MOST)))

    @cached_property
    def _losses(self) -> tuple[Ints, Ints, Floats]:
        """The rows that are lost, the censoring time of each, and their weights."""
        lost = np.flatnonzero(self.rows.lost)
        return lost, self.rows.passed[0][lost], self.rows.amounts[lost]

    def _by_time(self, of_lost: Floats | float) -> Floats:
        _, when, weights = self._losses
        return np.bincount(when, weights * of_lost).astype(float, copy=False)

    @cached_property
    def _staying(self) -> Floats:
        return self.rows.beyond(self.rows.amounts * self.relative)

    @cached_property
    def jumps(self) -> Floats:
        """The baseline hazards. Newton's method starts below each convex function's root, so is safe."""
        lost, when, _ = self._losses
        relative = self.relative[lost]
        jumps = self._by_time(1.0) / (self._staying + self._by_time(relative) / 2)
        for _ in range(_ROUNDS):
            slope = _slope(hazard := jumps[when] * relative)
            rise = (self._by_time(slope) - jumps * self._staying) / self._by_time(slope * (slope + hazard))
            jumps = jumps * (1 + rise)
            if np.abs(rise).max() < 1e-7:
                break
        return jumps

    @cached_property
    def _last(self) -> Floats:
        """Each lost row's hazard at the time that it is lost."""
        lost, when, _ = self._losses
        return self.jumps[when] * self.relative[lost]

    def _summed(self, by_time: Floats) -> Floats:
        """For each row, the sum of `by_time` over the censoring times it outlasts, times its hazard ratio."""
        return np.asarray(np.r_[0, by_time.cumsum()][self.rows.passed[0]] * self.relative)

    @cached_property
    def hazard(self) -> Floats:
        """Each row's cumulative hazard, which is -log G."""
        return self._summed(self.jumps)

    @cached_property
    def log_likelihood(self) -> float:
        return dot(self._losses[2], np.log(-np.expm1(-self._last))) - dot(self.rows.amounts, self.hazard)

    @cached_property
    def residuals(self) -> Floats:
        """How fast each row's log likelihood rises with its log relative hazard."""
        residuals = -self.hazard
        residuals[self._losses[0]] += _slope(self._last)
        return residuals

    @cached_property
    def gradient(self) -> Floats:
        return self.terms @ (self.rows.amounts * self.residuals)

    @cached_property
    def _curvature(self) -> Floats:
        slope = _slope(self._last)
        return slope * (slope + self._last - 1)

    @cached_property
    def _information(self) -> tuple[Floats, Floats]:
        """Two blocks of the information matrix: the diagonal for the jumps, and terms by jumps."""
        lost, staying = self._losses[0], self.rows.amounts * self.relative
        shared = [
            self._by_time(self._curvature * term[lost]) + self.jumps * self.rows.beyond(staying * term)
            for term in self.terms
        ]
        diagonal = self._by_time(self._curvature) + self.jumps * self._staying
        return diagonal, np.reshape(shared, (len(self.terms), len(diagonal)))

    @cached_property
    def covariance(self) -> Floats:
        """The covariance matrix of the coefficients, with the baseline profiled out."""
        curvature, (diagonal, shared) = self.hazard.copy(), self._information
        curvature[self._losses[0]] += self._curvature
        information = self.terms * (self.rows.amounts * curvature) @ self.terms.T
        profiled = information - shared / diagonal @ shared.T
        return np.asarray(np.linalg.pinv(profiled, 1e-12, hermitian=True), float)

    def _scores(self, on_jumps: Floats, on_terms: Floats) -> Floats:
        """How fast each row's log likelihood rises as the parameters move in this direction."""
        lost, when, _ = self._losses
        scores = on_terms @ self.terms * self.residuals - self._summed(self.jumps * on_jumps)
        scores[lost] += _slope(self._last) * on_jumps[when]
        return scores

    def influence_on(self, amounts: Floats) -> Floats:
        """Each row's influence, through the fit, on the sum of `amounts`, which include the factors 1 / G."""
        diagonal, shared = self._information
        by_jump = self.jumps * self.rows.beyond(amounts * self.relative)
        on_terms = self.covariance @ (self.terms @ (amounts * self.hazard) - shared @ (by_jump / diagonal))
        return self._scores((by_jump - on_terms @ shared) / diagonal, on_terms)

    def efficient_scores(self) -> list[Floats]:
        """For each term, each row's part in the gradient, less what the baseline explains of it."""
        diagonal, shared = self._information
        return [
            self._scores(-row / diagonal, unit) for row, unit in zip(shared, np.eye(len(shared)), strict=True)
        ]


def _slope(hazard: Floats) -> Floats:
    """The derivative of log(1 - exp(-hazard)) with respect to log(hazard)."""
    slope: Floats = hazard * np.exp(-hazard) / -np.expm1(-hazard)
    return slope


def null_scores(censoring: Censoring, terms: Floats) -> list[Floats]:
    """For each term, each row's part in the score test that censoring does not depend on it."""
    return _Fit(censoring, terms, np.zeros(len(terms))).efficient_scores()
