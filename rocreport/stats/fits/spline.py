"""The smooth calibration curve: a logistic fit on a restricted cubic spline of the risk's logit."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from rocreport.stats.arrays import Floats, Interval, quantiles
from rocreport.stats.cases import Influence
from rocreport.stats.counts import Counts, thinned
from rocreport.stats.fits.calibration import Fitted
from rocreport.stats.fits.logistic import logit_limits
from rocreport.stats.solvers import newton

# Harrell's (2015) quantiles for four knots, and for three.
_FOUR_KNOTS, _THREE_KNOTS = np.array([0.05, 0.35, 0.65, 0.95]), np.array([0.1, 0.5, 0.9])
# With more distinct risks than this, neighbours are pooled.
_POOLS = 1500


@dataclass(frozen=True, eq=False)
class Basis:
    """The spline's first `size` terms (Harrell, 2015). Logits are held within finite `limits`."""

    knots: Floats
    limits: Interval
    size: int

    def __call__(self, logits: Floats) -> Floats:
        knots = self.knots
        width = knots[-1] - knots[0] or 1.0
        x, knots = (logits.clip(*self.limits) - knots[0]) / width, (knots - knots[0]) / width
        cubes = (x - knots[:, None]).clip(0) ** 3
        slopes = (cubes[:-1] - cubes[-1]) / (knots[-1] - knots[:-1, None])
        return np.vstack([np.ones_like(x), x, slopes[:-1] - slopes[-1:]])[: self.size].T


@dataclass(frozen=True, eq=False)
class Spline(Fitted):
    """The fit, in each stretch between two `steps`. `covariance` is the inverse of its information.

    With `rare_knots`, its knots are three quantiles of the rarer class, and not four of all cases.
    """

    basis: Basis
    coefficients: Floats
    covariance: Floats
    terms: Floats
    rare_knots: bool

    @classmethod
    def of(cls, counts: Counts) -> "Spline | None":
        """None where the curve would be infinitely steep, as when the classes do not overlap."""
        return counts.remember("spline", lambda: _fit(counts) if counts.has_both else None)

    @property
    def slopes(self) -> Floats:
        """How the curve moves with each coefficient, in each stretch."""
        return np.asarray(self.terms * (self.observed * (1 - self.observed))[:, None])

    def influence_on(self, combination: Floats) -> Influence:
        """The influence of each case on a weighted sum of the coefficients."""
        lever = self.terms @ (self.covariance @ combination)
        return Influence(lever * (1 - self.observed), -lever * self.observed, self.steps)

    def influence(self, pull: Floats) -> Influence:
        return self.influence_on(pull @ self.slopes)


def _fit(counts: Counts) -> Spline | None:
    steps = np.union1d(thinned(len(counts.keys), _POOLS), counts.spread(_POOLS))
    hits, others = counts.amounts(steps)
    amounts = hits + others
    above, below = (steps[:-1] + steps[1:] - 1) // 2, (steps[:-1] + steps[1:]) // 2
    risks, limits = -(counts.keys[above] + counts.keys[below]) / 2, logit_limits(counts)
    given = counts.given_logits
    logits = (logit(risks) if given is None else (given[above] + given[below]) / 2).clip(*limits)
    # The cases of a rare class may all lie beyond the knots of all cases, which leaves that fit no maximum.
    rarer = hits if counts.positives <= counts.negatives else others
    for among, shares in ((amounts, _FOUR_KNOTS), (rarer, _THREE_KNOTS)):
        knots = np.unique(
            quantiles(logits[among > 0][::-1], among[among > 0][::-1].cumsum(), shares, counts.unit)
        )
        basis = Basis(knots, limits, min(max(2, len(knots)), len(np.unique(logits))))
        terms = basis(logits)
        if best := _maximum(terms, hits / counts.total, amounts / counts.total):
            coefficients, covariance = best[0], best[1] / counts.total
            observed = expit(terms @ coefficients)
            return Spline(
                steps, amounts, risks, observed, basis, coefficients, covariance, terms, among is rarer
            )
    return None


def _maximum(terms: Floats, hits: Floats, shares: Floats) -> tuple[Floats, Floats] | None:
    """The coefficients of greatest likelihood, and the inverse information, for shares that sum to 1."""

    def derivatives(at: Floats) -> tuple[Floats, Floats]:
        fitted = expit(terms @ at)
        information = np.einsum("i,ij,ik->jk", shares * fitted * (1 - fitted), terms, terms)
        return np.einsum("i,ij->j", hits - shares * fitted, terms), information

    start = np.r_[logit(hits.sum()), np.zeros(terms.shape[1] - 1)]
    return newton(derivatives, start, lambda _, step: np.abs(terms @ step).max() < 1e-5, rounds=40)
