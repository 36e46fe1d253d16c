"""A distribution that is slow to evaluate, kept as a table of the logit of its distribution function."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import expit, logit

from rocreport.stats.arrays import Floats
from rocreport.stats.solvers import bisect

_TOLERANCE, _ROUNDS, _MOST_KNOTS = 2e-8, 20, 6000


def tabulate(exact: Callable[[Floats], Floats], knots: Floats) -> tuple[Floats, Floats]:
    """Halves the gaps between knots until a cubic follows the logit, and gives the knots with their values.

    `exact` gives an array [distribution, quantity, point]. The quantities are the logs of the density, of
    the mass below and of the mass above.
    """
    knots, values = _finite(knots, exact(knots))
    rough = np.ones(len(knots) - 1, bool)
    for _ in range(_ROUNDS):
        rough &= np.diff(knots) > 1e-9 * np.abs(knots[1:])
        if not rough.any() or len(knots) > _MOST_KNOTS:
            break
        middles = (knots[1:] / 2 + knots[:-1] / 2)[rough]
        middles, added = _finite(middles, exact(middles))
        logits = added[:, 1] - added[:, 2]
        misses = np.abs(np.array([_spline(knots, logs)(middles) for logs in values]) - logits)
        off = ((misses > _TOLERANCE * (1 + np.abs(logits)) ** 1.5) & (np.abs(logits) < 750)).any(axis=0)
        order = np.argsort(np.r_[knots, middles])
        marked = np.r_[np.zeros(len(knots), bool), off][order]
        knots, values = np.r_[knots, middles][order], np.concatenate([values, added], axis=2)[..., order]
        rough = marked[1:] | marked[:-1]
    return knots, values


def _finite(points: Floats, values: Floats) -> tuple[Floats, Floats]:
    kept = np.isfinite(values[:, 1:]).all(axis=(0, 1)) & ~np.isnan(values[:, 0]).any(axis=0)
    return points[kept], values[..., kept]


def _spline(knots: Floats, values: Floats) -> Any:
    from scipy.interpolate import CubicHermiteSpline  # Slow to import, and few models need it.

    density, below, above = values
    return CubicHermiteSpline(knots, below - above, np.exp(density - below - above))


@dataclass(frozen=True, eq=False)
class Tabulated:
    """Has the methods of a frozen scipy.stats distribution. The mass beyond its knots is taken as 0."""

    knots: Floats
    values: Floats
    logpdf: Callable[[Floats], Floats]
    rvs: Callable[..., Floats]
    ends: tuple[float, float] = (-np.inf, np.inf)

    @cached_property
    def _curve(self) -> Any:
        return _spline(self.knots, self.values)

    def _logit(self, x: Floats) -> Floats:
        inside = self._curve(np.clip(x, self.knots[0], self.knots[-1]))
        return np.where(x < self.knots[0], -np.inf, np.where(x > self.knots[-1], np.inf, inside))

    def _point(self, wanted: Floats) -> Floats:
        """The x at which the logit of the distribution function is `wanted`."""
        logits = np.maximum.accumulate(self.values[1] - self.values[2])
        at = np.searchsorted(logits, wanted).clip(1, len(logits) - 1)
        point = bisect(lambda x: self._curve(x) < wanted, self.knots[at - 1], self.knots[at], 45)
        return np.where(np.isinf(wanted), np.where(wanted < 0, *self.ends), point)

    def cdf(self, x: Floats) -> Any:
        return expit(self._logit(x))

    def sf(self, x: Floats) -> Any:
        return expit(-self._logit(x))

    def ppf(self, share: Floats) -> Floats:
        return self._point(logit(share))

    def isf(self, share: Floats) -> Floats:
        return self._point(-logit(share))

    def support(self) -> tuple[float, float]:
        return self.ends
